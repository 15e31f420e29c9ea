"""The corrections that a model has been given. They apply in every later run, and the source stays as it is.

A row has `labels`, and names its document by `fingerprint` and `id`. Only a new document's has a `text`.
"""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.cells import WORDS
from lablda_core.corpus.split import text_fingerprints
from lablda_core.errors import InputError
from lablda_core.files import atomic_path
from lablda_core.report.wording import plural
from lablda_core.review.matching import Documents, are_alike

log = logging.getLogger(__name__)

_SCHEMA = pl.Schema({"id": pl.String(), "fingerprint": pl.UInt64(), "text": pl.String(), "labels": WORDS})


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
        answers = answers.with_columns(text_fingerprints(answers["text"])).with_columns(
            pl.when(pl.col("text").str.strip_chars() != "").then(pl.col("fingerprint", "text")).name.keep()
        )
        known, others = documents.match(answers)
        changed = known.filter(pl.col("labels").list.sort() != pl.col("answer").list.sort()).select(
            pl.when(documents.has_own_ids).then("id").alias("id"), "fingerprint", text=None, labels="answer"
        )
        others = self._with_earlier_texts(others)
        _report_lost(others.filter(pl.col("text").is_null())["id"].to_list(), len(answers), name)
        added = others.drop_nulls("text").unique("fingerprint", keep="last", maintain_order=True)
        outdated = [
            documents.pairs(self.rows).join(known, on="place")["correction"],
            self._added_again(added),
        ]
        kept = self.rows.filter(~pl.row_index().is_in(pl.concat(outdated).implode()))
        if not (len(changed) or len(added)) and len(kept) == len(self.rows):
            log.warning("%s changes nothing: its column of labels is empty, or agrees with the source.", name)
        return type(self)(
            pl.concat(part.select(*_SCHEMA).cast(_SCHEMA) for part in (kept, changed, added)), sheet
        )

    def _with_earlier_texts(self, answers: pl.DataFrame) -> pl.DataFrame:
        """An id alone may name a document that an earlier sheet added."""
        added = self.rows.drop_nulls("text").filter(pl.col("id").is_unique())
        both = answers.join(added, on="id", how="left", maintain_order="left", suffix="_added")
        return both.select(
            "id", "labels", *(pl.coalesce(name, f"{name}_added") for name in ("text", "fingerprint"))
        )

    def _added_again(self, added: pl.DataFrame) -> pl.Series:
        """The rows of documents that were added before, and are among these."""
        earlier = self.rows.with_row_index("correction").drop_nulls("text")
        same_id = earlier.join(added, on="id")
        edited = same_id.filter(are_alike(same_id["text"], same_id["text_right"]))
        return pl.concat([edited["correction"], earlier.join(added, on="fingerprint")["correction"]])


def _report_lost(ids: list[str], answers: int, name: str) -> None:
    if not ids:
        return
    problem = (
        f"{name} has {plural(len(ids), 'row')} with no text, and with an id that no document has "
        f"or several have: {names.listed(ids, 5)}."
    )
    if len(ids) == answers:
        raise InputError(f"{problem} Check its ids against `lablda inspect`.")
    log.warning("%s They are left out.", problem)
