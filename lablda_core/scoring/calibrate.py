"""Learn a calibration from held-out documents."""

from dataclasses import dataclass, replace

import numpy as np

from lablda_core.compiled import in_threads
from lablda_core.evaluation.ranking import average_precisions, true_ranks
from lablda_core.scoring.calibration import Calibration, choose, sigmoid, softmax
from lablda_core.scoring.regression import fit_choice, fit_logistic
from lablda_core.scoring.scorer import Features

_HARD_NEGATIVES = 10
# The prior holds a weight as firmly as this many documents would, and that of a near-constant feature too.
_PRIOR_STRENGTH, _LEAST_VARIANCE = 5.0, 0.2
_COMMON_LABELS = 64
_CORRECTION_PENALTY, _PENALTY_FOR_ONE_LABEL = 3.0, 15.0
_CORRECTION_STEPS, _CROSS_FITS = 15, 4
_THRESHOLDS = np.linspace(0.05, 0.9, 35)


@dataclass(frozen=True)
class HeldOut:
    """Documents x labels."""

    truth: np.ndarray
    counted: np.ndarray  # false for a label that was in play only because this document has it

    @property
    def unjudged(self) -> np.ndarray:
        """The labels that count for no document."""
        return np.flatnonzero(~self.counted.any(axis=0))

    def precisions(self, scores: np.ndarray) -> np.ndarray:
        """The average precision of each document that has a true label."""
        ranks, offsets = true_ranks(self.truth, np.where(self.counted, scores, -np.inf))
        return average_precisions(ranks, offsets)[np.diff(offsets) > 0]


def weigh_features(
    features: Features, rankings: set[str], held: HeldOut, prior: Calibration, single_label: bool
) -> Calibration:
    """Fit on the true labels, the wrong ones that `rankings` put first, and a sample of the rest.

    The weights are drawn towards the `prior`'s, so that a few documents cannot move them far.
    """
    is_hard, n_labels = held.truth.copy(), held.truth.shape[1]
    hard = min(_HARD_NEGATIVES, n_labels)
    for name in features.keys() & rankings:
        np.put_along_axis(is_hard, np.argpartition(-features[name], hard - 1, axis=1)[:, :hard], True, axis=1)
    chance = hard / n_labels
    is_used = (is_hard | (np.random.default_rng(0).random(is_hard.shape, np.float32) < chance)) & held.counted
    if single_label:
        is_used &= held.truth.any(axis=1, keepdims=True)
    used = np.flatnonzero(is_used)

    table = np.stack([values.take(used) for values in features.values()]).astype(np.float64)
    centre = table.mean(axis=1)
    table -= centre[:, None]
    start = np.array([prior.weights.get(name, 0.0) for name in features])
    truth, counts = held.truth.take(used), np.where(is_hard.take(used), 1, 1 / chance)
    penalty = _PRIOR_STRENGTH * table.var(axis=1).clip(min=_LEAST_VARIANCE)
    if single_label:
        groups = np.flatnonzero(np.diff(used // n_labels, prepend=-1))
        weights, bias = fit_choice(table, truth, counts, groups, start, penalty)
    else:
        weights, bias = fit_logistic(table, truth, counts, start, penalty)
    named = dict(zip(features, weights.tolist(), strict=True))
    return Calibration(named, float(bias - weights @ centre), is_choice=single_label)


def finish(weighed: Calibration, features: Features, held: HeldOut, single_label: bool) -> Calibration:
    """Add each label's corrections, and then the inverse temperature or the threshold."""
    fitted = replace(
        weighed, common_labels=np.argsort(-held.truth.sum(axis=0), kind="stable")[:_COMMON_LABELS]
    )
    shared = fitted.shared_logits(features, held.unjudged)
    fitted = replace(fitted, corrections=_corrections(fitted, shared, held))
    logits = fitted.logits(features, held.unjudged)
    if single_label:
        candidates = np.geomspace(0.25, 2, 19, dtype=np.float32)
        best = max(candidates, key=lambda scale: np.log(softmax(logits * scale)[held.truth]).sum())
        return replace(fitted, inverse_temperature=float(best))
    threshold = best_threshold(sigmoid(logits) * held.counted, held.truth)
    return replace(fitted, inverse_temperature=None, threshold=threshold)


def best_threshold(scores: np.ndarray, truth: np.ndarray) -> float:
    """By micro F1."""
    possible = choose(scores, _THRESHOLDS[0])
    chances, right = np.where(choose(scores, np.inf), 1, scores)[possible], truth[possible]
    half_f1 = [right[chances >= at].sum() / (truth.sum() + (chances >= at).sum()) for at in _THRESHOLDS]
    return float(_THRESHOLDS[np.argmax(half_f1)])


def logits_as_if_new(
    calibration: Calibration, features: Features, held: HeldOut, threads: int | None
) -> np.ndarray:
    """The held-out documents' logits, each under corrections that were fitted on other documents."""
    if calibration.is_choice:  # Its corrections are held too firmly to learn a document by heart.
        return calibration.logits(features, held.unjudged)
    shared = calibration.shared_logits(features, held.unjudged)
    logits, parts = shared.copy(), np.arange(len(shared)) % _CROSS_FITS

    def correct(part: int) -> None:
        own, others = parts == part, parts != part
        fitted = _corrections(calibration, shared[others], HeldOut(held.truth[others], held.counted[others]))
        logits[own] += calibration.correction_inputs(shared[own]) @ fitted

    in_threads(correct, range(_CROSS_FITS), threads)
    return logits


def _corrections(calibration: Calibration, shared: np.ndarray, held: HeldOut) -> np.ndarray:
    """A ridge logistic regression for every label at once, on top of the shared logits.

    A row of `inputs` has few entries, so its sum bounds the curvature well enough to step without a Hessian.
    """
    inputs = calibration.correction_inputs(shared)
    corrections = np.zeros((inputs.shape[1], shared.shape[1]), np.float32)
    penalty = _PENALTY_FOR_ONE_LABEL if calibration.is_choice else _CORRECTION_PENALTY
    spread = inputs.T * inputs.sum(axis=1)
    for _ in range(_CORRECTION_STEPS):
        chances = calibration.chances(shared + inputs @ corrections) * held.counted
        gradient = inputs.T @ (held.truth - chances) - penalty * corrections
        corrections += (gradient / (spread @ (chances * (1 - chances)) + penalty)).clip(-1, 1)
    return corrections
