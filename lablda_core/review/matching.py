"""Which of the source's documents a correction is about."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl
from rapidfuzz import fuzz

_COMPARED_CHARACTERS = 500
_ALIKE, _QUOTED, _SHORTEST_QUOTE = 80, 90, 30  # two similarities out of 100, and characters


@dataclass(frozen=True)
class Documents:
    table: pl.DataFrame  # `place`, `id`, `fingerprint`, `labels`, `shard` and `row`
    read_texts: Callable[[pl.DataFrame], pl.Series]  # of some rows of the table, which are in order
    has_own_ids: bool  # and not the rows' numbers, which shift

    def match(self, corrections: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The corrected documents, each with its latest `answer`; and the corrections that fit none."""
        pairs = self.pairs(corrections)
        latest = pairs.unique("place", keep="last", maintain_order=True)
        answers = corrections["labels"].gather(latest["correction"])
        is_known = pl.row_index().is_in(pairs["correction"].implode())
        is_known |= pl.col("fingerprint").is_in(self.table["fingerprint"].implode()).fill_null(False)
        return self.table[latest["place"]].with_columns(answer=answers), corrections.filter(~is_known)

    def pairs(self, corrections: pl.DataFrame) -> pl.DataFrame:
        """`correction` and `place`: by id and text, or else by text, or else by id."""
        left, table = corrections.with_row_index("correction"), self.table.drop("labels")
        by_both = left.join(table, on=["id", "fingerprint"])
        left = left.join(by_both, on="correction", how="anti", maintain_order="left")
        by_text = left.unique("fingerprint", keep="last").join(table, on="fingerprint")
        left = left.join(table, on="fingerprint", how="anti")
        by_id = left.join(table.filter(pl.col("id").is_unique()), on="id")
        # Two files may give one id to different documents.
        if len(quoted := by_id.drop_nulls("text").sort("place")):
            alike = quoted.filter(are_alike(quoted["text"], self.read_texts(quoted)))
            by_id = pl.concat([by_id.filter(pl.col("text").is_null()), alike])
        pairs = pl.concat(each.select("correction", "place") for each in (by_both, by_text, by_id))
        return pairs.sort("place", "correction")


def are_alike(texts: pl.Series, others: pl.Series) -> pl.Series:
    """Whether each is the other, slightly edited or cut short."""

    def is_alike(one: str, other: str) -> bool:
        is_long = min(len(one), len(other)) >= _SHORTEST_QUOTE
        return fuzz.ratio(one, other) >= _ALIKE or (is_long and fuzz.partial_ratio(one, other) >= _QUOTED)

    openings = (each.str.head(_COMPARED_CHARACTERS) for each in (texts, others))
    return pl.Series(map(is_alike, *openings), dtype=pl.Boolean)
