"""Group documents by subject: k-means on their principal directions, then a mixture of unigrams.

Every function takes documents x words with TF-IDF weights. Callers keep BLAS to one thread, so that its
rounding does not depend on the cores.
"""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from scipy import sparse

from lablda_core.compiled import kernel
from lablda_core.text.bags import with_values

DIRECTIONS = 16
_POWER_STEPS, _KMEANS_STEPS, _KMEANS_STARTS, _ATTEMPTS = 5, 10, 2, 3
# Merging spare groups escapes the start that cuts one subject in two and leaves two others joined.
_SPARE_GROUPS, _MOST_TO_MERGE, _WORDS_TO_MERGE = 4, 20, 10_000
_SMOOTHING = 0.6  # the floor under all words' chances, in sum
_UNSEEN_DOCUMENTS = 5  # a small group's own words are trusted less
# Inverse temperatures, a pass each.
BRIEF, ANNEALED = np.full(3, 3.0), np.geomspace(1.5, 4, 6)
_TINY, _NEGLIGIBLE = 1e-12, 1e-3


class Grouping(NamedTuple):
    members: np.ndarray  # documents x groups, the chance of being in each
    fit: np.ndarray  # [documents] to the best group


def cluster(documents: sparse.csr_array, count: int, random: np.random.Generator) -> np.ndarray:
    """Documents x `count`: each one's chance of being in each group."""
    n_groups = count + _SPARE_GROUPS * (count < _MOST_TO_MERGE)
    points = principal_directions(documents, max(DIRECTIONS, count), random)[0]

    def attempt() -> Grouping:
        members = refine(documents, np.eye(n_groups)[k_means(points, n_groups, random)], BRIEF).members
        return refine(documents, _merged(documents, members, count), ANNEALED)

    return max((attempt() for _ in range(_ATTEMPTS)), key=lambda found: found.fit.sum()).members


def principal_directions(
    documents: sparse.csr_array, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The documents' places along them, and their squared singular values, the largest first.

    By subspace iteration (Halko, Martinsson and Tropp 2011). Words that most documents hold count for less.
    """
    n_documents, n_words = documents.shape
    holders = np.bincount(documents.indices, minlength=n_words).clip(min=1)
    rarity = np.sqrt(np.log((n_documents + 1) / holders), dtype=np.float32)
    scaled = with_values(documents, documents.data * rarity[documents.indices])
    # A row keeps its length, so a document that a label has little of has little say.
    scaled.data *= np.repeat(lengths(documents) * _inverse(lengths(scaled)), np.diff(scaled.indptr))
    basis = random.standard_normal((n_documents, count + 4), np.float32)
    for _ in range(_POWER_STEPS):
        basis = np.linalg.qr(scaled @ (scaled.T @ basis))[0]
    by_word = scaled.T @ basis
    squares, rotation = np.linalg.eigh(by_word.T @ by_word)
    squares, rotation = squares[::-1][:count].clip(min=0), rotation[:, ::-1][:, :count]
    return basis @ rotation * np.sqrt(squares), squares


def k_means(points: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Each point's group, by the cosine. The best of a few starts of k-means++."""
    points = unit_rows(points)

    def attempt() -> np.ndarray:
        centres, distances = [], np.ones(len(points))
        for _ in range(count):
            centres.append(points[(distances / random.exponential(size=len(points))).argmax()])
            distances = np.minimum(distances, (1 - points @ centres[-1]) * points.any(axis=1))
        cosines = points @ np.transpose(centres)
        for _ in range(_KMEANS_STEPS):
            cosines = points @ unit_rows(np.eye(count, dtype=np.float32)[cosines.argmax(axis=1)].T @ points).T
        return cosines

    attempts = (attempt() for _ in range(_KMEANS_STARTS))
    return max(attempts, key=lambda cosines: cosines.max(axis=1).sum()).argmax(axis=1)


def lengths(rows: sparse.csr_array) -> np.ndarray:
    return np.sqrt(with_values(rows, rows.data**2).sum(axis=1))


def unit_rows(points: np.ndarray) -> np.ndarray:
    return points * _inverse(np.linalg.norm(points, axis=1))[:, None]


def refine(
    documents: sparse.csr_array, members: np.ndarray, schedule: np.ndarray, outside: np.ndarray | None = None
) -> Grouping:
    """Let each document choose among the groups again, with its own words left out of them.

    This is CVB0 (Asuncion et al. 2009) with one choice a document. With its words left in, a document
    would stay wherever its rare words put it. `outside` is how well each one fits if it joins no group.
    """
    members = np.array(members, np.float32, order="C")
    counts = np.ascontiguousarray(documents.T @ members, np.float32)
    outside = np.full(len(members), -np.inf) if outside is None else outside.astype(np.float64)
    arrays = documents.indptr, documents.indices, documents.data
    unseen = float(_UNSEEN_DOCUMENTS * documents.data.sum() / len(members) + _TINY)
    return Grouping(members, _refine(*arrays, members, counts, unseen, outside, schedule))


def log_lifts(counts: sparse.csr_array, sizes: np.ndarray, documents: np.ndarray) -> sparse.csr_array:
    """Words x topics. A document times this is its fit to topics that stay fixed, as `refine` measures it."""
    scales = counts.shape[0] / _SMOOTHING * documents / (documents + _UNSEEN_DOCUMENTS) * _inverse(sizes)
    return with_values(counts, np.log1p(counts.data * scales[counts.indices], dtype=np.float32))


@kernel
def _refine(
    starts: np.ndarray,
    words: np.ndarray,
    weights: np.ndarray,
    members: np.ndarray,
    counts: np.ndarray,
    unseen: float,
    outside: np.ndarray,
    schedule: np.ndarray,
) -> np.ndarray:
    """The fit to group k is Σ_w x_w · ln(1 + p_kw / floor), so every word's chance has the same floor."""
    n_words, n_groups = counts.shape
    sizes, best_fit = counts.sum(axis=0).astype(np.float64), np.zeros(len(members))
    for inverse_temperature in schedule:
        for document, own in enumerate(members):
            entries = range(starts[document], starts[document + 1])
            length, fit = weights[starts[document] : starts[document + 1]].sum(), np.zeros(n_groups)
            sizes -= length * own
            scales = (n_words / _SMOOTHING / (np.maximum(sizes, 0) + unseen)).astype(np.float32)
            for entry in entries:
                word, weight = words[entry], weights[entry]
                for group in range(n_groups):
                    counts[word, group] = count = counts[word, group] - weight * own[group]
                    if count > _NEGLIGIBLE:
                        fit[group] += weight * np.log(np.float32(1) + count * scales[group])
            best_fit[document] = best = max(fit.max(), outside[document])
            odds = np.exp(inverse_temperature * (fit - best))
            own[:] = odds / (odds.sum() + np.exp(inverse_temperature * (outside[document] - best)))
            sizes += length * own
            for entry in entries:
                for group in range(n_groups):
                    counts[words[entry], group] += weights[entry] * own[group]
    return best_fit


def _merged(documents: sparse.csr_array, members: np.ndarray, count: int) -> np.ndarray:
    """Join the two groups that lose the least likelihood by it, until `count` are left."""
    counts = documents.T @ members
    counts = counts[np.argsort(-counts.sum(axis=1), kind="stable")[:_WORDS_TO_MERGE]].T
    eta = _SMOOTHING * counts.sum() / count / max(counts.shape[1], 1) + _TINY

    def likelihoods(groups: np.ndarray) -> np.ndarray:
        smoothed = groups + eta
        return (groups * np.log(smoothed / smoothed.sum(axis=1, keepdims=True))).sum(axis=1)

    while len(counts) > count:
        first, second = np.transpose(list(combinations(range(len(counts)), 2)))
        apart = likelihoods(counts)
        pair = (apart[first] + apart[second] - likelihoods(counts[first] + counts[second])).argmin()
        joining = np.eye(len(counts), dtype=np.float32)
        joining[first[pair], second[pair]] = 1
        joining = np.delete(joining, second[pair], axis=0)
        counts, members = joining @ counts, members @ joining.T
    return members


def matched_likeness(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
    """From two tables of groups x words: the cosine of each of our groups with its match among theirs.

    It is taken over what sets a group apart from the others, since what they share would always recur.
    """
    from scipy.optimize import linear_sum_assignment

    def differences(counts: np.ndarray) -> np.ndarray:
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / max(counts.sum(), _TINY)
        return unit_rows(counts - expected)

    cosines = np.einsum("iw,jw->ij", differences(ours), differences(theirs))
    return cosines[linear_sum_assignment(cosines, maximize=True)]


def _inverse(values: np.ndarray) -> np.ndarray:
    return 1 / values.clip(min=_TINY)
