"""Sweeps over the grid, on one machine's threads."""

from collections.abc import Callable
from functools import partial

import numpy as np

from lablda_core.compiled import in_threads
from lablda_core.model.arrays import Grid, Priors, State, add_counts
from lablda_core.model.layout import Layout, document_groups
from lablda_core.model.sampler import sample_block

# Runs the numbered sweeps on a corpus and state, with priors and a seed, and gives the state after them.
Sweeper = Callable[[Grid, State, Priors, int, range], State]


def count_state(layout: Layout, slots: np.ndarray) -> State:
    """The counts that follow from each token's slot."""
    state = State(
        slots,
        document_counts=np.zeros(len(layout.grid.slot_topics), np.int32),
        word_counts=np.zeros(layout.table.n_cells, np.int32),
        topic_counts=np.zeros(layout.table.n_topics, np.int64),
    )
    add_counts(layout.grid, state)
    return state


def sweep_locally(
    grid: Grid, state: State, priors: Priors, seed: int, sweeps: range, threads: int | None = None
) -> State:
    """Change `state` in place. Only the topics' totals are stale between threads, for one diagonal."""
    n_groups = len(grid.token_starts)
    bounds = document_groups(grid, n_groups)

    def sample(sweep: int, diagonal: int, group: int) -> np.ndarray:
        own = state._replace(topic_counts=state.topic_counts.copy())
        word_group = (group + diagonal) % n_groups
        sample_block(grid, own, priors, word_group, bounds[group], bounds[group + 1], seed, sweep)
        return own.topic_counts - state.topic_counts

    for sweep in sweeps:
        for diagonal in range(n_groups):
            state.topic_counts[:] += sum(
                in_threads(partial(sample, sweep, diagonal), range(n_groups), threads)
            )
    return state
