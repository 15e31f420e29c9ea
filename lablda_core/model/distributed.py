"""Sweeps on Dask workers: approximate distributed LDA (Newman, Asuncion, Smyth and Welling 2009).

Each worker keeps a run of documents and samples them against its own copy of the word counts. The changes
are added up between sweeps. Tasks alter none of their inputs, so Dask may move or repeat any of them.
"""

from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from distributed import Client, Future, KilledWorker
from distributed.comm import CommClosedError
from scipy import sparse

from lablda_core.errors import TransientError
from lablda_core.model.arrays import Grid, Priors, State
from lablda_core.model.layout import document_groups
from lablda_core.model.sweeps import sweep_locally
from lablda_core.text.tokens import offsets_of

_ATTEMPTS = 5
_WORKER_WAIT_SECONDS = 120


@dataclass(frozen=True)
class _Held:
    """What a worker keeps. The word and topic counts are everyone's, as they stood before `change`."""

    state: State
    change: sparse.csr_array | None = None  # one row: the word counts' cells, then the topics'


class _Share:
    """Where a run of documents lies in the whole corpus's arrays."""

    def __init__(self, grid: Grid, first: int, last: int) -> None:
        self.first, self.last = first, last
        self.tokens = [slice(starts[first], starts[last]) for starts in grid.token_starts]
        self.slots = slice(grid.slot_starts[first], grid.slot_starts[last])

    def of_tokens(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([values[run] for run in self.tokens])

    def of_grid(self, grid: Grid) -> Grid:
        starts = grid.token_starts[:, self.first : self.last + 1]
        return grid._replace(
            rows=self.of_tokens(grid.rows),
            weights=self.of_tokens(grid.weights),
            token_starts=starts - starts[:, :1] + offsets_of(starts[:, -1] - starts[:, 0])[:-1, None],
            slot_topics=grid.slot_topics[self.slots],
            slot_starts=grid.slot_starts[self.first : self.last + 1] - self.slots.start,
            runs=grid.runs[self.first : self.last],
            n_allowed=grid.n_allowed[self.first : self.last],
        )

    def of_state(self, state: State) -> State:
        return state._replace(
            slots=self.of_tokens(state.slots), document_counts=state.document_counts[self.slots]
        )

    def put_back(self, state: State, slots: np.ndarray, document_counts: np.ndarray) -> None:
        state.document_counts[self.slots] = document_counts
        for run in self.tokens:
            state.slots[run], slots = np.split(slots, [run.stop - run.start])


class ClusterSweeper:
    """A `Sweeper` for one corpus. If a worker dies, the round is run again, to the same result."""

    def __init__(self, client: Client) -> None:
        self.client = client
        self.n_shares = max(len(client.nthreads()), 1)  # fixed now: the result depends on it
        self._placed: list[tuple[str, Future]] = []
        self._left: tuple[State, list[Future], Future | None] | None = None

    def __call__(self, grid: Grid, state: State, priors: Priors, seed: int, sweeps: range) -> State:
        bounds = np.unique(document_groups(grid, self.n_shares))
        shares = [_Share(grid, first, last) for first, last in pairwise(bounds)]
        for _ in range(_ATTEMPTS):
            try:
                return self._round(grid, shares, state, priors, seed, sweeps)
            except (CancelledError, KilledWorker, CommClosedError, OSError, KeyError):
                self._placed, self._left = [], None
                self.client.wait_for_workers(1, timeout=_WORKER_WAIT_SECONDS)
        raise TransientError("The Dask workers keep dying during training; they may be short of memory.")

    def _round(
        self, grid: Grid, shares: list[_Share], state: State, priors: Priors, seed: int, sweeps: range
    ) -> State:
        if not self._placed:
            workers = np.resize(sorted(self.client.nthreads()), len(shares)).tolist()
            self._placed = [
                (worker, self._send(share.of_grid(grid), worker))
                for share, worker in zip(shares, workers, strict=True)
            ]
        workers, parts = zip(*self._placed, strict=True)
        merged: Future | None = None
        if self._left and self._left[0] is state:
            _, held, merged = self._left
        else:
            held = [
                self._send(_Held(share.of_state(state)), worker)
                for share, worker in zip(shares, workers, strict=True)
            ]
        sent_priors = [self._send(priors, worker) for worker in workers]

        for sweep in sweeps:
            held = [
                # Shares number their tokens from 0, so each needs a seed of its own.
                self._run(worker, _sweep, parts[n], held[n], merged, sent_priors[n], seed + (n << 32), sweep)
                for n, worker in enumerate(workers)
            ]
            changes = [
                self._run(worker, getattr, own, "change") for worker, own in zip(workers, held, strict=True)
            ]
            merged = self._run(workers[0], _add_up, *changes)

        results = [self._run(worker, _of_documents, own) for worker, own in zip(workers, held, strict=True)]
        totals, *results = self.client.gather([self._run(workers[0], _caught_up, held[0], merged), *results])
        state.word_counts[:], state.topic_counts[:] = totals
        for share, result in zip(shares, results, strict=True):
            share.put_back(state, *result)
        self._left = (state, held, merged)
        return state

    def _send(self, value: object, worker: str) -> Future:
        return self.client.scatter([value], workers=[worker], hash=False)[0]

    def _run(self, worker: str, function: Any, *arguments: Any) -> Any:
        return self.client.submit(
            function, *arguments, workers=[worker], allow_other_workers=True, pure=False
        )


def _caught_up(held: _Held, merged: sparse.csr_array | None) -> tuple[np.ndarray, np.ndarray]:
    """The word and topic counts with everyone's last changes."""
    word_counts, topic_counts = held.state.word_counts.copy(), held.state.topic_counts.copy()
    if merged is not None:
        cut = np.searchsorted(merged.indices, len(word_counts))
        word_counts[merged.indices[:cut]] += merged.data[:cut]
        topic_counts[merged.indices[cut:] - len(word_counts)] += merged.data[cut:]
    return word_counts, topic_counts


def _sweep(
    grid: Grid, held: _Held, merged: sparse.csr_array | None, priors: Priors, seed: int, sweep: int
) -> _Held:
    before = State(held.state.slots.copy(), held.state.document_counts.copy(), *_caught_up(held, merged))
    after = before._replace(word_counts=before.word_counts.copy(), topic_counts=before.topic_counts.copy())
    sweep_locally(grid, after, priors, seed, range(sweep, sweep + 1), threads=1)
    cells = np.flatnonzero(after.word_counts != before.word_counts)
    n_cells, n_topics = len(before.word_counts), len(before.topic_counts)
    amounts = np.concatenate(
        [after.word_counts[cells] - before.word_counts[cells], after.topic_counts - before.topic_counts]
    )
    places = np.concatenate([cells, n_cells + np.arange(n_topics)])
    return _Held(before, sparse.csr_array((amounts, places, [0, len(places)]), shape=(1, n_cells + n_topics)))


def _add_up(*changes: sparse.csr_array) -> sparse.csr_array:
    return sum(changes[1:], changes[0])


def _of_documents(held: _Held) -> tuple[np.ndarray, np.ndarray]:
    return held.state.slots, held.state.document_counts
