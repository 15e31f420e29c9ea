"""Linear classifiers on the topic model's tokens: an SVM to blend with, and naive Bayes to beat."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from lablda_core.archive import Members, sparse_from_members, sparse_to_members
from lablda_core.compiled import in_threads, kernel
from lablda_core.model.draws import mix
from lablda_core.model.lanes import LANES, floats, load, maximum, store
from lablda_core.model.weights import TermWeights
from lablda_core.model.word_rows import WordRows, multiply, word_rows
from lablda_core.text.bags import with_values

_EPOCHS = 12
_COST = 0.5
_NEGLIGIBLE = 0.004  # smaller weights are most of the matrix, and none of its accuracy
_LAPLACE = 0.1


@dataclass(frozen=True)
class LinearSVM:
    """One label against the rest, on TF-IDF, with squared hinge loss."""

    tfidf: TermWeights
    weights: sparse.csr_array  # words x labels
    bias: np.ndarray

    @classmethod
    def fit(cls, bags: sparse.csr_array, labelled: sparse.csr_array, seed: int, threads: int | None) -> Self:
        """liblinear's method, but for a vector of labels at once, and without its shared random state."""
        counted = TermWeights.fit(bags, "tfidf")
        tfidf = TermWeights("tfidf", counted.occurrences, counted.idf + 1)
        features, by_label = tfidf.apply(bags), labelled.tocsc()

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
            in_threads(fit_block, range(0, labelled.shape[1], LANES), threads), format="csr"
        )
        return cls(tfidf, weights[:-1], weights[[-1]].toarray()[0])

    @cached_property
    def _rows(self) -> WordRows:
        return word_rows(self.weights)

    def margins(self, bags: sparse.csr_array) -> np.ndarray:
        """Documents x labels."""
        return multiply(self.tfidf.apply(bags), self._rows) + self.bias

    def to_members(self) -> Members:
        return {"tfidf/": vars(self.tfidf), "weights/": sparse_to_members(self.weights), "bias": self.bias}

    @classmethod
    def from_members(cls, members: Members) -> Self:
        return cls(
            TermWeights(**members["tfidf/"]), sparse_from_members(members["weights/"]), members["bias"]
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


class NaiveBayes:
    """Multinomial naive Bayes, from words x labels counts: a document counts whole for each of its labels."""

    def __init__(self, counts: sparse.csr_array, label_documents: np.ndarray) -> None:
        self.rows = word_rows(with_values(counts, np.log1p(counts.data / _LAPLACE)))
        self.per_token = -np.log(counts.sum(axis=0) / _LAPLACE + counts.shape[0]).astype(np.float32)
        self.log_prior = np.log(np.maximum(label_documents, 0.5)).astype(np.float32)

    def log_odds(self, bags: sparse.csr_array) -> np.ndarray:
        """Documents x labels: each label's log-probability, less that of the document's best."""
        joint = multiply(bags, self.rows) + np.outer(bags.sum(axis=1), self.per_token) + self.log_prior
        return joint - joint.max(axis=1, keepdims=True)
