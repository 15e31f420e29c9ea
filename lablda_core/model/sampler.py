"""The collapsed Gibbs sampler, for Labeled LDA (Ramage et al. 2009) and PLDA (Ramage et al. 2011) alike.

A draw must wait for the one before it in its document, which leaves a processor mostly idle. So several
documents are open at once and take turns. Each sees the others' changes to n_k only when they close, as
threads do; a corpus too small for threads is sampled one document at a time, exactly.

Indices are unsigned, which spares numba its check for negative ones.
"""

from typing import Any

import numpy as np
from numba import njit
from numpy import uint64

from lablda_core.compiled import inline, kernel
from lablda_core.model.arrays import MAX_RUNS, RUNS, Grid, Priors, State
from lablda_core.model.draws import draw, mix, uniform
from lablda_core.model.lanes import (
    LANES,
    aligned,
    cumulative_sum,
    floats,
    gather,
    last_lane,
    load,
    maximum,
    one_hot,
    prefetch,
    splice,
    store,
)

_OPEN_AT_ONCE = 8
_LOOK_AHEAD = uint64(2)  # turns
_ZERO, _STEP = uint64(0), uint64(LANES)

# An open document: its tokens that are left, its slots, and where its vectors start in the scratch array.
_VISIT = np.dtype(
    [(name, uint64) for name in ("token", "stop", "base", "allowed", "width", "scratch")] + RUNS.descr[:2]
)


@kernel
def sample_block(
    grid: Grid, state: State, priors: Priors, group: int, first: int, last: int, seed: int, sweep: int
) -> None:
    """Redraw the topic of each token of one word group in documents `first` to `last`."""
    # The same code, compiled twice: for compact documents its loops over vectors fold away.
    _sample(grid, state, priors, group, first, last, mix(seed, sweep), True)
    _sample(grid, state, priors, group, first, last, mix(seed, sweep), False)


@njit(inline="always")
def _sample(
    grid: Grid, state: State, priors: Priors, group: int, first: int, last: int, key: Any, compact: bool
) -> None:
    """With the token's own weight removed, over the document's allowed topics only:

    P(z = k) ∝ (n_wk + eta_w) / (n_k + Σ eta) · (n_dk + alpha_k)
    """
    rows, weights, token_starts, slot_topics, slot_starts, n_allowed, runs = grid
    slots, document_counts, word_counts, topic_counts = state
    alphas, etas, eta_sum = priors
    totals, last_token = (topic_counts + eta_sum).astype(np.float32), uint64(len(rows) - 1)
    eta_step = uint64(len(etas) > 1)

    # Each open document has four stretches of the scratch array, with a number for each of its slots.
    room = _STEP if compact else uint64(len(topic_counts) // LANES + 1) * _STEP
    visits: Any = np.zeros(_OPEN_AT_ONCE if len(token_starts) > 1 else 1, _VISIT)
    scratch = aligned(4 * int(room) * len(visits))
    n_dk, alpha, elsewhere, running = scratch.view(np.int32), room, room + room, room + room + room
    for place, visit in enumerate(visits):
        visit.scratch = uint64(4 * place) * room

    document, n_open = first, 0
    while document < last or n_open:
        while document < last and n_open < len(visits):
            if n_allowed[document] > 1 and runs[document].compact == compact:  # one topic leaves no choice
                visit = visits[n_open]
                visit.token, visit.stop = token_starts[group, document], token_starts[group, document + 1]
                visit.base, visit.allowed = slot_starts[document], n_allowed[document]
                visit.width = slot_starts[document + 1] - slot_starts[document]
                for run in range(MAX_RUNS):
                    visit.shifts[run], visit.cuts[run] = runs[document].shifts[run], runs[document].cuts[run]
                for lane in range(_ZERO, _STEP if compact else visit.width, _STEP):
                    slot, at = visit.base + lane, visit.scratch + lane
                    counts = load(document_counts, slot)
                    store(n_dk, at, counts)
                    unpadded = splice(gather(alphas, 0, slot_topics, slot), floats(0), visit.allowed - lane)
                    store(scratch, at + alpha, unpadded)  # so padding has no chance
                    others = gather(totals, 0, slot_topics, slot) - floats(counts)  # n_k + Σ eta - n_dk
                    store(scratch, at + elsewhere, maximum(others, floats(eta_sum)))
                n_open += 1
            document += 1

        turns = visits[0].stop - visits[0].token
        for place in range(n_open):
            turns = min(turns, visits[place].stop - visits[place].token)
        for turn in range(turns):
            for place in range(uint64(n_open)):  # weigh each document's next token
                visit = visits[place]
                token = visit.token + turn
                row, weight, old = rows[token], weights[token], slots[token]
                eta, mass = floats(etas[uint64(row) * eta_step]), floats(0)
                for lane in range(_ZERO, _STEP if compact else visit.width, _STEP):
                    at, own = visit.scratch + lane, one_hot(old - lane, weight)
                    counts = load(n_dk, at) - own
                    store(n_dk, at, counts)
                    n_wk = (
                        _by_runs(word_counts, row, visit)
                        if compact
                        else gather(word_counts, row, slot_topics, visit.base + lane)
                    )
                    in_word, in_document = floats(n_wk - own), floats(counts)
                    chance = (in_word + eta) * (in_document + load(scratch, at + alpha))
                    sums = cumulative_sum(chance / (in_document + load(scratch, at + elsewhere)))
                    sums = sums if compact else mass + sums
                    store(scratch, at + running, sums)
                    mass = last_lane(sums)

            for place in range(uint64(n_open)):  # and draw its topic
                visit = visits[place]
                token, base, width = visit.token + turn, visit.base, _STEP if compact else visit.width
                ahead = rows[min(token + _LOOK_AHEAD, last_token)]
                if compact:
                    _fetch_runs(word_counts, ahead, visit)
                else:
                    for slot in range(min(visit.allowed, _STEP)):
                        prefetch(word_counts, ahead + slot_topics[base + slot])
                row, weight, old = rows[token], weights[token], slots[token]
                new = draw(scratch, visit.scratch + running, width, visit.allowed, uniform(key, token))
                for lane in range(_ZERO, width, _STEP):
                    store(
                        n_dk,
                        visit.scratch + lane,
                        load(n_dk, visit.scratch + lane) + one_hot(new - lane, weight),
                    )
                word_counts[uint64(row + slot_topics[base + old])] -= weight
                word_counts[uint64(row + slot_topics[base + new])] += weight
                slots[token] = new

        for place in range(n_open - 1, -1, -1):
            visit = visits[place]
            visit.token += turns
            if visit.token == visit.stop:
                for slot in range(visit.allowed):
                    topic, count = uint64(slot_topics[visit.base + slot]), n_dk[visit.scratch + slot]
                    topic_counts[topic] += count - document_counts[visit.base + slot]
                    totals[topic], document_counts[visit.base + slot] = topic_counts[topic] + eta_sum, count
                n_open, freed = n_open - 1, visit.scratch
                visits[place] = visits[n_open]
                visits[n_open].scratch = freed


@inline
def _by_runs(word_counts: np.ndarray, row: int, visit: Any) -> Any:
    """A word's counts in a compact document's slots: one read a run, not one a slot."""
    counts = load(word_counts, row + visit.shifts[0])
    for run in range(1, MAX_RUNS):
        counts = splice(counts, load(word_counts, row + visit.shifts[run]), visit.cuts[run])
    return counts


@inline
def _fetch_runs(word_counts: np.ndarray, row: int, visit: Any) -> None:
    for run in range(MAX_RUNS):
        prefetch(word_counts, row + visit.shifts[run])
        prefetch(word_counts, row + visit.shifts[run] + LANES - 1)
