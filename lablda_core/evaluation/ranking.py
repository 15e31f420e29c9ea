"""Where a ranking puts the true labels, and the metrics that follow from that.

scikit-learn's LRAP and NDCG need every score of every document at once, and loop over documents in Python.
The tests hold these to its values.
"""

import numpy as np

from lablda_core.text.tokens import offsets_of


def true_ranks(truth: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each document's true labels' ranks (from 1, rising), and the offsets that part the documents.

    A true label ranks behind every wrong label that it ties with.
    """
    documents, labels = np.nonzero(truth)
    wrong = np.where(truth, -np.inf, scores)
    ahead = np.empty(len(documents), np.int64)
    for start in range(0, len(documents), 256):  # a block at a time, to bound the memory
        rows, columns = documents[start : start + 256], labels[start : start + 256]
        ahead[start : start + 256] = (~(wrong[rows] < scores[rows, columns, None])).sum(axis=1)
    offsets = offsets_of(truth.sum(axis=1))
    return ahead[np.lexsort((ahead, documents))] + _places(offsets), offsets


def average_precisions(ranks: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each document's part of LRAP, which paired comparisons need; 0 if it has no true label."""
    return _sums(_places(offsets) / ranks, offsets) / np.maximum(np.diff(offsets), 1)


def discounted_gains(ranks: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Each document's NDCG. Each must have a true label."""
    return _sums(1 / np.log2(1 + ranks), offsets) / _sums(1 / np.log2(1 + _places(offsets)), offsets)


def _sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    counts = np.diff(offsets)
    return np.bincount(np.repeat(np.arange(len(counts)), counts), values, len(counts))


def _places(offsets: np.ndarray) -> np.ndarray:
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets)) + 1
