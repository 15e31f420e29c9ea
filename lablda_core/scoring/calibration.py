"""From features to scores that read as probabilities, and from scores to a set of labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

_HARD_NEGATIVES = 20
_THRESHOLDS = np.linspace(0.05, 0.9, 35)


@dataclass(frozen=True)
class Calibration:
    """A logistic model over named features, shared by all labels."""

    weights: dict[str, float]
    bias: float = 0.0
    sum_to_one: bool = True  # softmax over the labels, in place of a sigmoid for each
    threshold: float = 0.25  # a document gets its best label, and any other that scores this much

    def logits(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        terms = (np.float32(weight) * features[name] for name, weight in self.weights.items())
        return np.asarray(sum(terms, np.float32(self.bias)))

    def scores(self, features: Mapping[str, np.ndarray]) -> np.ndarray:
        """Documents x labels, between 0 and 1."""
        logits = self.logits(features)
        return softmax(logits) if self.sum_to_one else 1 / (1 + np.exp(-logits.clip(min=-80)))

    @classmethod
    def fit(cls, features: Mapping[str, np.ndarray], truth: np.ndarray, single_label: bool) -> Self:
        """Learn from held-out documents. `truth`, and each feature, is documents x labels."""
        fitted = cls(*_regress(features, truth), sum_to_one=single_label)
        if single_label:
            sharpness = _sharpness(fitted.logits(features), truth)
            return cls({name: weight * sharpness for name, weight in fitted.weights.items()})
        scores = fitted.scores(features)
        micro_f1 = [
            (truth & chosen).sum() / (truth.sum() + chosen.sum())
            for chosen in (choose(scores, threshold) for threshold in _THRESHOLDS)
        ]
        return replace(fitted, threshold=float(_THRESHOLDS[np.argmax(micro_f1)]))


# What each scorer uses when there is no validation data.
UNFITTED = {
    "topics": Calibration({"log_share": 1.0}),
    "linear": Calibration({"margin": 4.0}),
    "blend": Calibration({"log_share": 0.5, "margin": 3.0}),
}


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp((logits - logits.max(axis=1, keepdims=True)).clip(min=-80))
    return odds / odds.sum(axis=1, keepdims=True)


def choose(scores: np.ndarray, threshold: float) -> np.ndarray:
    """Documents x labels, true for each label given. A document whose scores are all 0 gets none."""
    chosen = scores >= threshold
    documents, best = np.arange(len(scores)), scores.argmax(axis=1)
    chosen[documents, best] = scores[documents, best] > 0
    return chosen


def _regress(features: Mapping[str, np.ndarray], truth: np.ndarray) -> tuple[dict[str, float], float]:
    """Fit on the true labels, the likeliest wrong ones, and a weighted sample of the other wrong ones."""
    from sklearn.linear_model import LogisticRegression
    from threadpoolctl import threadpool_limits

    leading, hard = next(iter(features.values())), min(_HARD_NEGATIVES, truth.shape[1])
    certain = truth.copy()
    np.put_along_axis(certain, np.argpartition(-leading, hard - 1, axis=1)[:, :hard], True, axis=1)
    chance = hard / truth.shape[1]
    used = certain | (np.random.default_rng(0).random(truth.shape, np.float32) < chance)

    table = np.column_stack([values[used] for values in features.values()]).astype(np.float64)
    centre, spread = table.mean(axis=0), table.std(axis=0)
    spread[spread < 1e-6] = np.inf  # a constant gets no weight
    with threadpool_limits(1):  # so that rounding does not depend on the cores
        model = LogisticRegression(solver="newton-cholesky")
        model.fit((table - centre) / spread, truth[used], np.where(certain[used], 1, 1 / chance))
    weights = model.coef_[0] / spread
    return dict(zip(features, weights.tolist(), strict=True)), float(model.intercept_[0] - weights @ centre)


def _sharpness(logits: np.ndarray, truth: np.ndarray) -> float:
    """The inverse temperature under which the true labels are likeliest."""
    candidates = np.geomspace(0.25, 2, 19, dtype=np.float32)
    return float(max(candidates, key=lambda sharpness: np.log(softmax(logits * sharpness)[truth]).sum()))
