"""Train topics: sweep in rounds, and between rounds learn alpha, trace the likelihood and checkpoint."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from scipy import sparse

from lablda_core.model.allowed import is_labeled_lda
from lablda_core.model.arrays import random_slots
from lablda_core.model.checkpoint import Checkpoint, Position
from lablda_core.model.layout import MAX_COUNT, Layout
from lablda_core.model.likelihood import learn_alpha, log_likelihood, per_word
from lablda_core.model.priors import DEFAULT_SMOOTHING, alpha_for, eta_for
from lablda_core.model.sweeps import Sweeper, count_state, sweep_locally
from lablda_core.model.topics import Topics
from lablda_core.model.weights import DEFAULT_WEIGHT, TermWeights
from lablda_core.progress import Progress, silent
from lablda_core.settings import ModelSettings

ROUND = 10
_GUIDED_SWEEPS = 3
_GUIDE_WEIGHT = 2  # times the corpus's, to outweigh the random start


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


def train_topics(
    bags: sparse.csr_array,
    targets: sparse.csr_array,
    topic_labels: np.ndarray,
    settings: ModelSettings,
    runtime: Runtime = Runtime(),
    start: WarmStart | None = None,
    smoothing: float = DEFAULT_SMOOTHING,
) -> Topics:
    """Fit to documents x words, given documents x labels. A document with no label may use every topic."""
    weights = TermWeights.fit(bags, settings.term_weight or DEFAULT_WEIGHT)
    if is_labeled_lda(topic_labels) and (np.diff(targets.indptr) == 1).all():
        return _count(weights, bags, targets, settings, smoothing)
    layout = Layout.build(bags, targets, topic_labels, weights)
    weight = layout.grid.weights.sum(dtype=np.float64) * layout.unit
    alpha = alpha_for(settings, topic_labels, weight / bags.shape[0], not np.diff(targets.indptr).all())
    eta = eta_for(settings, len(topic_labels), bags.shape[1], weight, smoothing)
    sweep = runtime.sweeper or partial(sweep_locally, threads=runtime.threads)
    n_sweeps = settings.n_sweeps

    checkpoint = Checkpoint(runtime.checkpoint)
    if start and settings.learn_alpha:
        alpha = start.alpha
    position = checkpoint.load() or Position(random_slots(layout.grid, settings.seed), alpha, [])
    state = count_state(layout, position.slots)
    done = position.trace[-1][0] if position.trace else 0

    if start and not done:
        # The earlier counts steer the first sweeps, and are then dropped: all that stays is from this corpus.
        done = min(_GUIDED_SWEEPS, n_sweeps)
        guide = start.counts * (_GUIDE_WEIGHT * weight / layout.unit / max(start.counts.sum(), 1e-9))
        guide.data = guide.data.clip(max=MAX_COUNT)
        state.word_counts[:] += layout.table.cells_from(guide)
        state.topic_counts[:] += guide.sum(axis=0).astype(np.int64)
        state = sweep(layout.grid, state, layout.priors(alpha, eta), settings.seed, range(done))
        state = count_state(layout, state.slots)
    if not position.trace:
        position.trace.append((done, log_likelihood(layout, state, alpha, eta)))

    while done < n_sweeps:
        runtime.progress("Training", done, n_sweeps)
        sweeps = range(done, min(n_sweeps, done - done % ROUND + ROUND))
        state = sweep(layout.grid, state, layout.priors(position.alpha, eta), settings.seed, sweeps)
        done, position.slots = sweeps.stop, state.slots
        if settings.learn_alpha and done >= settings.burn_in:
            position.alpha = learn_alpha(layout, state, position.alpha)
        position.trace.append((done, log_likelihood(layout, state, position.alpha, eta)))
        checkpoint.save_if_due(position)
    runtime.progress("Training", n_sweeps, n_sweeps)

    counts = layout.table.matrix_from(state.word_counts, layout.unit)
    return Topics(counts, topic_labels, position.alpha, eta, weights, position.trace)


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
    alpha = alpha_for(settings, topic_labels, weight / bags.shape[0])
    eta = eta_for(settings, n_topics, n_words, weight, smoothing)
    return Topics(counts, topic_labels, alpha, eta, weights, [(0, per_word(counts, eta))])
