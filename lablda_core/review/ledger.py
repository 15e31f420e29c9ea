"""The corrections that a model has been given. They apply in every later run, and the source stays as it is.

A row has `labels`, and names its document by `fingerprint` and `id`. Only a new document's has a `text`.
"""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl
from rapidfuzz.fuzz import partial_ratio

from lablda_core.corpus import names
from lablda_core.corpus.cells import WORDS
from lablda_core.corpus.split import text_fingerprints
from lablda_core.errors import InputError
from lablda_core.files import atomic_path
from lablda_core.report.wording import plural

log = logging.getLogger(__name__)

_SCHEMA = pl.Schema({"id": pl.String(), "fingerprint": pl.UInt64(), "text": pl.String(), "labels": WORDS})
_COMPARED_CHARACTERS, _SAME_TEXT = 500, 90


@dataclass(frozen=True)
class Documents:
    """Those of the source."""

    table: pl.DataFrame  # `place`, `id`, `fingerprint`, `labels`, `shard` and `row`
    read_texts: Callable[[pl.DataFrame], pl.Series]  # of some rows of the table, which are in order
    has_own_ids: bool  # and not the rows' numbers, which shift

    def find(self, corrections: pl.DataFrame) -> pl.DataFrame:
        """Pairs of `correction` and `place`: by id and text, or else by text, or else by id."""
        left, table = corrections.with_row_index("correction"), self.table.drop("labels")
        by_both = left.join(table, on=["id", "fingerprint"])
        left = left.join(by_both, on="correction", how="anti", maintain_order="left")
        by_text = left.unique("fingerprint", keep="last").join(table, on="fingerprint")
        left = left.join(table, on="fingerprint", how="anti")
        by_id = self._with_like_text(left.join(table.filter(pl.col("id").is_unique()), on="id"))
        pairs = pl.concat(each.select("correction", "place") for each in (by_both, by_text, by_id))
        return pairs.sort("place", "correction")

    def _with_like_text(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Two files may give one id to different documents."""
        quoted = pairs.drop_nulls("text").sort("place")
        if quoted.is_empty():
            return pairs
        texts = (each.str.head(_COMPARED_CHARACTERS) for each in (quoted["text"], self.read_texts(quoted)))
        is_like = [partial_ratio(*both) >= _SAME_TEXT for both in zip(*texts, strict=True)]
        return pl.concat([pairs.filter(pl.col("text").is_null()), quoted.filter(is_like)])


@dataclass(frozen=True)
class Ledger:
    rows: pl.DataFrame  # the latest last
    last_sheet: str = ""  # a digest; read again after the source's rows have shifted, it would mislabel them

    @classmethod
    def load(cls, path: Path) -> Self:
        if not path.exists():
            return cls(_SCHEMA.to_frame())
        try:
            stored = path.read_bytes()
            return cls(
                pl.read_parquet(stored).select(*_SCHEMA), pl.read_parquet_metadata(stored).get("sheet", "")
            )
        except pl.exceptions.PolarsError:
            raise InputError(
                f"{path} is damaged. Restore it, or remove it and give the corrections again."
            ) from None

    def save(self, path: Path) -> None:
        with atomic_path(path) as unfinished:
            self.rows.write_parquet(unfinished, metadata={"sheet": self.last_sheet})

    def taking(self, answers: pl.DataFrame, documents: Documents, name: str, sheet: str) -> Self:
        """With the answers of one more sheet. One that agrees with the source withdraws a correction."""
        has_text = pl.col("text").str.strip_chars() != ""
        answers = answers.with_columns(text_fingerprints(answers["text"])).with_columns(
            pl.when(has_text).then(pl.col("fingerprint", "text")).name.keep()
        )
        pairs = documents.find(answers).unique("place", keep="last", maintain_order=True)
        known = documents.table[pairs["place"]].with_columns(
            answer=answers["labels"].gather(pairs["correction"])
        )
        changed = known.filter(pl.col("labels").list.sort() != pl.col("answer").list.sort()).select(
            pl.when(documents.has_own_ids).then("id").alias("id"), "fingerprint", text=None, labels="answer"
        )
        rest = _without(answers, documents.find(answers)["correction"])
        rest = rest.join(documents.table, on="fingerprint", how="anti", maintain_order="left")
        added = self._completed(rest)
        if lost := added.filter(pl.col("text").is_null())["id"].to_list():
            problem = (
                f"{name} has {plural(len(lost), 'row')} with no text, and with an id that no document has "
                f"or several have: {names.listed(lost, 5)}."
            )
            if len(lost) == len(answers):
                raise InputError(f"{problem} Check its ids against `lablda inspect`.")
            log.warning("%s They are left out.", problem)

        earlier = documents.find(self.rows).join(pairs, on="place", how="semi")["correction"]
        parts = _without(self.rows, earlier), changed, added.drop_nulls("text")
        rows = pl.concat(part.select(*_SCHEMA).cast(_SCHEMA) for part in parts)
        is_outdated = pl.col("text").is_not_null() & ~pl.col("fingerprint").is_last_distinct()
        return type(self)(rows.filter(~is_outdated), sheet)

    def applied_to(self, documents: Documents) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The `shard`, `row` and `labels` of the documents to relabel; and the documents to add."""
        pairs = documents.find(self.rows)
        added = _without(self.rows, pairs["correction"]).drop_nulls("text")
        pairs = pairs.unique("place", keep="last", maintain_order=True)
        places = documents.table[pairs["place"]].select("shard", "row")
        return places.with_columns(self.rows["labels"].gather(pairs["correction"])), added

    def _completed(self, answers: pl.DataFrame) -> pl.DataFrame:
        """An id alone may name a document that an earlier sheet added."""
        added = self.rows.drop_nulls("text").filter(pl.col("id").is_unique())
        both = answers.join(added, on="id", how="left", maintain_order="left", suffix="_added")
        return both.with_columns(pl.coalesce(name, f"{name}_added") for name in ("text", "fingerprint"))


def _without(rows: pl.DataFrame, numbers: pl.Series) -> pl.DataFrame:
    return rows.filter(~pl.row_index().is_in(numbers.implode()))
