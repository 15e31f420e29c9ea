"""Seeds for PLDA's topics, from how each label's documents cluster.

From a random start, a label's topics come to share out its words and not its documents, and the sampler
drifts that way even from a good start. So the seeds stay on as a prior.
"""

import numpy as np
from scipy import sparse
from threadpoolctl import threadpool_limits

from lablda_core.compiled import in_threads
from lablda_core.model.allowed import BACKGROUND, ownership
from lablda_core.model.clustering import (
    BRIEF,
    DIRECTIONS,
    cluster,
    k_means,
    lengths,
    principal_directions,
    refine,
    unit_rows,
)
from lablda_core.model.portions import Portion, portions
from lablda_core.model.weights import TermWeights

_BACKGROUND_WORDS = 100  # in each seed


def seed_topics(
    bags: sparse.csr_array,
    targets: sparse.csr_array,
    topic_labels: np.ndarray,
    weights: TermWeights,
    seed: int,
    threads: int | None,
    earlier: sparse.csr_array | None = None,
) -> sparse.csr_array:
    """Words x topics. Where an `earlier` model has a label's topics, its documents start from those."""
    found = portions(bags, targets, weights, topic_labels[-1] == BACKGROUND, seed)
    bounds, by_topic = ownership(topic_labels).indptr, None if earlier is None else earlier.T.tocsr()

    def seeds(owner: int) -> sparse.csr_array:
        portion, (first, last) = found[owner], bounds[owner : owner + 2]
        before = None if by_topic is None else by_topic[first:last]
        if before is not None and not np.diff(before.indptr).all():
            before = None
        by_owner = _of_background if topic_labels[first] == BACKGROUND else _of_label
        counts = sparse.csr_array(
            by_owner(portion, last - first, before, np.random.default_rng([seed, owner])).T
        )
        return sparse.csr_array(
            (counts.data, portion.words[counts.indices], counts.indptr), (last - first, bags.shape[1])
        )

    with threadpool_limits(1):
        return sparse.vstack(in_threads(seeds, range(len(found)), threads)).T.tocsr()


def _of_label(
    portion: Portion, count: int, before: sparse.csr_array | None, random: np.random.Generator
) -> np.ndarray:
    """The portion's words x topics, from groups of its documents."""
    words, documents = portion.shared()
    if count == 1 or documents.shape[0] <= count or not documents.nnz:
        members = np.eye(count)[np.arange(documents.shape[0]) % count]
    elif before is None:
        members = cluster(documents, count, random)
    else:
        likeness = documents @ unit_rows(np.sqrt(before[:, words].toarray())).T
        members = refine(documents, np.eye(count)[likeness.argmax(axis=1)], BRIEF).members
    return portion.weighted.T @ members


def _of_background(
    portion: Portion, count: int, before: sparse.csr_array | None, random: np.random.Generator
) -> np.ndarray:
    """The same from groups of words, since one document draws on many background topics."""
    weights, counts = portion.weighted.sum(axis=0), np.zeros((len(portion.words), count))
    common = np.argsort(-weights, kind="stable")[: _BACKGROUND_WORDS * count]
    if count == 1 or len(common) <= count:
        groups = np.arange(len(common)) % count
    elif before is None:
        by_word = portion.tfidf[:, common].T.tocsr()
        by_word.data /= np.repeat(lengths(by_word), np.diff(by_word.indptr))
        points = principal_directions(by_word, max(DIRECTIONS, count), random)[0]
        groups = k_means(points[:, 1:], count, random)
    else:
        groups = before[:, portion.words[common]].argmax(axis=0)
    counts[common, groups] = weights[common]
    return counts
