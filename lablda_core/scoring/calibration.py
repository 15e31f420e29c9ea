"""From features to scores that read as probabilities, and from scores to a set of labels."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from lablda_core.archive import Members
from lablda_core.model.word_rows import WordRows, multiply_dense, word_rows

Features = Mapping[str, np.ndarray]

_UNLIKELY = 0.01  # a label this improbable has no say on the others


@dataclass(frozen=True, eq=False)
class Calibration:
    """Two logistic steps. One weighs named features, alike for all labels. In the next, each label corrects
    its own odds by how likely the commonest labels are, which is how labels come to depend on each other.
    """

    weights: dict[str, float]
    bias: float = 0.0
    leaders: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))  # the commonest labels
    corrections: np.ndarray = field(
        default_factory=lambda: np.empty((0, 0), np.float32)
    )  # [1 + leaders, labels]
    sharpness: float | None = 1.0  # of a softmax over the labels; None for a sigmoid on each
    threshold: float = 0.25  # a document gets its best label, and any other that scores this much

    def shared_logits(self, features: Features) -> np.ndarray:
        terms = (np.float32(weight) * features[name] for name, weight in self.weights.items())
        return np.asarray(sum(terms, np.float32(self.bias)))

    def leading(self, shared_logits: np.ndarray) -> np.ndarray:
        """What corrections are made from: a 1, and then each leader's probability."""
        chances = sigmoid(shared_logits[:, self.leaders])
        return np.hstack([np.ones((len(chances), 1), np.float32), chances * (chances > _UNLIKELY)])

    def logits(self, features: Features) -> np.ndarray:
        logits = self.shared_logits(features)
        return logits + multiply_dense(self.leading(logits), self._rows) if self.corrections.size else logits

    def scores(self, features: Features) -> np.ndarray:
        """Documents x labels, between 0 and 1."""
        logits = self.logits(features)
        return softmax(logits * np.float32(self.sharpness)) if self.sharpness else sigmoid(logits)

    @cached_property
    def _rows(self) -> WordRows:
        return word_rows(sparse.csr_array(self.corrections))

    def to_members(self) -> Members:
        # Weights are pairs, since their order decides how the sum is rounded.
        plain = {"weights": list(self.weights.items()), "bias": self.bias, "sharpness": self.sharpness}
        return {
            "about": plain | {"threshold": self.threshold},
            "leaders": self.leaders,
            "corrections": self.corrections,
        }

    @classmethod
    def from_members(cls, members: Members) -> Self:
        about = members["about"] | {"weights": dict(members["about"]["weights"])}
        return cls(**about, leaders=members["leaders"], corrections=members["corrections"])


# What each scorer uses when there is no validation data.
UNFITTED = {
    "topics": Calibration({"log_share": 1.0}),
    "linear": Calibration({"margin": 4.0}),
    "blend": Calibration({"log_share": 0.5, "margin": 3.0}),
}


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-logits.clip(min=-80)))


def softmax(logits: np.ndarray) -> np.ndarray:
    odds = np.exp((logits - logits.max(axis=1, keepdims=True)).clip(min=-80))
    return odds / odds.sum(axis=1, keepdims=True)


def choose(scores: np.ndarray, threshold: float) -> np.ndarray:
    """Documents x labels, true for each label given. A document whose scores are all 0 gets none."""
    chosen = scores >= threshold
    documents, best = np.arange(len(scores)), scores.argmax(axis=1)
    chosen[documents, best] = scores[documents, best] > 0
    return chosen
