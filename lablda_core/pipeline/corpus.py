"""A prepared corpus: what training and evaluating read. Documents are numbered through all shards."""

from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lablda_core.pipeline.stages.ingest import Shards
from lablda_core.pipeline.stages.split import Splits
from lablda_core.pipeline.stages.vocabulary import WordCounts
from lablda_core.workspace.artifacts import digest

if TYPE_CHECKING:
    from lablda_core.scoring.batch import Batch


@dataclass(frozen=True)
class Corpus:
    shards: Shards
    splits: Splits
    counts: WordCounts

    @property
    def digest(self) -> str:
        return digest(self.shards.digest, self.splits.digest, self.counts.digest)

    def frames(self, rows: np.ndarray) -> list[pl.DataFrame]:
        """The corpus frames of `rows`, which are in order."""
        return self.shards.take(self.splits.read("shard", "row")[rows])

    def batch(self, rows: np.ndarray) -> "Batch":
        from lablda_core.scoring.batch import Batch

        return Batch(self.counts.take(rows), cache(partial(self.texts, rows)))

    def texts(self, rows: np.ndarray) -> pl.Series:
        return pl.concat(frame["text"] for frame in self.frames(rows))
