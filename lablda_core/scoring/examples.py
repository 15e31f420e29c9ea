"""Training documents with their labels."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.scoring.batch import Batch
from lablda_core.text.tokens import offsets_of
from lablda_core.text.vocabulary import places_in


def label_matrix(labels: pl.Series, known: list[str]) -> sparse.csr_array:
    """Documents x `known`, from each document's list of labels. Other labels are left out."""
    places = places_in(pl.Series(known, dtype=pl.String), labels.explode(empty_as_null=False))
    starts = offsets_of(labels.list.len().to_numpy()).astype(np.int32)
    matrix = sparse.csr_array((places >= 0, places.clip(min=0), starts), shape=(len(labels), len(known)))
    matrix.eliminate_zeros()
    matrix.sum_duplicates()
    return matrix


@dataclass(frozen=True)
class Examples:
    documents: Batch
    targets: sparse.csr_array  # documents x labels
    label_names: Batch | None = None  # each label's name, as a document

    def __len__(self) -> int:
        return len(self.documents)

    def take(self, rows: np.ndarray) -> Self:
        """The documents at `rows`, which are in order; no copy is made if that is all of them."""
        if len(rows) == len(self):
            return self
        return replace(self, documents=self.documents[rows], targets=self.targets[rows])

    @property
    def counts(self) -> sparse.csr_array:
        return self.documents.counts

    @cached_property
    def labelled_rows(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.targets.indptr))

    @property
    def single_label(self) -> bool:
        return bool(np.diff(self.targets.indptr).max() == 1)
