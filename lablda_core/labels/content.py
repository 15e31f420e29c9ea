"""How alike the documents of two labels read."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl
from scipy import sparse

ReadCounts = Callable[[np.ndarray], sparse.csr_array]
Pair = tuple[str, str]

MAX_DOCUMENTS = 50_000
DOCUMENTS_PER_LABEL = 200
_PAIRS_AT_ONCE = 250
_PROFILE_WORDS = 4096
_CHANCE_DOCUMENTS = 300
_TINY = 1e-6


class Content:
    """A sample of each label's documents, as TF-IDF unit vectors measured from their common mean.

    Everything is built from the mean similarity of two *different* documents. So a document that carries
    both labels is no evidence by itself, and a label does not look unlike others just for being small.
    """

    def __init__(self, uses: pl.DataFrame, word_counts: ReadCounts) -> None:
        self._index = {label: index for index, label in enumerate(uses["tag"].unique(maintain_order=True))}
        sample = _sample(uses)
        rows, columns = np.unique(sample["row"].to_numpy().astype(np.int64), return_inverse=True)
        self._vectors = _unit_vectors(word_counts(rows))
        has_words = np.diff(self._vectors.indptr) > 0
        labels = sample["tag"].replace_strict(self._index).to_numpy()
        self._members = sparse.csr_array(
            (has_words[columns].astype(np.float32), (labels, columns)), shape=(len(self._index), len(rows))
        )
        self._mean = self._vectors.sum(axis=0, dtype=np.float64) / max(has_words.sum(), 1)
        # (x - mean) . (y - mean) = x . y - offset[x] - offset[y], which lets the vectors stay sparse.
        self._offset = self._vectors @ self._mean - self._mean @ self._mean / 2
        self._chance = self._spread_by_chance(np.flatnonzero(has_words))

    def compare(self, pairs: Sequence[Pair]) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's likeness and certainty.

        Likeness is the similarity between the labels over that within them: near 1 for two samples of one
        subject, 0 for unrelated ones. Certainty is how far above random documents they stand, in deviations.
        """
        likeness, certainty = np.zeros((2, len(pairs)))
        for start in range(0, len(pairs), _PAIRS_AT_ONCE):
            batch = slice(start, start + _PAIRS_AT_ONCE)
            indices = [self._index[label] for pair in pairs[batch] for label in pair]
            labels, places = np.unique(indices, return_inverse=True)
            members = self._members[labels]
            sums = members @ self._vectors
            a, b = places[::2], places[1::2]
            between, samples = self._similarity(members[a], sums[a], members[b], sums[b])
            within, own_samples = self._similarity(members, sums, members, sums)
            # A label with one document has no similarity within, and borrows the other's.
            within_a = np.where(own_samples[a] > 0, within[a], within[b])
            within_b = np.where(own_samples[b] > 0, within[b], within[a])
            between = np.maximum(between, 0)
            scale = np.sqrt(np.maximum(within_a, between) * np.maximum(within_b, between))
            measurable = (own_samples[a] + own_samples[b] > 0) & (between > _TINY)
            likeness[batch] = measurable * between / np.maximum(scale, _TINY)
            certainty[batch] = between * np.sqrt(samples) / self._chance
        return likeness, certainty

    def neighbours(self, labels: Sequence[str]) -> list[Pair]:
        """Each label with the one that is nearest on common words: a quick sieve before `compare`."""
        if len(labels) < 2:
            return []
        members = self._members[[self._index[label] for label in labels]]
        common = np.argsort(-self._mean, kind="stable")[:_PROFILE_WORDS]
        profiles = (members @ self._vectors[:, common]).toarray()
        profiles -= np.outer(members.sum(axis=1), self._mean[common])
        profiles /= np.maximum(np.linalg.norm(profiles, axis=1, keepdims=True), _TINY)
        cosines = profiles @ profiles.T
        np.fill_diagonal(cosines, -np.inf)
        return [(label, labels[other]) for label, other in zip(labels, cosines.argmax(axis=1), strict=True)]

    def _similarity(
        self, a: sparse.csr_array, sums_a: sparse.csr_array, b: sparse.csr_array, sums_b: sparse.csr_array
    ) -> tuple[np.ndarray, np.ndarray]:
        """By row, the mean similarity of a document in `a` to another in `b`, and the number of pairs."""
        size_a, size_b, shared = a.sum(axis=1), b.sum(axis=1), a.multiply(b)
        total = sums_a.multiply(sums_b).sum(axis=1, dtype=np.float64)
        total -= size_b * (a @ self._offset) + size_a * (b @ self._offset)
        total -= shared @ (1 - 2 * self._offset)  # each shared document, paired with itself
        samples = size_a * size_b - shared.sum(axis=1)
        return (samples > 0) * total / np.maximum(samples, 1), samples

    def _spread_by_chance(self, rows: np.ndarray) -> float:
        """The standard deviation of the similarity of two random documents."""
        if len(rows) < 3:
            return np.inf
        rows = np.random.default_rng(0).permutation(rows)[:_CHANCE_DOCUMENTS]
        vectors, offset = self._vectors[rows], self._offset[rows]
        similarities = (vectors @ vectors.T).toarray() - offset - offset[:, None]
        spread = float(similarities[np.triu_indices(len(rows), 1)].std())
        return spread if spread > _TINY else np.inf


def _sample(uses: pl.DataFrame) -> pl.DataFrame:
    """The labels take turns to draw a document, so that the cap on the total spares rare ones."""
    shuffled = uses[np.random.default_rng(0).permutation(len(uses))]
    turns = shuffled.with_columns(turn=pl.int_range(pl.len()).over("tag"))
    ordered = turns.filter(pl.col("turn") < DOCUMENTS_PER_LABEL).sort("turn", maintain_order=True)
    return ordered.filter(pl.col("row").is_first_distinct().cum_sum() <= MAX_DOCUMENTS)


def _unit_vectors(counts: sparse.csr_array) -> sparse.csr_array:
    vectors = sparse.csr_array(counts, dtype=np.float32, copy=True)
    vectors.sum_duplicates()
    vectors.eliminate_zeros()
    frequency = np.bincount(vectors.indices, minlength=vectors.shape[1])
    idf = np.log((1 + vectors.shape[0]) / np.maximum(frequency, 1)).astype(np.float32)
    vectors.data = np.log1p(vectors.data) * idf[vectors.indices]
    vectors.data /= np.repeat(np.sqrt(vectors.power(2).sum(axis=1)), np.diff(vectors.indptr))
    return vectors
