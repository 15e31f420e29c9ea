"""Learn topics that no label covers: the model's own stay fixed, and new ones compete with them."""

import numpy as np
from scipy import sparse

from lablda_core.analysis.sample import Sample
from lablda_core.model.clustering import (
    BRIEF,
    k_means,
    lengths,
    log_lifts,
    principal_directions,
    refine,
    unit_rows,
)
from lablda_core.scoring.calibration import softmax
from lablda_core.tagger import Tagger

_FEWEST_DOCUMENTS = 6
# Subjects start from this share of the documents, those that fit worst, and from any scored as strangers are.
_ODD_SHARE, _STRANGER = 0.25, 0.2
_PASSES = np.full(5, 2.0)  # inverse temperatures
# What a known label has in hand: for each unit of its score's log-odds, while subjects form, and afterwards.
_TRUST, _HEAD_START, _FINAL_HEAD_START = 0.2, 0.3, 0.6
_SAME_SUBJECT = 0.4  # a cosine
# Of `_evidence`. They were fitted to labels hidden from training, on the reference corpora's training sides.
_LARGE_SHARE, _EXCESS_WEIGHT, _MOST_EXCESS, _CONFIDENCE_WEIGHT, _ENOUGH_EVIDENCE = 0.02, 0.5, 2, 5.5, -10.2
_ENOUGH_WHEN_GROWN = _ENOUGH_EVIDENCE - 1.2  # A whole subject is less closely knit than its core.
_WORDS, _MANY_LABELS = 10, 16


def usual_score_of(tagger: Tagger) -> float:
    held_out = tagger.held_out_tags
    return float(held_out.scores[held_out.is_best].mean()) if held_out and held_out.is_best.any() else 1.0


def learn_subjects(sample: Sample, usual_score: float, random: np.random.Generator) -> np.ndarray:
    """Documents x subjects. Many start, and those that show too little evidence are dropped.

    They are checked again as they grow. Where labels were learned from few documents, any large topic
    fits better than theirs, and would swallow everything.
    """

    def contest(members: np.ndarray, passes: np.ndarray, head_start: float, enough: float) -> np.ndarray:
        if not members.size:
            return members
        members = refine(sample.tfidf, members, passes, _outside(sample, head_start)).members
        return members[:, [_evidence(sample, own > 0.5, usual_score) > enough for own in members.T]]

    members = contest(_start(sample, usual_score, random), _PASSES, _HEAD_START, _ENOUGH_EVIDENCE)
    for _ in range(2):
        members = contest(_joined(sample.tfidf, members), _PASSES[:3], _FINAL_HEAD_START, _ENOUGH_WHEN_GROWN)
    return members


def _start(sample: Sample, usual_score: float, random: np.random.Generator) -> np.ndarray:
    """Groups of the documents that the known topics fit worst, against how the whole sample fits them."""
    tfidf, rows = sample.tfidf, np.flatnonzero(sample.lengths)
    if len(rows) < _FEWEST_DOCUMENTS:
        return np.zeros((tfidf.shape[0], 0))
    everything = sparse.csr_array(tfidf.sum(axis=0)[:, None])
    overall = tfidf @ log_lifts(everything, everything.sum(axis=0), np.array([len(rows)])).toarray()[:, 0]
    misfit = (overall - sample.known_fit)[rows] / sample.lengths[rows]
    oddness = _standardised(misfit) - _standardised(sample.log_odds[rows]) / 2
    is_stranger = sample.best_scores[rows] < _STRANGER * usual_score
    rows = rows[(oddness >= np.quantile(oddness, 1 - _ODD_SHARE)) | is_stranger]

    odd = tfidf[rows]
    odd = odd[:, np.bincount(odd.indices, minlength=odd.shape[1]) > 1]
    count = int(np.sqrt(min(len(rows), _ODD_SHARE * tfidf.shape[0])))
    members = np.zeros((tfidf.shape[0], count * bool(odd.nnz)), np.float32)
    if members.size:
        odd = (odd / lengths(odd).clip(min=1e-6)[:, None]).tocsr()
        groups = k_means(principal_directions(odd, count, random)[0], count, random)
        members[rows] = refine(odd, np.eye(count)[groups], BRIEF).members
    return members


def _evidence(sample: Sample, is_member: np.ndarray, usual_score: float) -> float:
    """A subject is large and closely knit, its words are commoner than the labels lead one to expect, and
    the model is less sure of its documents than it usually is.
    """
    if (size := is_member.sum()) < _FEWEST_DOCUMENTS:
        return -np.inf
    own = sample.tfidf[is_member]
    cohesion = (np.square(own.T @ (1 / lengths(own).clip(min=1e-6))).sum() - size) / (size * (size - 1))
    # A few broad labels each hold many threads, so a subject must then be larger.
    share = (size - _FEWEST_DOCUMENTS / 2) / len(is_member) * min(sample.scores.shape[1] / _MANY_LABELS, 1)
    counts = own.sum(axis=0)
    top = np.argsort(-counts, kind="stable")[:_WORDS]
    excess = np.average(sample.excess[top], weights=counts[top] ** 2 / (sample.totals[top] + 1e-9) + 1e-9)
    return float(
        np.log(min(share, _LARGE_SHARE) * max(cohesion, 1e-9))
        + _EXCESS_WEIGHT * min(excess, _MOST_EXCESS)
        - _CONFIDENCE_WEIGHT * sample.best_scores[is_member].mean() / usual_score
    )


def _joined(tfidf: sparse.csr_array, members: np.ndarray) -> np.ndarray:
    counts = (tfidf.T @ members).T
    while True:
        profiles = unit_rows(counts)
        cosines = np.triu(profiles @ profiles.T, 1)
        if cosines.max(initial=0) < _SAME_SUBJECT:
            return members
        first, second = np.unravel_index(cosines.argmax(), cosines.shape)
        counts[first] += counts[second]
        members[:, first] += members[:, second]
        counts, members = np.delete(counts, second, axis=0), np.delete(members, second, axis=1)


def _outside(sample: Sample, head_start: float) -> np.ndarray:
    return np.where(sample.lengths > 0, sample.known_fit + _TRUST * sample.log_odds + head_start, 1e9)


def assign_subjects(sample: Sample, learned_from: Sample, members: np.ndarray) -> np.ndarray:
    """Documents x subjects, for other documents than those that the subjects were learned from."""
    counts = learned_from.tfidf.T @ members
    lifts = log_lifts(sparse.csr_array(counts), counts.sum(axis=0), members.sum(axis=0))
    fits = np.column_stack([(sample.tfidf @ lifts).toarray(), _outside(sample, _FINAL_HEAD_START)])
    return softmax(_PASSES[-1] * fits)[:, :-1]


def _standardised(values: np.ndarray) -> np.ndarray:
    return (values - values.mean()) / (values.std() + 1e-9)
