"""Training documents with their labels, and the models that are fitted to them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.scoring.linear import LinearSVM
from lablda_core.settings import ModelSettings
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
    bags: sparse.csr_array  # documents x words
    labelled: sparse.csr_array  # documents x labels
    names: sparse.csr_array | None = None  # labels x words: the words of each label's name

    def __len__(self) -> int:
        return int(self.bags.shape[0])

    def take(self, rows: np.ndarray) -> Self:
        """The documents at `rows`, which are in order; no copy is made if that is all of them."""
        return (
            self
            if len(rows) == len(self)
            else replace(self, bags=self.bags[rows], labelled=self.labelled[rows])
        )

    @cached_property
    def with_labels(self) -> np.ndarray:
        return np.flatnonzero(np.diff(self.labelled.indptr))

    @property
    def single_label(self) -> bool:
        return bool(np.diff(self.labelled.indptr).max() == 1)

    @cached_property
    def together(self) -> sparse.csr_array:
        """Labels x labels: the documents that have both."""
        labelled = self.labelled.astype(np.float32)
        return (labelled.T @ labelled).tocsr()

    def fit_linear(self, settings: ModelSettings, threads: int | None) -> LinearSVM | None:
        if settings.scorer != "blend":
            return None
        own = self.take(self.with_labels)
        bags, labelled = own.bags, own.labelled
        if self.names is not None:
            # A label's name is one more example of it, which matters to a label that has few.
            named = np.flatnonzero(np.diff(self.names.indptr))
            itself = sparse.eye_array(self.names.shape[0], dtype=bool, format="csr")[named]
            bags, labelled = (
                sparse.vstack(both, format="csr") for both in [(bags, self.names[named]), (labelled, itself)]
            )
        return LinearSVM.fit(bags, labelled, settings.seed, threads)
