"""Floors that a change must not fall through. They are never a basis for choosing constants."""

import polars as pl
import pytest

from lablda_core import LabeledLDA


@pytest.mark.parametrize(
    ("name", "floors"),
    [
        ("20news", {"topics": 0.79, "blend": 0.825}),
        ("reuters", {"topics": 0.91, "blend": 0.957}),
        ("ohsumed", {"topics": 0.81, "blend": 0.875}),
        ("yahoo_health", {"topics": 0.805, "blend": 0.84}),
    ],
)
def test_tags_are_good_enough(corpora, name, floors):
    documents = pl.read_parquet(corpora / f"{name}.parquet")
    train, test = (documents.filter(split=side)["text", "labels"] for side in ("train", "test"))
    for scorer, floor in floors.items():
        assert LabeledLDA(scorer=scorer).fit(*train).score(*test) >= floor
