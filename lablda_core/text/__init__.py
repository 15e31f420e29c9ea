"""From text to words, and from words to a vocabulary's numbers."""

import polars as pl

HAS_TEXT = pl.col("text").str.contains(r"\S")
