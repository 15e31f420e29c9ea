"""Learn from unlabelled documents by adopting those that the model is sure of (Yarowsky 1995)."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from lablda_core.scoring.batch import Batch, map_slices
from lablda_core.scoring.ensemble import Ensemble
from lablda_core.scoring.examples import Examples
from lablda_core.text.bags import word_frequencies

_LEAST_SCORE = 0.5


def with_adopted(
    examples: Examples, unlabelled: Examples, teacher: Ensemble, threads: int | None
) -> Examples:
    """`examples`, and after them the unlabelled documents that are familiar and sure, with their tags.

    A label adopts no more than its share, the surest first, so that strangers cannot swamp a rare one.
    """

    def tags(_: slice, batch: Batch) -> sparse.csr_array:
        decisions = teacher.decide(batch, teacher.name_for(batch))
        return sparse.csr_array(decisions.scores * decisions.chosen)

    n_labels = examples.targets.shape[1]
    scores = sparse.vstack(map_slices(tags, unlabelled.documents, n_labels, threads), format="csr")
    best, labels = scores.max(axis=1).toarray(), scores.argmax(axis=1)
    if teacher.confidence is None:
        best *= _has_usual_words(unlabelled.documents, examples.counts)
    order = np.lexsort((-best, labels))
    ranks = np.arange(len(order)) - np.searchsorted(labels[order], labels[order])
    quotas = examples.targets.sum(axis=0) * len(unlabelled) / len(examples)
    rows = np.sort(order[(ranks < quotas[labels[order]]) & (best[order] >= _LEAST_SCORE)])
    return examples.followed_by(replace(unlabelled, targets=scores.astype(bool)).take(rows))


def _has_usual_words(documents: Batch, labelled: sparse.csr_array) -> np.ndarray:
    """Whether training has met as much of each as of most labelled documents, were they new."""
    holders = word_frequencies(labelled.indices, labelled.data, labelled.shape[1])[1]

    def known_shares(counts: sparse.csr_array, least: int) -> np.ndarray:
        return counts @ (holders >= least) / counts.sum(axis=1).clip(min=1)

    return known_shares(documents.counts, 1) >= np.quantile(known_shares(labelled, 2), 0.25)


def does_no_harm(precisions: np.ndarray | None, without: np.ndarray | None) -> bool:
    """Whether held-out documents' average precisions gain a standard error, or could not be measured."""
    if precisions is None or without is None:
        return True
    gains = precisions - without
    return bool(gains.mean() - gains.std() / np.sqrt(len(gains)) >= 0)
