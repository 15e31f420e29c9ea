"""Training documents with their labels."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.encoder.encoding import Encoder
from lablda_core.scoring.batch import Batch
from lablda_core.text.tokens import offsets_of
from lablda_core.text.vocabulary import Vocabulary, places_in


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
    vocabulary: Vocabulary
    ids: pl.Series
    # A document for each label, which is empty if the label has no such text.
    label_names: Batch | None = None
    label_descriptions: Batch | None = None
    encoder: Encoder | None = None  # of the vectors that all these documents then have

    def __len__(self) -> int:
        return len(self.documents)

    def take(self, rows: np.ndarray) -> Self:
        """The documents at `rows`, which are in order; no copy is made if that is all of them."""
        if len(rows) == len(self):
            return self
        return replace(self, documents=self.documents[rows], targets=self.targets[rows], ids=self.ids[rows])

    def with_label_texts(self) -> Self:
        """The documents, and each label's name and description as examples of it."""
        return self._with(self.label_names)._with(self.label_descriptions)

    def for_topics(self) -> Self:
        """The documents that have words. A description gives its label a topic where nothing else would."""
        return self.take(np.flatnonzero(self.documents.has_words))._with(self.label_descriptions, True)

    def _with(self, by_label: Batch | None, needs_words: bool = False) -> Self:
        if by_label is None:
            return self
        labels = np.flatnonzero(by_label.has_words if needs_words else by_label.has_text)
        itself = sparse.eye_array(len(by_label), dtype=bool, format="csr")[labels]
        ids = self.ids.clear(len(labels))
        return self.followed_by(replace(self, documents=by_label[labels], targets=itself, ids=ids))

    def followed_by(self, others: Self) -> Self:
        return replace(
            self,
            documents=Batch.join([self.documents, others.documents]),
            targets=sparse.vstack([self.targets, others.targets], format="csr"),
            ids=pl.concat([self.ids, others.ids]),
        )

    @property
    def counts(self) -> sparse.csr_array:
        return self.documents.counts

    @property
    def single_label(self) -> bool:
        return bool(np.diff(self.targets.indptr).max() == 1)
