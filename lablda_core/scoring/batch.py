"""The documents that a scorer is given."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.errors import InputError


def _no_texts() -> pl.Series:
    raise InputError("This scorer needs the documents' text: give texts or token lists, not a count matrix.")


@dataclass(frozen=True)
class Batch:
    """Word counts, and the texts that they came from. The texts are read only if a scorer asks for them."""

    counts: sparse.csr_array  # documents x words
    read_texts: Callable[[], pl.Series] = _no_texts

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    def __getitem__(self, rows: slice | np.ndarray) -> "Batch":
        read_all = self.read_texts
        return Batch(self.counts[rows], lambda: read_all()[rows])

    @property
    def texts(self) -> pl.Series:
        """Ready-made tokens are joined by spaces."""
        return self.read_texts()

    @property
    def has_words(self) -> np.ndarray:
        return np.diff(self.counts.indptr) > 0
