"""Train topics: sweep in rounds, and between rounds learn alpha, trace the likelihood and checkpoint."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from lablda_core.model.allowed import is_labeled_lda
from lablda_core.model.arrays import State, random_slots
from lablda_core.model.checkpoint import Checkpoint, Position
from lablda_core.model.layout import MAX_COUNT, Layout
from lablda_core.model.likelihood import learn_alpha, log_likelihood, per_word
from lablda_core.model.priors import DEFAULT_SMOOTHING, alpha_for, eta_for
from lablda_core.model.seeding import seed_topics
from lablda_core.model.sweeps import Sweeper, count_state, sweep_locally
from lablda_core.model.topics import Topics
from lablda_core.model.weights import DEFAULT_WEIGHT, TermWeights
from lablda_core.progress import Progress, silent
from lablda_core.settings import ModelSettings

ROUND = 10
_GUIDED_SWEEPS, _TRIAL_SWEEPS = 3, 20
_GUIDE_WEIGHT = 2  # times the corpus's, to outweigh the random start
_SEED_WEIGHT = 0.5


@dataclass(frozen=True)
class Runtime:
    """How training is carried out."""

    threads: int | None = None
    progress: Progress = silent
    checkpoint: Path | None = None
    sweeper: Sweeper | None = None  # in place of this machine's threads


@dataclass(frozen=True)
class WarmStart:
    """An earlier model, renumbered to the new words and topics."""

    counts: sparse.csr_array
    alpha: np.ndarray


@dataclass(frozen=True)
class _Guide:
    """Counts that the sampler sees beside the corpus's own: a prior on each topic's words."""

    cells: np.ndarray
    totals: np.ndarray

    @classmethod
    def of(cls, counts: sparse.csr_array, weight: float, layout: Layout) -> Self:
        counts = counts * (weight / layout.unit / max(counts.sum(), 1e-9))
        counts.data = counts.data.clip(max=MAX_COUNT)
        return cls(layout.table.cells_from(counts), counts.sum(axis=0).astype(np.int64))

    def add_to(self, state: State, sign: int = 1) -> State:
        state.word_counts[:] += sign * self.cells
        state.topic_counts[:] += sign * self.totals
        return state


def train_topics(
    bags: sparse.csr_array,
    targets: sparse.csr_array,
    topic_labels: np.ndarray,
    settings: ModelSettings,
    runtime: Runtime = Runtime(),
    start: WarmStart | None = None,
    smoothing: float = DEFAULT_SMOOTHING,
) -> Topics:
    """Fit to documents x words, given documents x labels."""
    weights = TermWeights.fit(bags, settings.term_weight or DEFAULT_WEIGHT)
    single_label = bool((np.diff(targets.indptr) == 1).all())
    if is_labeled_lda(topic_labels) and single_label:
        return _count(weights, bags, targets, settings, smoothing)
    layout = Layout.build(bags, targets, topic_labels, weights)
    weight = layout.grid.weights.sum(dtype=np.float64) * layout.unit
    alpha = alpha_for(settings, topic_labels, weight / bags.shape[0], single_label)
    eta = eta_for(settings, len(topic_labels), bags.shape[1], weight, smoothing)
    sweeper = runtime.sweeper or partial(sweep_locally, threads=runtime.threads)
    n_sweeps, seeds = settings.n_sweeps, None
    if not settings.eta and not is_labeled_lda(topic_labels):
        earlier = start and start.counts
        found = seed_topics(bags, targets, topic_labels, weights, settings.seed, runtime.threads, earlier)
        seeds = _Guide.of(found, _SEED_WEIGHT * weight, layout)

    def sweep(state: State, alpha: np.ndarray, sweeps: range, guide: _Guide | None) -> State:
        if guide:
            guide.add_to(state)
        state = sweeper(layout.grid, state, layout.priors(alpha, eta), settings.seed, sweeps)
        return guide.add_to(state, -1) if guide else state

    checkpoint = Checkpoint(runtime.checkpoint)
    if start and settings.learn_alpha:
        alpha = start.alpha
    position = checkpoint.load() or Position(random_slots(layout.grid, settings.seed), alpha, [])
    state = count_state(layout, position.slots)
    done = position.trace[-1][0] if position.trace else 0

    if start and not done:
        # The earlier counts steer the first sweeps, and are then dropped: all that stays is from this corpus.
        done = min(_GUIDED_SWEEPS, n_sweeps)
        state = sweep(state, alpha, range(done), _Guide.of(start.counts, _GUIDE_WEIGHT * weight, layout))
    if not position.trace:
        position.trace.append((done, log_likelihood(layout, state, alpha, eta)))

    while done < n_sweeps:
        runtime.progress("Training", done, n_sweeps)
        sweeps = range(done, min(n_sweeps, done - done % ROUND + ROUND))
        state = sweep(state, position.alpha, sweeps, seeds)
        done, position.slots = sweeps.stop, state.slots
        if settings.learn_alpha and done >= settings.burn_in:
            position.alpha = learn_alpha(layout, state, position.alpha)
        position.trace.append((done, log_likelihood(layout, state, position.alpha, eta)))
        checkpoint.save_if_due(position)
    runtime.progress("Training", n_sweeps, n_sweeps)

    counts = layout.table.matrix_from(state.word_counts, layout.unit)
    return Topics(counts, topic_labels, position.alpha, eta, weights, position.trace)


def train_briefly(
    bags: sparse.csr_array,
    targets: sparse.csr_array,
    topic_labels: np.ndarray,
    settings: ModelSettings,
    threads: int | None,
    smoothing: float = DEFAULT_SMOOTHING,
) -> Topics:
    """A model to try something on."""
    brief = settings.model_copy(update={"n_sweeps": min(settings.n_sweeps, _TRIAL_SWEEPS)})
    return train_topics(bags, targets, topic_labels, brief, Runtime(threads), smoothing=smoothing)


def _count(
    weights: TermWeights,
    bags: sparse.csr_array,
    targets: sparse.csr_array,
    settings: ModelSettings,
    smoothing: float,
) -> Topics:
    """One allowed topic in every document leaves nothing to sample."""
    counts = (targets.T.tocsr() @ weights.apply(bags)).T.tocsr()
    weight, (n_words, n_topics) = counts.data.sum(dtype=np.float64), counts.shape
    topic_labels = np.arange(n_topics, dtype=np.int32)
    alpha = alpha_for(settings, topic_labels, weight / bags.shape[0], single_label=True)
    eta = eta_for(settings, n_topics, n_words, weight, smoothing)
    return Topics(counts, topic_labels, alpha, eta, weights, [(0, per_word(counts, eta))])
