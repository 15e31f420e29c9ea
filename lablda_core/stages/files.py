"""The files that stages hand to each other. Documents are numbered through all shards, in order."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.archive import read_archive
from lablda_core.labels import LabelPlan
from lablda_core.stages.prepared import Prepared
from lablda_core.text.tokens import offsets_of
from lablda_core.text.vocabulary import Vocabulary

MODEL = "model.lablda"


def read_table(path: Path, *columns: str) -> pl.DataFrame:
    return pl.read_parquet(path, columns=list(columns) or None, glob=False, hive_partitioning=False)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, indent=1, allow_nan=False))


def read_documents(split: Path, *columns: str) -> pl.DataFrame:
    """One row a document: id, labels (as found), split, fingerprint, shard and row."""
    return read_table(split / "documents.parquet", *columns)


def may_train(train_unlabelled: bool) -> pl.Expr:
    """Which documents may shape the model. A copy of a test document would leak it even without labels."""
    side = pl.col("split")
    tested = pl.col("fingerprint").filter(side == "test").implode()
    unlabelled = (side == "unlabelled") & ~pl.col("fingerprint").is_in(tested)
    return (side == "train") | unlabelled if train_unlabelled else side == "train"


def read_vocabulary(prepared: Prepared) -> Vocabulary:
    return Vocabulary.from_members(read_archive(prepared.vocabulary / "vocabulary.zip"))


def read_plan(labels: Path) -> LabelPlan:
    return LabelPlan.from_json((labels / "plan.json").read_bytes())


@dataclass(frozen=True)
class Block:
    """The word counts of documents `first` to `last`, stored as a CSR matrix's entries."""

    path: Path
    first: int
    entries: np.ndarray  # [documents]
    n_words: int

    @property
    def rows(self) -> slice:
        return slice(self.first, self.first + len(self.entries))

    def read(self) -> sparse.csr_array:
        words, counts = (column.to_numpy(writable=True) for column in read_table(self.path))
        starts = offsets_of(self.entries).astype(np.int32)
        return sparse.csr_array((counts, words, starts), shape=(len(self.entries), self.n_words))


class WordCounts:
    """The corpus's documents x words matrix, on disk in blocks."""

    def __init__(self, prepared: Prepared) -> None:
        folder = prepared.vocabulary
        self.about = read_json(folder / "counts.json")
        self.entries, self.lengths = (column.to_numpy() for column in read_table(folder / "lengths.parquet"))
        bounds = offsets_of(np.array(self.about["blocks"]))
        self.blocks = [
            Block(block_path(folder, number), first, self.entries[first:last], self.about["words"])
            for number, (first, last) in enumerate(pairwise(bounds))
        ]

    def stream(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, sparse.csr_array]]:
        """`rows`, which are in order, a block's worth at a time, each with its counts."""
        for block in self.blocks:
            first, last = np.searchsorted(rows, [block.rows.start, block.rows.stop])
            if last > first:
                yield rows[first:last], block.read()[rows[first:last] - block.first]

    def take(self, rows: np.ndarray) -> sparse.csr_array:
        """The counts of `rows` as one matrix. It is filled in place, since stacking would need it twice."""
        starts = offsets_of(self.entries[rows])
        words, counts = np.empty(starts[-1], np.int32), np.empty(starts[-1], np.float32)
        filled = 0
        for _, bags in self.stream(rows):
            words[filled : filled + bags.nnz], counts[filled : filled + bags.nnz] = bags.indices, bags.data
            filled += bags.nnz
        return sparse.csr_array(
            (counts, words, starts.astype(np.int32)), shape=(len(rows), self.about["words"])
        )


def block_path(folder: Path, number: int) -> Path:
    return folder / f"counts-{number:05}.parquet"


def rows_where(condition: pl.Series) -> np.ndarray:
    return condition.arg_true().to_numpy().astype(np.int64)


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of `rows`, from all over the corpus."""
    return rows[np.linspace(0, len(rows), min(most, len(rows)), endpoint=False).astype(np.int64)]
