"""A words x columns matrix, laid out for reading whole rows: full rows as vectors, the rest as pairs."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from lablda_core.compiled import inline, kernel
from lablda_core.model.lanes import LANES, aligned, first, floats, load, padded, prefetch, store, total

_LOOK_AHEAD = 16


class WordRows(NamedTuple):
    starts: np.ndarray  # as in a CSR matrix
    columns: np.ndarray
    values: np.ndarray
    dense_at: np.ndarray  # [words] where a word's row starts in `dense`, or -1
    dense: np.ndarray
    n_columns: int


def word_rows(matrix: sparse.csr_array) -> WordRows:
    width = padded(matrix.shape[1])
    # A vector costs about as much as two pairs; below three vectors, choosing costs more than it saves.
    is_dense = (np.diff(matrix.indptr) * LANES >= 2 * width) | (width <= 2 * LANES)
    dense_at = np.where(is_dense, (np.cumsum(is_dense) - 1) * width, -1)
    values = matrix.data.astype(np.float32, copy=False)
    dense = aligned(is_dense.sum() * width)
    rows = WordRows(matrix.indptr, matrix.indices, values, dense_at, dense, matrix.shape[1])
    _fill_dense(rows)
    return rows


@kernel
def _fill_dense(rows: WordRows) -> None:
    rows.dense[:] = 0
    for word, start in enumerate(rows.dense_at):
        if start >= 0:
            for pair in range(rows.starts[word], rows.starts[word + 1]):
                rows.dense[start + rows.columns[pair]] = rows.values[pair]


@inline
def fetch_ahead(rows: WordRows, words: np.ndarray, entry: int) -> None:
    """Start to bring a later entry's row into the cache. Rare words' rows are far away."""
    word = words[min(entry + _LOOK_AHEAD, len(words) - 1)]
    start = rows.dense_at[word]
    if start >= 0:
        prefetch(rows.dense, start)
        prefetch(rows.dense, start + LANES)
    else:
        prefetch(rows.values, rows.starts[word])
        prefetch(rows.columns, rows.starts[word])


@inline
def dot_row(rows: WordRows, word: int, vector: np.ndarray) -> Any:
    """A word's row times `vector`, which is padded to whole vectors."""
    start = rows.dense_at[word]
    if start >= 0:
        sums = floats(0)
        for lane in range(0, rows.n_columns, LANES):
            sums = sums + load(rows.dense, start + lane) * load(vector, lane)
        product = first(total(sums))
    else:
        product = np.float32(0)
        for pair in range(np.uint64(rows.starts[word]), np.uint64(rows.starts[word + 1])):
            product += rows.values[pair] * vector[np.uint32(rows.columns[pair])]
    return product


@inline
def add_row(rows: WordRows, word: int, times: Any, vector: np.ndarray) -> None:
    """Add a word's row, `times` over, to `vector`, which is padded to whole vectors."""
    start = rows.dense_at[word]
    if start >= 0:
        for lane in range(0, rows.n_columns, LANES):
            store(vector, lane, load(vector, lane) + load(rows.dense, start + lane) * floats(times))
    else:
        for pair in range(np.uint64(rows.starts[word]), np.uint64(rows.starts[word + 1])):
            vector[np.uint32(rows.columns[pair])] += rows.values[pair] * times


def multiply(documents: sparse.csr_array, rows: WordRows) -> np.ndarray:
    """Documents x words, times words x columns, as a dense array."""
    product = np.zeros((documents.shape[0], padded(rows.n_columns)), np.float32)
    _multiply(documents.indptr, documents.indices, documents.data, rows, product)
    return product[:, : rows.n_columns]


@kernel
def _multiply(
    starts: np.ndarray, words: np.ndarray, values: np.ndarray, rows: WordRows, product: np.ndarray
) -> None:
    for document in range(len(product)):
        sums = product[document]
        for entry in range(starts[document], starts[document + 1]):
            fetch_ahead(rows, words, entry)
            add_row(rows, words[entry], values[entry], sums)


def multiply_dense(documents: np.ndarray, rows: WordRows) -> np.ndarray:
    """As `multiply`, from an array that is mostly 0. Unlike BLAS, it rounds a row alike in any batch."""
    product = np.zeros((len(documents), padded(rows.n_columns)), np.float32)
    _multiply_dense(np.ascontiguousarray(documents), rows, product)
    return product[:, : rows.n_columns]


@kernel
def _multiply_dense(documents: np.ndarray, rows: WordRows, product: np.ndarray) -> None:
    for document in range(len(product)):
        sums = product[document]
        for word in range(documents.shape[1]):
            if documents[document, word]:
                add_row(rows, word, documents[document, word], sums)
