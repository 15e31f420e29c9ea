"""Learn a calibration from held-out documents."""

from dataclasses import dataclass, replace

import numpy as np

from lablda_core.evaluation.ranking import average_precisions, true_ranks
from lablda_core.scoring.calibration import Calibration, Features, choose, sigmoid, softmax

_HARD_NEGATIVES = 20
_LEADERS = 64
_CORRECTION_PENALTY = 3.0
_CORRECTION_STEPS = 15
_THRESHOLDS = np.linspace(0.05, 0.9, 35)


@dataclass(frozen=True)
class HeldOut:
    """Documents x labels."""

    truth: np.ndarray
    counted: np.ndarray  # false for a label that was in play only because this document has it

    def precisions(self, scores: np.ndarray) -> np.ndarray:
        """The average precision of each document that has a true label."""
        ranks, offsets = true_ranks(self.truth, np.where(self.counted, scores, -np.inf))
        return average_precisions(ranks, offsets)[np.diff(offsets) > 0]


def weigh_features(features: Features, held: HeldOut) -> Calibration:
    """The first step: fit on the true labels, the likeliest wrong ones, and a sample of the rest."""
    from sklearn.linear_model import LogisticRegression

    certain, n_labels = held.truth.copy(), held.truth.shape[1]
    hard = min(_HARD_NEGATIVES, n_labels)
    for name in features.keys() & {"log_share", "overlap", "margin"}:
        np.put_along_axis(certain, np.argpartition(-features[name], hard - 1, axis=1)[:, :hard], True, axis=1)
    chance = hard / n_labels
    used = np.flatnonzero(
        (certain | (np.random.default_rng(0).random(certain.shape, np.float32) < chance)) & held.counted
    )

    table = np.column_stack([values.take(used) for values in features.values()]).astype(np.float64)
    centre, spread = table.mean(axis=0), table.std(axis=0)
    spread[spread < 1e-6] = np.inf  # a constant gets no weight
    model = LogisticRegression(solver="newton-cholesky")
    model.fit((table - centre) / spread, held.truth.take(used), np.where(certain.take(used), 1, 1 / chance))
    weights = model.coef_[0] / spread
    return Calibration(
        dict(zip(features, weights.tolist(), strict=True)), float(model.intercept_[0] - weights @ centre)
    )


def finish(weighed: Calibration, features: Features, held: HeldOut, single_label: bool) -> Calibration:
    """Add each label's corrections, and then the sharpness or the threshold."""
    fitted = replace(weighed, leaders=np.argsort(-held.truth.sum(axis=0), kind="stable")[:_LEADERS])
    shared = fitted.shared_logits(features)
    fitted = replace(fitted, corrections=_corrections(fitted.leading(shared), shared, held))
    logits = fitted.logits(features)
    if single_label:
        candidates = np.geomspace(0.25, 2, 19, dtype=np.float32)
        best = max(candidates, key=lambda sharpness: np.log(softmax(logits * sharpness)[held.truth]).sum())
        return replace(fitted, sharpness=float(best))
    scores = sigmoid(logits) * held.counted
    possible = choose(scores, _THRESHOLDS[0])
    chances, right = np.where(choose(scores, np.inf), 1, scores)[possible], held.truth[possible]
    half_f1 = [right[chances >= at].sum() / (held.truth.sum() + (chances >= at).sum()) for at in _THRESHOLDS]
    return replace(fitted, sharpness=None, threshold=float(_THRESHOLDS[np.argmax(half_f1)]))


def _corrections(leading: np.ndarray, shared: np.ndarray, held: HeldOut) -> np.ndarray:
    """A ridge logistic regression for every label at once, on top of the shared logits.

    A row of `leading` has few entries, so its sum bounds the curvature well enough to step without a Hessian.
    """
    corrections = np.zeros((leading.shape[1], shared.shape[1]), np.float32)
    spread = leading.T * leading.sum(axis=1)
    for _ in range(_CORRECTION_STEPS):
        chances = sigmoid(shared + leading @ corrections) * held.counted
        gradient = leading.T @ (held.truth - chances) - _CORRECTION_PENALTY * corrections
        corrections += (gradient / (spread @ (chances * (1 - chances)) + _CORRECTION_PENALTY)).clip(-1, 1)
    return corrections
