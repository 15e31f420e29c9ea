"""Word-topic counts in one flat array, with room only for the pairs that can occur.

The count of word `w` in topic `k` is `cells[rows[w] + k]`: one addition, as in a dense matrix. But a word
meets only the topics of the documents that hold it, so its row is mostly gaps, and other rows are slid into
them (row displacement, Tarjan and Yao 1979).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from lablda_core.compiled import kernel
from lablda_core.model.lanes import LANES


@dataclass(frozen=True)
class PairTable:
    starts: np.ndarray  # word w can meet topics[starts[w]:starts[w + 1]]
    topics: np.ndarray
    rows: np.ndarray
    n_cells: int
    n_topics: int

    @classmethod
    def pack(cls, possible: sparse.csr_array, n_groups: int) -> Self:
        """Place the pairs of `possible` (words x topics). Word groups lie apart: each has its own thread."""
        n_topics, topics = possible.shape[1], possible.indices.astype(np.uint16)
        rows = _displace(possible.indptr, topics, n_groups, n_topics)
        # The sampler reads whole vectors, which may reach past the last row.
        return cls(possible.indptr, topics, rows, rows.max() + n_topics + LANES, n_topics)

    def cells_from(self, counts: sparse.csr_array) -> np.ndarray:
        """Cells that hold `counts` (words x topics), but for the pairs that have no cell."""
        shape = (len(self.rows), self.n_topics)
        possible = sparse.csr_array((np.ones(len(self.topics), bool), self.topics, self.starts), shape=shape)
        kept = counts.multiply(possible).tocoo()
        cells = np.zeros(self.n_cells, np.int32)
        cells[self.rows[kept.row] + kept.col] = kept.data
        return cells

    def matrix_from(self, cells: np.ndarray, unit: float) -> sparse.csr_array:
        """Words x topics: the pairs that do occur, each count times `unit`."""
        return sparse.csr_array(
            _collect(self.starts, self.topics, self.rows, cells, unit), shape=(len(self.rows), self.n_topics)
        )


@kernel
def _displace(starts: np.ndarray, topics: np.ndarray, n_groups: int, n_topics: int) -> np.ndarray:
    """Slide each row forward from the last until it fits. Never sliding back keeps the time linear."""
    rows = np.empty(len(starts) - 1, np.int64)
    ring = (1 << int(np.ceil(np.log2(n_topics)))) - 1
    row = 0
    for group in range(n_groups):
        taken = np.zeros(ring + 1, np.bool_)  # the cells from `row` on
        for word in range(group, len(rows), n_groups):
            pair = starts[word]
            while pair < starts[word + 1]:
                if taken[(row + topics[pair]) & ring]:
                    taken[row & ring] = False
                    row, pair = row + 1, starts[word]
                else:
                    pair += 1
            for pair in range(starts[word], starts[word + 1]):
                taken[(row + topics[pair]) & ring] = True
            rows[word], taken[row & ring] = row, False
            row += 1  # so that a row also names its word
        row += n_topics
    return rows


@kernel
def _collect(
    starts: np.ndarray, topics: np.ndarray, rows: np.ndarray, cells: np.ndarray, unit: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    occurring = np.count_nonzero(cells)
    counts = np.empty(occurring + 1, np.float32)
    columns = np.empty(occurring + 1, np.int32)
    new_starts = np.zeros(len(starts), np.int32)
    kept = 0
    for word in range(len(rows)):
        for pair in range(starts[word], starts[word + 1]):
            count = cells[rows[word] + topics[pair]]
            counts[kept], columns[kept] = count * unit, topics[pair]
            kept += count != 0
        new_starts[word + 1] = kept
    return counts[:kept], columns[:kept], new_starts
