"""Which documents carry which labels."""

from collections.abc import Mapping

import polars as pl

# The label of a document that its source says has none. It is learned like any other, and never given.
NONE_OF_THESE = "(none of these)"
SAYS_NONE = ("none", "none of these", NONE_OF_THESE)  # as a person writes it, unless it is a label


def without_none(labels: pl.Series) -> pl.Series:
    return labels.list.filter(pl.element() != NONE_OF_THESE)


def or_none(labels: pl.Series, is_answered: pl.Series | bool = False) -> pl.Series:
    """Where an empty list is an answer, it becomes NONE_OF_THESE. Beside a real label, that goes."""
    real = without_none(labels)
    is_none = (real.list.len() == 0) & ((labels.list.len() > 0) | is_answered)
    return pl.select(labels=pl.when(is_none).then(pl.lit([NONE_OF_THESE])).otherwise(real)).to_series()


def tag_uses(labels: pl.Series) -> pl.DataFrame:
    """One row for each document (`row`) and each distinct `tag` on it."""
    lists = pl.DataFrame({"tag": labels.cast(pl.List(pl.String))}).with_row_index("row")
    return lists.explode("tag").drop_nulls().unique(maintain_order=True)


def renamed(uses: pl.DataFrame, names: Mapping[str, str | None]) -> pl.DataFrame:
    """The uses under new names. Tags without one go, and two spellings on one document count once."""
    lookup = pl.DataFrame(
        {"tag": list(names), "name": list(names.values())}, schema={"tag": pl.String, "name": pl.String}
    )
    found = uses.join(lookup.drop_nulls(), on="tag", maintain_order="left")
    return found.select("row", tag="name").unique(maintain_order=True)


def document_counts(uses: pl.DataFrame) -> dict[str, int]:
    """Documents per tag, most frequent first."""
    return dict(uses.group_by("tag").len().sort("len", "tag", descending=[True, False]).iter_rows())
