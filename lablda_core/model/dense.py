"""A dense matrix product that, unlike BLAS, rounds a row alike in any batch."""

import numpy as np

from lablda_core.compiled import kernel
from lablda_core.model.lanes import LANES, aligned, floats, load, padded, store

_ROWS = 4  # at once, so that each vector that is loaded serves several


class DenseMatrix:
    """Laid out in strips of one vector's width, each of which stays in the cache for a whole batch."""

    def __init__(self, matrix: np.ndarray) -> None:
        self._height, self._width = matrix.shape
        wide = np.pad(matrix, [(0, 0), (0, padded(self._width) - self._width)])
        self._strips = aligned(wide.size)
        self._strips[:] = wide.reshape(self._height, -1, LANES).swapaxes(0, 1).ravel()

    def times(self, rows: np.ndarray) -> np.ndarray:
        """`rows @ matrix`."""
        if rows.shape[1] != self._height:
            raise ValueError(f"{rows.shape[1]} columns do not fit {self._height} rows")
        filled = np.zeros((-(-len(rows) // _ROWS) * _ROWS, self._height), np.float32)
        filled[: len(rows)] = rows
        product = np.empty((len(filled), padded(self._width)), np.float32)
        _multiply(filled, self._strips, product)
        return product[: len(rows), : self._width]


@kernel
def _multiply(rows: np.ndarray, strips: np.ndarray, product: np.ndarray) -> None:
    height = rows.shape[1]
    for column in range(0, product.shape[1], LANES):
        for row in range(0, len(rows), _ROWS):
            a = b = c = d = floats(0)
            for inner in range(height):
                strip = load(strips, column * height + inner * LANES)
                a = a + strip * floats(rows[row, inner])
                b = b + strip * floats(rows[row + 1, inner])
                c = c + strip * floats(rows[row + 2, inner])
                d = d + strip * floats(rows[row + 3, inner])
            store(product[row], column, a)
            store(product[row + 1], column, b)
            store(product[row + 2], column, c)
            store(product[row + 3], column, d)
