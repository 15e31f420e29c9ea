"""How well each topic recurs when training starts from other seeds (after Greene et al. 2014)."""

from itertools import pairwise

import numpy as np
from scipy import sparse

from lablda_core.model.allowed import ownership
from lablda_core.model.clustering import matched_likeness
from lablda_core.model.topics import Topics
from lablda_core.model.training import train_briefly
from lablda_core.settings import ModelSettings
from lablda_core.tables import evenly

_REPEATS, _MOST_DOCUMENTS = 2, 50_000


def stability(
    topics: Topics,
    bags: sparse.csr_array,
    targets: sparse.csr_array,
    settings: ModelSettings,
    threads: int | None,
) -> np.ndarray:
    """From 0 to 1 for each topic: its likeness to its match in each repeat, on average."""
    rows, likeness = evenly(np.arange(bags.shape[0]), _MOST_DOCUMENTS), []
    for repeat in range(1, _REPEATS + 1):
        other = settings.model_copy(
            update={"seed": settings.seed + repeat, "term_weight": topics.weights.scheme}
        )
        again = train_briefly(bags[rows], targets[rows], topics.topic_labels, other, threads)
        likeness.append(_matched(topics, again))
    return np.mean(likeness, axis=0).clip(0, 1)


def _matched(one: Topics, other: Topics) -> np.ndarray:
    bounds, likeness = ownership(one.topic_labels).indptr, np.ones(len(one.alpha))
    by_topic = [each.counts.T.tocsr() for each in (one, other)]
    for first, last in pairwise(bounds):
        if last - first > 1:
            both = sparse.vstack([counts[first:last] for counts in by_topic], format="csr")
            likeness[first:last] = matched_likeness(*np.split(both[:, np.unique(both.indices)].toarray(), 2))
    return likeness
