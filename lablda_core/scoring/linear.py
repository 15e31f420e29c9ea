"""A linear SVM on the topic model's tokens, as a scorer for the blend."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from lablda_core.archive import Members, sparse_from_members, sparse_to_members
from lablda_core.model.weights import TermWeights
from lablda_core.model.word_rows import WordRows, multiply, word_rows
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.scorer import DefaultWeights, Features, LabelStatistics, margin_features
from lablda_core.scoring.solvers import fit_svm

_EPOCHS = 12
_COST = 0.5
_NEGLIGIBLE = 0.004


@dataclass(frozen=True)
class LinearSVM:
    """One label against the rest, on TF-IDF, with squared hinge loss."""

    rankings: ClassVar[tuple[str, ...]] = ("margin",)
    default_weights: ClassVar[DefaultWeights] = DefaultWeights(alone=4.0, in_blend=1.5)

    tfidf: TermWeights
    weights: sparse.csr_array  # words x labels
    bias: np.ndarray

    @classmethod
    def fit(cls, examples: Examples, seed: int, threads: int | None) -> Self:
        examples = examples.with_label_texts()
        counted = TermWeights.fit(examples.counts, "tfidf")
        tfidf = TermWeights("tfidf", counted.occurrences, counted.idf + 1)
        features = tfidf.apply(examples.counts)
        return cls(tfidf, *fit_svm(features, examples.targets, _COST, _EPOCHS, _NEGLIGIBLE, seed, threads))

    @cached_property
    def _rows(self) -> WordRows:
        return word_rows(self.weights)

    def features(self, batch: Batch, labels: LabelStatistics, main_only: bool) -> Features:
        margin = multiply(self.tfidf.apply(batch.counts), self._rows) + self.bias
        return margin_features("margin", margin, labels, main_only)

    def to_members(self) -> Members:
        return {"tfidf/": vars(self.tfidf), "weights/": sparse_to_members(self.weights), "bias": self.bias}

    @classmethod
    def from_members(cls, members: Members) -> Self:
        return cls(
            TermWeights(**members["tfidf/"]), sparse_from_members(members["weights/"]), members["bias"]
        )
