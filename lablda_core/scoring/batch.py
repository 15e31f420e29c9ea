"""The documents that a scorer is given."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.compiled import in_threads
from lablda_core.encoder.encoding import Encoder
from lablda_core.errors import InputError
from lablda_core.text.tokens import Tokens
from lablda_core.text.vocabulary import Vocabulary

T = TypeVar("T")

_BATCH_CELLS = 1 << 17  # documents x topics at a time: small enough to stay in the processor's cache


@dataclass(frozen=True)
class Batch:
    """Word counts, and the texts that they came from. The texts are read only if a scorer asks for them."""

    counts: sparse.csr_array  # documents x words
    read_texts: Callable[[], pl.Series] | None = None
    vectors: np.ndarray | None = None  # the encoder's, if they are at hand
    unknown: np.ndarray | None = None  # [documents] the distinct words that the vocabulary lacks

    @staticmethod
    def of(tokens: Tokens, vocabulary: Vocabulary, read_texts: Callable[[], pl.Series]) -> "Batch":
        counts, unknown = vocabulary.count(tokens)
        return Batch(counts, read_texts, unknown=unknown)

    def __len__(self) -> int:
        return int(self.counts.shape[0])

    def __getitem__(self, rows: slice | np.ndarray) -> "Batch":
        read_all = self.read_texts
        vectors = None if self.vectors is None else self.vectors[rows]
        unknown = None if self.unknown is None else self.unknown[rows]
        return Batch(self.counts[rows], read_all and (lambda: read_all()[rows]), vectors, unknown)

    @staticmethod
    def join(batches: list["Batch"]) -> "Batch":
        vectors = [batch.vectors for batch in batches if batch.vectors is not None]
        return Batch(
            sparse.vstack([batch.counts for batch in batches], format="csr"),
            batches[0].read_texts and (lambda: pl.concat([batch.texts for batch in batches])),
            np.vstack(vectors) if vectors else None,
            np.concatenate([batch.unknown_words for batch in batches]),
        )

    def with_vectors(self, encoder: Encoder | None, threads: int | None) -> "Batch":
        if encoder is None or self.vectors is not None:
            return self
        return replace(self, vectors=encoder.encode(self.texts, threads))

    @property
    def texts(self) -> pl.Series:
        """Ready-made tokens are joined by spaces."""
        if self.read_texts is None:
            raise InputError("This needs the documents' text: give texts or token lists, not a count matrix.")
        return self.read_texts()

    @property
    def unknown_words(self) -> np.ndarray:
        """A matrix of counts has none."""
        return np.zeros(len(self), np.int32) if self.unknown is None else self.unknown

    @property
    def distinct_words(self) -> np.ndarray:
        """Known or not."""
        return np.diff(self.counts.indptr) + self.unknown_words

    @property
    def has_words(self) -> np.ndarray:
        return np.diff(self.counts.indptr) > 0

    @property
    def has_text(self) -> np.ndarray:
        """Which documents have a letter, a digit or an emoji."""
        return self.texts.str.contains(r"[\p{L}\p{N}\p{So}]").fill_null(False).to_numpy()


def map_slices(job: Callable[[slice, Batch], T], batch: Batch, n_topics: int, threads: int | None) -> list[T]:
    """`job` on each run of documents and its place in `batch`, in order."""
    size = int(np.clip(_BATCH_CELLS // n_topics, 8, 512))

    def run(start: int) -> T:
        rows = slice(start, start + size)
        return job(rows, batch[rows])

    # The first slice builds the cached tables that the threads then share.
    return [run(0), *in_threads(run, range(size, len(batch), size), threads)]
