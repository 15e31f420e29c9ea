"""How many topics each label's documents bear out."""

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from lablda_core.compiled import in_threads
from lablda_core.model.clustering import (
    DIRECTIONS,
    cluster,
    matched_likeness,
    principal_directions,
)
from lablda_core.model.portions import portions
from lablda_core.model.weights import TermWeights

_MOST_TOPICS, _FEWEST_DOCUMENTS = 8, 15  # of a label, and of a topic
# A direction's excess over the noise, as a multiple of: the noise, the strongest, the mean's, the next one's.
_OVER_NOISE, _OF_STRONGEST, _OF_MEAN, _GAP = 0.4, 0.4, 0.13, 1.7
_RECURS, _SAMPLED = 0.6, 0.8  # a mean cosine, between two samples that each have this share of the documents


def count_topics(
    bags: sparse.csr_array, targets: sparse.csr_array, has_background: bool, seed: int, threads: int | None
) -> list[int]:
    found = portions(bags, targets, TermWeights.fit(bags, "tfidf"), has_background, seed)

    def of_label(label: int) -> int:
        return _count(found[label].shared()[1], np.random.default_rng([seed, label]))

    with threadpool_limits(1):
        return in_threads(of_label, range(targets.shape[1]), threads)


def _count(documents: sparse.csr_array, random: np.random.Generator) -> int:
    """k topics spread the documents along k directions. Without a gap after those, groups must recur."""
    most = min(_MOST_TOPICS, documents.shape[0] // _FEWEST_DOCUMENTS)
    if most < 2 or not documents.nnz:
        return 1
    squares = principal_directions(documents, DIRECTIONS, random)[1]
    excess = squares - (noise := squares[-1])
    strong = int((excess > max(_OVER_NOISE * noise, _OF_STRONGEST * excess[1])).sum())
    if 2 < strong <= most and excess[strong - 1] > _GAP * excess[strong]:
        return strong
    if excess[1] < _OF_MEAN * excess[0] and strong > 2:  # from words that other labels have left behind
        return 1
    return next((count for count in range(min(strong, most), 1, -1) if _recurs(documents, count, random)), 1)


def _recurs(documents: sparse.csr_array, count: int, random: np.random.Generator) -> bool:
    samples = [
        documents[random.permutation(documents.shape[0]) < _SAMPLED * documents.shape[0]] for _ in range(2)
    ]
    ours, theirs = ((each.T @ cluster(each, count, random)).T for each in samples)
    return bool(matched_likeness(ours, theirs).mean() >= _RECURS)
