"""Whether kept documents have been given better labels since, so that their old ones are no fair test."""

import polars as pl

from lablda_core.tables import read_table
from lablda_core.workspace.promotion.contender import Contender

_CLEAR_GAIN = 0.1


def are_corrected(kept: pl.DataFrame, new: Contender, old: Contender) -> bool:
    """Putting documents where they belong makes the labels concerned easier to find. Damage does not.

    Each model is scored under its own labels, and each label counts alike, so lumping some gains nothing.
    """
    assert new.kept
    today = read_table(new.kept.labelled).unique("fingerprint", keep="none")
    both = kept.join(today, on="fingerprint", suffix="_today", maintain_order="left")
    both = both.with_columns(pl.col("labels_today").str.split("\n"))
    both = both.with_columns(
        was=old.labels_of(both), now=new.labels_of(both.select(labels="labels_today"))
    ).filter(pl.col("was").list.len() > 0, pl.col("now").list.len() > 0)

    moved = (
        both.select(label=pl.col("was").list.set_symmetric_difference("now")).explode("label").drop_nulls()
    )
    moved = moved.filter(pl.col("label").is_in(old.tagger.labels)).unique()
    if moved.is_empty():
        return False
    scores = moved.join(_by_label(both, old, "was"), on="label", how="left").join(
        _by_label(both.with_columns(labels="labels_today"), new, "now"), on="label", how="left"
    )
    gain = (pl.col("now").fill_null(0) - pl.col("was").fill_null(0)).mean()
    noise = (pl.col("now_variance").sum() + pl.col("was_variance").sum()).sqrt() / pl.len()
    return scores.select(gain > pl.max_horizontal(_CLEAR_GAIN, 2 * noise)).item()


def _by_label(documents: pl.DataFrame, model: Contender, labels: str) -> pl.DataFrame:
    """The mean precision of each label's documents, under the name of the column of `labels`."""
    precision = pl.col("precision")
    return (
        documents.select(label=labels, precision=model.precisions(documents))
        .explode("label")
        .group_by("label")
        .agg(precision.mean().alias(labels), (precision.var() / pl.len()).alias(f"{labels}_variance"))
    )
