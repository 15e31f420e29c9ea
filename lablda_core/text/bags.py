"""Documents as word counts: the sparse matrix that every model reads."""

import numpy as np
from scipy import sparse

from lablda_core.compiled import kernel


def count_words(
    ids: np.ndarray, offsets: np.ndarray, numbers: np.ndarray | None, n_words: int
) -> sparse.csr_array:
    """Documents x words. Token `i` is word `numbers[ids[i]]` (or `ids[i]`), unless that is negative."""
    if numbers is None:
        numbers, ids = np.arange(-1, n_words, dtype=np.int32), ids + 1
    counts, words, starts = _count(ids, offsets, numbers, n_words)
    return sparse.csr_array((counts, words, starts), shape=(len(offsets) - 1, n_words))


def with_values(matrix: sparse.csr_array, values: np.ndarray) -> sparse.csr_array:
    """A matrix that has other values in the same places, and shares the index arrays."""
    return sparse.csr_array((values, matrix.indices, matrix.indptr), shape=matrix.shape)


@kernel
def word_frequencies(words: np.ndarray, counts: np.ndarray, n_words: int) -> tuple[np.ndarray, np.ndarray]:
    """How often each word occurs, and in how many documents, from a matrix's `indices` and `data`."""
    occurrences = np.zeros(n_words, np.float64)
    documents = np.zeros(n_words, np.int64)
    for entry in range(len(words)):
        occurrences[words[entry]] += counts[entry]
        documents[words[entry]] += 1
    return occurrences, documents


@kernel
def count_distinct(ids: np.ndarray, offsets: np.ndarray, is_counted: np.ndarray) -> np.ndarray:
    """For each document, how many of the words that `is_counted` it holds."""
    found = np.zeros(len(offsets) - 1, np.int32)
    last_document = np.full(len(is_counted), -1, np.int32)
    for document in range(len(found)):
        for word in ids[offsets[document] : offsets[document + 1]]:
            if is_counted[word] and last_document[word] != document:
                last_document[word] = document
                found[document] += 1
    return found


@kernel
def _count(
    ids: np.ndarray, offsets: np.ndarray, numbers: np.ndarray, n_words: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    counts = np.zeros(len(ids), np.float32)
    words = np.empty(len(ids), np.int32)
    starts = np.zeros(len(offsets), np.int32)
    last_entry = np.full(n_words, -1, np.int32)
    entries = 0
    for document in range(len(offsets) - 1):
        start = entries
        for token in range(offsets[document], offsets[document + 1]):
            word = numbers[ids[token]]
            if word >= 0:
                is_new = last_entry[word] < start
                entry = entries if is_new else last_entry[word]
                last_entry[word], words[entry] = entry, word
                counts[entry] += 1
                entries += is_new
        starts[document + 1] = entries
    return counts[:entries], words[:entries], starts
