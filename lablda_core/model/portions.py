"""Share a sample of the documents' words among their labels and the background, before any sampling."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from lablda_core.model.weights import TermWeights
from lablda_core.text.bags import with_values

_MOST_ENTRIES = 3_000_000  # words of the documents, each once for each of its document's labels
_STEPS = 6
_MOST_TO_BACKGROUND, _LEAST_CREDIT = 0.9, 0.1


class Portion(NamedTuple):
    """What one label, or the background, has of its documents."""

    words: np.ndarray  # the vocabulary's number of each column
    tfidf: sparse.csr_array  # documents x `words`
    weighted: sparse.csr_array  # the same in the model's own weights, scaled up to the whole corpus

    def shared(self) -> tuple[np.ndarray, sparse.csr_array]:
        """The words that can tie one document to another, and `tfidf` of those."""
        is_shared = np.bincount(self.tfidf.indices, minlength=len(self.words)) > 1
        return self.words[is_shared], self.tfidf[:, is_shared]


def portions(
    bags: sparse.csr_array, targets: sparse.csr_array, weights: TermWeights, has_background: bool, seed: int
) -> list[Portion]:
    """One for each label, and last the background's, if there is one."""
    rows = _sample(bags, targets, seed)
    scales = targets.sum(axis=0) / targets[rows].sum(axis=0).clip(min=1)
    whole, bags, by_label = bags.shape[0] / len(rows), bags[rows], targets[rows].T.tocsr()
    tfidf = TermWeights("tfidf", weights.occurrences, weights.idf + 1e-3).apply(bags)
    weighted = weights.apply(bags)

    # A row for each label of each document, whose values are places among the entries of `bags`.
    places = with_values(bags, np.arange(bags.nnz, dtype=np.int32))
    pairs = places[by_label.indices]
    entries, bounds = pairs.data, pairs.indptr[by_label.indptr]
    labels = np.repeat(np.arange(len(scales)), np.diff(bounds))
    credit, generality = _credit(labels, pairs.indices, entries, tfidf.data[entries], bags.shape[1])
    to_background = has_background * _MOST_TO_BACKGROUND * generality**2

    def portion(own: sparse.csr_array, credit: np.ndarray, scale: float) -> Portion:
        kept = credit > _LEAST_CREDIT * credit.max(initial=0)
        words, columns = np.unique(own.indices[kept], return_inverse=True)
        starts = np.cumulative_sum(kept, dtype=np.int32, include_initial=True)[own.indptr]
        values = (tfidf.data[own.data] * credit)[kept].astype(np.float32)
        matrix = sparse.csr_array((values, columns.astype(np.int32), starts), (own.shape[0], len(words)))
        return Portion(words, matrix, with_values(matrix, (weighted.data[own.data] * credit)[kept] * scale))

    credit *= 1 - to_background[pairs.indices]
    found = [
        portion(pairs[first:last], credit[pairs.indptr[first] : pairs.indptr[last]], scale)
        for first, last, scale in zip(by_label.indptr, by_label.indptr[1:], scales, strict=False)
    ]
    return [*found, portion(places, to_background[bags.indices], whole)] if has_background else found


def _sample(bags: sparse.csr_array, targets: sparse.csr_array, seed: int) -> np.ndarray:
    """Labels take turns to bring a document, so that a rare one keeps all of its own."""
    costs = np.diff(bags.indptr).astype(np.int64) * np.diff(targets.indptr)
    rarest = (targets * (1 / targets.sum(axis=0).clip(min=1))).max(axis=1).toarray()
    order = np.argsort(np.random.default_rng(seed).random(len(costs)) / rarest)
    return np.sort(order[np.cumsum(costs[order]) - costs[order] < _MOST_ENTRIES])


def _credit(
    labels: np.ndarray, words: np.ndarray, entries: np.ndarray, weights: np.ndarray, n_words: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each label's share of each entry, by EM; and from 0 to 1, how evenly each word lies over the labels."""
    keys, cells = np.unique(labels * n_words + words, return_inverse=True)
    cell_labels, cell_words = np.divmod(keys, n_words)
    rivals = np.bincount(entries)
    credit = 1 / rivals[entries]
    for _ in range(_STEPS if rivals.max() > 1 else 1):
        counts = np.bincount(cells, weights * credit) + 1e-12
        sizes = np.bincount(cell_labels, counts)
        chances = (counts / sizes[cell_labels])[cells]
        credit = chances / np.bincount(entries, chances)[entries]
    spread = counts / np.bincount(cell_words, counts)[cell_words]
    divergence = np.bincount(cell_words, spread * np.log(spread * sizes.sum() / sizes[cell_labels]), n_words)
    return credit, np.exp(-divergence)
