"""A prepared corpus: what training and evaluating read. Documents are numbered through all shards."""

from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lablda_core.corpus.reading import Reading
from lablda_core.encoder.encoding import Encoder
from lablda_core.pipeline.stages.encode import Vectors
from lablda_core.pipeline.stages.group import Grouped
from lablda_core.pipeline.stages.ingest import Shards
from lablda_core.pipeline.stages.split import Splits
from lablda_core.pipeline.stages.vocabulary import WordCounts
from lablda_core.workspace.artifacts import digest

if TYPE_CHECKING:
    from lablda_core.scoring.batch import Batch


@dataclass(frozen=True)
class Corpus:
    reading: Reading
    shards: Shards
    splits: Splits
    counts: WordCounts
    encoder: Encoder | None = None
    vectors: Vectors | None = None
    grouped: Grouped | None = None  # for the report alone, and so no part of the digest

    @property
    def digest(self) -> str:
        outputs = filter(None, (self.shards, self.splits, self.counts, self.vectors))
        return digest(
            self.reading.model_dump(), self.encoder and vars(self.encoder), *(each.digest for each in outputs)
        )

    def frame(self, rows: np.ndarray) -> pl.DataFrame:
        """The corpus frame of `rows`, which are in order."""
        return self.shards.take(self.splits.read("shard", "row")[rows])

    def batch(self, rows: np.ndarray) -> "Batch":
        from lablda_core.scoring.batch import Batch

        read_texts = cache(partial(self.texts, rows))
        return Batch(self.counts.take(rows), read_texts, self.vectors_of(rows), self.counts.unknown[rows])

    def texts(self, rows: np.ndarray) -> pl.Series:
        return self.shards.take(self.splits.read("shard", "row")[rows], "text").to_series()

    def vectors_of(self, rows: np.ndarray) -> np.ndarray | None:
        if not (self.encoder and self.vectors):
            return None
        return self.vectors.take(self.splits.read("shard", "row")[rows], self.encoder)
