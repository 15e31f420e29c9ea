"""A model, with what is kept of its corpus to judge the models that come after it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from lablda_core.errors import InputError
from lablda_core.scoring.batch import Batch
from lablda_core.tables import read_table
from lablda_core.tagger import Tagger
from lablda_core.workspace.versions import Decision, Model, Version


@dataclass(frozen=True)
class Contender:
    model: Model
    record: dict[str, Any]
    kept: Decision | None  # None for a version of the first release, or one that is damaged
    threads: int | None

    @classmethod
    def of(cls, version: Version, threads: int | None) -> Self:
        files = version.files
        is_kept = all(version.artifact.holds(path.name) for path in (files.held_out, files.labelled))
        return cls(files, version.record, files if is_kept else None, threads)

    @cached_property
    def tagger(self) -> Tagger:
        return self.model.load()

    @cached_property
    def trained(self) -> pl.Series:
        return self.model.trained_on()

    @cached_property
    def held_out(self) -> pl.DataFrame:
        assert self.kept
        return read_table(self.kept.held_out)

    @cached_property
    def labelled_count(self) -> int:
        """A text counts once, however often it is repeated."""
        if self.kept:
            return read_table(self.kept.labelled, "fingerprint").n_unique()
        documents = self.record["documents"]
        return round(len(self.trained) * (1 + documents["test"] / documents["train"]))

    def has_seen(self, documents: pl.DataFrame) -> pl.Series:
        return documents["fingerprint"].is_in(self.trained.implode())

    def labels_of(self, documents: pl.DataFrame, keep_unknown: bool = True) -> pl.Series:
        return self.tagger.plan.apply(documents["labels"], keep_unknown)

    def batch(self, documents: pl.DataFrame) -> Batch:
        """A model whose encoder is gone is judged by its topics, or it could never be replaced."""
        batch = self.tagger.encode(documents, self.threads)
        try:
            return batch.with_vectors(self.tagger.encoder, self.threads)
        except InputError:
            return Batch(batch.counts, unknown=batch.unknown)

    def precisions(self, documents: pl.DataFrame, unranked: tuple[str, ...] = ()) -> np.ndarray:
        """Each document's average precision. All must have labels."""
        verdicts = self.tagger.evaluate(
            self.batch(documents), documents["labels"], self.threads, unranked=unranked
        ).own
        return verdicts["average_precision"].to_numpy()
