"""A linear SVM on the topic model's tokens, as a scorer for the blend."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from lablda_core.archive import Members, sparse_from_members, sparse_to_members
from lablda_core.compiled import in_threads, kernel
from lablda_core.model.draws import mix
from lablda_core.model.lanes import LANES, floats, load, maximum, store
from lablda_core.model.weights import TermWeights
from lablda_core.model.word_rows import WordRows, multiply, word_rows
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.scorer import Features, LabelStatistics

_EPOCHS = 12
_COST = 0.5
_NEGLIGIBLE = 0.004  # smaller weights are most of the matrix, and none of its accuracy


@dataclass(frozen=True)
class LinearSVM:
    """One label against the rest, on TF-IDF, with squared hinge loss."""

    rankings: ClassVar[tuple[str, ...]] = ("margin",)
    default_weights: ClassVar[tuple[float, float]] = (4.0, 3.0)

    tfidf: TermWeights
    weights: sparse.csr_array  # words x labels
    bias: np.ndarray

    @classmethod
    def fit(cls, examples: Examples, seed: int, threads: int | None) -> Self:
        """liblinear's method, but for a vector of labels at once, and without its shared random state."""
        bags, targets = _with_label_names(examples.take(examples.labelled_rows))
        counted = TermWeights.fit(bags, "tfidf")
        tfidf = TermWeights("tfidf", counted.occurrences, counted.idf + 1)
        features, by_label = tfidf.apply(bags), targets.tocsc()

        def fit_block(start: int) -> sparse.csr_array:
            block = by_label[:, start : start + LANES].toarray()
            signs = np.full((len(block), LANES), -1, np.float32)
            signs[:, : block.shape[1]][block] = 1
            weights = _descend(
                features.indptr, features.indices, features.data, signs.ravel(), bags.shape[1], seed
            )
            weights = weights.reshape(-1, LANES)[:, : block.shape[1]]
            return sparse.csr_array(weights * (np.abs(weights) >= _NEGLIGIBLE))

        weights = sparse.hstack(
            in_threads(fit_block, range(0, targets.shape[1], LANES), threads), format="csr"
        )
        return cls(tfidf, weights[:-1], weights[[-1]].toarray()[0])

    @cached_property
    def _rows(self) -> WordRows:
        return word_rows(self.weights)

    def features(self, batch: Batch, labels: LabelStatistics, main_only: bool) -> Features:
        margin = multiply(self.tfidf.apply(batch.counts), self._rows) + self.bias
        if main_only:
            return {"margin": margin}
        return {
            "margin": margin,
            "relative_margin": margin - margin.max(axis=1, keepdims=True),
            "margin_by_rarity": margin * labels.rarity,
        }

    def to_members(self) -> Members:
        return {"tfidf/": vars(self.tfidf), "weights/": sparse_to_members(self.weights), "bias": self.bias}

    @classmethod
    def from_members(cls, members: Members) -> Self:
        return cls(
            TermWeights(**members["tfidf/"]), sparse_from_members(members["weights/"]), members["bias"]
        )


def _with_label_names(examples: Examples) -> tuple[sparse.csr_array, sparse.csr_array]:
    """Counts and targets. A label's name is one more example of it, which matters to a label with few."""
    names = examples.label_names
    if names is None:
        return examples.counts, examples.targets
    named = np.flatnonzero(names.has_words)
    itself = sparse.eye_array(len(names), dtype=bool, format="csr")[named]
    return (
        sparse.vstack([examples.counts, names.counts[named]], format="csr"),
        sparse.vstack([examples.targets, itself], format="csr"),
    )


@kernel
def _descend(
    starts: np.ndarray, words: np.ndarray, values: np.ndarray, signs: np.ndarray, n_words: int, seed: int
) -> np.ndarray:
    """Dual coordinate descent (Hsieh et al. 2008), one label a lane. The last row of weights is the bias."""
    weights, duals = np.zeros((n_words + 1) * LANES, np.float32), np.zeros(len(signs), np.float32)
    bias, diagonal = n_words * LANES, 0.5 / _COST
    order = np.arange(len(starts) - 1)
    for epoch in range(_EPOCHS):
        for place in range(len(order)):
            other = np.int64(mix(mix(seed, epoch), place) % np.uint64(place + 1))
            order[place], order[other] = order[other], order[place]
        for document in order:
            margin = load(weights, bias)
            for entry in range(starts[document], starts[document + 1]):
                margin = margin + load(weights, words[entry] * LANES) * floats(values[entry])
            sign, dual = load(signs, document * LANES), load(duals, document * LANES)
            gradient = sign * margin - floats(1) + dual * floats(diagonal)
            new = maximum(dual - gradient / floats(2 + diagonal), floats(0))  # |x|² is 1, and the bias adds 1
            store(duals, document * LANES, new)
            step = (new - dual) * sign
            store(weights, bias, load(weights, bias) + step)
            for entry in range(starts[document], starts[document + 1]):
                row = words[entry] * LANES
                store(weights, row, load(weights, row) + step * floats(values[entry]))
    return weights
