"""The arrays that the sampler works on.

Counts are integers, in units of a fraction of a token's weight, so they never drift.
"""

from typing import NamedTuple

import numpy as np

from lablda_core.compiled import kernel
from lablda_core.model.draws import mix

MAX_RUNS = 4
# A document's allowed topics as runs of neighbours: from slot `cuts[r]` on, topic = slot + `shifts[r]`.
# It is `compact` if they fit one vector and MAX_RUNS runs, as nearly all do. Spare runs repeat the last.
RUNS = np.dtype([("shifts", np.int32, MAX_RUNS), ("cuts", np.int32, MAX_RUNS), ("compact", np.int32)])


class Grid(NamedTuple):
    """A corpus to sample. A document's *slots* are its allowed topics, padded to whole vectors."""

    rows: np.ndarray  # [tokens] stands for the word: where its counts start in `State.word_counts`
    weights: np.ndarray  # [tokens]
    token_starts: np.ndarray  # [word groups, documents + 1]
    slot_topics: np.ndarray  # [slots]
    slot_starts: np.ndarray  # [documents + 1]
    n_allowed: np.ndarray  # [documents]
    runs: np.ndarray  # [documents] of RUNS


class State(NamedTuple):
    """What sampling changes."""

    slots: np.ndarray  # [tokens] z, as a place among its document's slots
    document_counts: np.ndarray  # [slots] n_dk
    word_counts: np.ndarray  # [cells] n_wk
    topic_counts: np.ndarray  # [topics] n_k


class Priors(NamedTuple):
    """In the counts' units."""

    alpha: np.ndarray  # [topics]
    eta: np.ndarray  # by a word's row; or one number, which is quicker
    eta_sum: float


@kernel
def add_counts(grid: Grid, state: State) -> None:
    """Add every token, in the slot that it has, to the counts."""
    for starts in grid.token_starts:
        for document in range(len(starts) - 1):
            for token in range(starts[document], starts[document + 1]):
                slot, weight = grid.slot_starts[document] + state.slots[token], grid.weights[token]
                topic = grid.slot_topics[slot]
                state.document_counts[slot] += weight
                state.word_counts[grid.rows[token] + topic] += weight
                state.topic_counts[topic] += weight


@kernel
def random_slots(grid: Grid, seed: int) -> np.ndarray:
    """A start that spreads each document's tokens evenly over its allowed topics."""
    slots = np.empty(len(grid.rows), np.uint16)
    key = mix(seed, 0)
    for starts in grid.token_starts:
        for document in range(len(starts) - 1):
            for token in range(starts[document], starts[document + 1]):
                slots[token] = mix(key, token) % np.uint64(grid.n_allowed[document])
    return slots
