"""Lay a corpus out for the sampler: a grid of document groups by word groups (Yan, Xu and Qi 2009).

Blocks on one diagonal share no document and no word, so threads sample them at once. The grid depends on the
corpus alone, never on the number of threads, and so does the model.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from lablda_core.compiled import kernel
from lablda_core.model.allowed import BACKGROUND, open_labels, ownership
from lablda_core.model.arrays import MAX_RUNS, RUNS, Grid, Priors
from lablda_core.model.lanes import LANES, padded
from lablda_core.model.memory import refuse_if_over
from lablda_core.model.table import PairTable
from lablda_core.model.weights import TermWeights
from lablda_core.text.bags import with_values, word_frequencies
from lablda_core.text.tokens import offsets_of

MAX_GROUPS = 16
_MIN_BLOCK_TOKENS = 20_000  # less than this does not pay for waking a thread
_MIN_VISIT_TOKENS = 24  # a document is taken up once for each word group
MAX_COUNT = 2**29  # leaves room in 32 bits for an earlier model's counts on top


@dataclass(frozen=True)
class Layout:
    grid: Grid
    table: PairTable
    unit: float  # the weight that a count of 1 stands for

    @classmethod
    def build(
        cls,
        bags: sparse.csr_array,
        targets: sparse.csr_array,
        topic_labels: np.ndarray,
        term_weights: TermWeights,
        n_groups: int | None = None,
    ) -> Self:
        """From documents x words and documents x labels. One group gives the exact, serial sampler."""
        opened = open_labels(targets, has_background=topic_labels[-1] == BACKGROUND)
        owned = ownership(topic_labels).astype(bool)
        allowed = (opened @ owned).sorted_indices()
        n_allowed = np.diff(allowed.indptr).astype(np.int64)
        n_groups = n_groups or _group_count(bags.sum(axis=1)[n_allowed > 1])

        seen_with = opened.T.tocsr() @ with_values(bags, np.ones(bags.nnz, bool))
        table = PairTable.pack(seen_with.T.tocsr() @ owned, n_groups)
        del seen_with
        refuse_if_over(0, table.n_cells)

        weights, unit = _whole_weights(bags, term_weights)
        tokens = _arrange(bags.indptr, bags.indices, bags.data, weights, table.rows, n_groups)
        slot_starts = offsets_of(padded(n_allowed))
        slot_topics = _pad(allowed.indptr, allowed.indices, slot_starts)
        runs = _runs(allowed.indptr, allowed.indices)
        return cls(Grid(*tokens, slot_topics, slot_starts, n_allowed, runs), table, unit)

    def priors(self, alpha: np.ndarray, eta: np.ndarray) -> Priors:
        by_row = eta[:1]
        if eta.min() < eta.max():
            by_row = np.zeros(self.table.n_cells)
            by_row[self.table.rows] = eta
        alpha, by_row = ((prior / self.unit).astype(np.float32) for prior in (alpha, by_row))
        return Priors(alpha, by_row, float(eta.sum() / self.unit))


def document_groups(grid: Grid, count: int) -> np.ndarray:
    """The bounds of `count` runs of documents that take equal work."""
    lengths = np.diff(grid.token_starts).sum(axis=0)
    work = offsets_of(lengths * np.diff(grid.slot_starts) * (grid.n_allowed > 1))
    return np.append(np.searchsorted(work, work[-1] * np.arange(count) / count), len(lengths))


def _group_count(lengths: np.ndarray) -> int:
    tokens = lengths.sum(dtype=np.float64)
    if tokens < 4 * _MIN_BLOCK_TOKENS:
        return 1
    most = min(MAX_GROUPS, np.sqrt(tokens / _MIN_BLOCK_TOKENS), lengths.mean() / _MIN_VISIT_TOKENS)
    return 2 ** int(np.log2(max(most, 2)))


def _whole_weights(bags: sparse.csr_array, term_weights: TermWeights) -> tuple[np.ndarray, float]:
    """A token's weight for each entry of `bags`, in the finest unit that overflows nothing."""
    weighted = term_weights.apply(bags)
    by_word = word_frequencies(weighted.indices, weighted.data, bags.shape[1])[0]
    largest_count = max(by_word.max(), weighted.sum(axis=1).max(), 1)
    each = np.divide(weighted.data, bags.data, out=weighted.data)
    scale = 2.0 ** np.floor(
        np.log2(min(np.iinfo(np.uint16).max / each.max(initial=1), MAX_COUNT / largest_count))
    )
    each *= scale
    return np.rint(each, out=each).astype(np.uint16), float(1 / scale)


@kernel
def _arrange(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    n_groups: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Tokens by word group, then by document. Tokens without weight are left out."""
    mask = n_groups - 1
    cursors = np.zeros(n_groups + 1, np.int64)
    for entry in range(len(words)):
        cursors[(words[entry] & mask) + 1] += int(counts[entry]) * (weights[entry] > 0)
    cursors = np.cumsum(cursors)
    token_rows, token_weights = np.empty(cursors[-1], np.int32), np.empty(cursors[-1], np.uint16)
    token_starts = np.empty((n_groups, len(starts)), np.int64)
    waiting = np.empty(np.diff(starts).max(), np.int64)

    for document in range(len(starts)):
        for group in range(n_groups):
            token_starts[group, document] = cursors[group]
        if document == len(starts) - 1:
            break
        left, copies = 0, 0
        for entry in range(starts[document], starts[document + 1]):
            waiting[left] = entry
            left += weights[entry] > 0
        # One copy of every word, then a second...: a word straight after itself would wait for its own count.
        while left:
            queued, left, copies = left, 0, copies + 1
            for place in range(queued):
                entry = waiting[place]
                token = cursors[words[entry] & mask]
                token_rows[token], token_weights[token] = rows[words[entry]], weights[entry]
                cursors[words[entry] & mask] = token + 1
                waiting[left] = entry
                left += counts[entry] > copies
    return token_rows, token_weights, token_starts


@kernel
def _pad(starts: np.ndarray, topics: np.ndarray, slot_starts: np.ndarray) -> np.ndarray:
    """Padding repeats the last allowed topic, so that reading it touches no new memory."""
    slot_topics = np.empty(slot_starts[-1], np.int32)
    for document in range(len(starts) - 1):
        for slot in range(slot_starts[document + 1] - slot_starts[document]):
            pair = min(starts[document] + slot, starts[document + 1] - 1)
            slot_topics[slot_starts[document] + slot] = topics[pair]
    return slot_topics


@kernel
def _runs(starts: np.ndarray, topics: np.ndarray) -> np.ndarray:
    runs = np.zeros(len(starts) - 1, RUNS)
    for document, own in enumerate(runs):
        allowed, found = topics[starts[document] : starts[document + 1]], 0
        for slot, topic in enumerate(allowed):
            if slot == 0 or topic != allowed[slot - 1] + 1:
                for run in range(found, MAX_RUNS):
                    own["shifts"][run], own["cuts"][run] = topic - slot, slot
                found += 1
        own["compact"] = found <= MAX_RUNS and len(allowed) <= LANES
    return runs
