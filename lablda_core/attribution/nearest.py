"""Training documents that a model keeps on request, to show those that are most like a new one."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.archive import Members, sparse_from_members, sparse_to_members
from lablda_core.model.weights import TermWeights
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.examples import Examples
from lablda_core.tables import evenly
from lablda_core.text.markup import strip_markup

_MOST_KEPT, _FEWEST_A_LABEL = 30_000, 5
_CHARACTERS = 300
_SHOWN = 3
_SCHEMA = pl.List(pl.Struct({"id": pl.String, "text": pl.String}))


@dataclass(frozen=True)
class KeptExamples:
    table: pl.DataFrame  # `id`, and the start of `text`
    by_label: sparse.csr_array  # labels x kept documents
    profiles: sparse.csr_array  # the documents' vectors, or without an encoder their TF-IDF

    @classmethod
    def of(cls, examples: Examples, weights: TermWeights) -> Self:
        by_label = examples.targets.T.tocsr()
        each = max(_MOST_KEPT // by_label.shape[0], _FEWEST_A_LABEL)
        rows = np.concatenate(
            [evenly(own, each) for own in np.split(by_label.indices, by_label.indptr[1:-1])]
        )
        kept = examples.take(np.unique(rows))
        texts = kept.documents.texts
        if examples.vocabulary.token_settings.strip_html:
            texts = texts.map_elements(strip_markup, return_dtype=pl.String).str.strip_chars()
        table = pl.DataFrame({"id": kept.ids.cast(pl.String), "text": texts.str.head(_CHARACTERS)})
        return cls(table, kept.targets.T.tocsr(), _profiles(kept.documents, weights))

    def nearest(self, batch: Batch, rows: np.ndarray, labels: np.ndarray, weights: TermWeights) -> pl.Series:
        """For each of `rows`, the documents most like it among those that have its label in `labels`."""
        profiles = _profiles(batch, weights)
        found: list[list[dict[str, str]]] = [[]] * len(rows)
        for label in np.unique(labels):
            own = self.by_label[[label]].indices
            places = np.flatnonzero(labels == label)
            likeness = (profiles[rows[places]] @ self.profiles[own].T).toarray()
            for place, alike in zip(places, likeness, strict=True):
                best = np.argsort(-alike, kind="stable")[:_SHOWN]
                found[place] = self.table[own[best[alike[best] > 0]]].to_dicts()
        return pl.Series("nearest", found, _SCHEMA)

    def to_members(self) -> Members:
        matrices = {"by_label/": self.by_label, "profiles/": self.profiles}
        return {"table": self.table} | {name: sparse_to_members(each) for name, each in matrices.items()}

    @classmethod
    def from_members(cls, members: Members) -> Self:
        return cls(
            members["table"], *(sparse_from_members(members[name]) for name in ("by_label/", "profiles/"))
        )


def _profiles(batch: Batch, weights: TermWeights) -> sparse.csr_array:
    if batch.vectors is not None:
        return sparse.csr_array(batch.vectors)
    return TermWeights("tfidf", weights.occurrences, weights.idf).apply(batch.counts)
