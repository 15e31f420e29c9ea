"""From features to scores that read as probabilities, and from scores to a set of labels."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from lablda_core.archive import Members
from lablda_core.model.word_rows import WordRows, multiply_dense, word_rows
from lablda_core.scoring.scorer import Features

LEFT_OUT = -1e4  # the logit of a label that takes no part
_UNLIKELY = 0.01  # a label this improbable does not correct the others
_STORED_NAMES = {"cooccurrence": "company", "log_cooccurrence": "log_company"}  # of features, in model files


@dataclass(frozen=True, eq=False)
class Calibration:
    """Two logistic steps. One weighs named features, alike for all labels. In the next, each label corrects
    its own odds by how likely the commonest labels are, which is how labels come to depend on each other.
    """

    weights: dict[str, float]
    bias: float = 0.0
    common_labels: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))
    # [1 + common labels, labels]
    corrections: np.ndarray = field(default_factory=lambda: np.empty((0, 0), np.float32))
    inverse_temperature: float | None = 1.0  # of a softmax over the labels; None for a sigmoid on each
    threshold: float = 0.25  # a document gets its best label, and any other that scores this much
    is_choice: bool = False  # the first step gives a softmax over the labels, and not a sigmoid on each

    @property
    def is_fitted(self) -> bool:
        """Whether there was validation data to learn it from."""
        return self.corrections.size > 0

    def shared_logits(self, features: Features, left_out: np.ndarray | None = None) -> np.ndarray:
        terms = (np.float32(weight) * features[name] for name, weight in self.weights.items())
        logits = np.asarray(sum(terms, np.float32(self.bias)))
        if left_out is not None:
            logits[:, left_out] = LEFT_OUT
        return logits

    def chances(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits) if self.is_choice else sigmoid(logits)

    def correction_inputs(self, shared_logits: np.ndarray) -> np.ndarray:
        """A 1, and then each common label's probability."""
        if self.is_choice:
            chances = softmax(shared_logits)[:, self.common_labels]
        else:
            chances = sigmoid(shared_logits[:, self.common_labels])
        return np.hstack([np.ones((len(chances), 1), np.float32), chances * (chances > _UNLIKELY)])

    def logits(self, features: Features, left_out: np.ndarray | None = None) -> np.ndarray:
        logits = self.shared_logits(features, left_out)
        if not self.is_fitted:
            return logits
        return logits + multiply_dense(self.correction_inputs(logits), self._rows)

    def scores(self, logits: np.ndarray) -> np.ndarray:
        """Documents x labels, between 0 and 1."""
        scale = self.inverse_temperature
        return softmax(logits * np.float32(scale)) if scale else sigmoid(logits)

    @cached_property
    def _rows(self) -> WordRows:
        return word_rows(sparse.csr_array(self.corrections))

    def to_members(self) -> Members:
        about = {
            # Pairs, since their order decides how the sum is rounded.
            "weights": [(_STORED_NAMES.get(name, name), weight) for name, weight in self.weights.items()],
            "bias": self.bias,
            "sharpness": self.inverse_temperature,
            "threshold": self.threshold,
            "is_choice": self.is_choice,
        }
        return {"about": about, "leaders": self.common_labels, "corrections": self.corrections}

    @classmethod
    def from_members(cls, members: Members) -> Self:
        about, names = members["about"], {stored: name for name, stored in _STORED_NAMES.items()}
        weights = {names.get(stored, stored): weight for stored, weight in about["weights"]}
        corrections = members["leaders"], members["corrections"]
        steps = about["sharpness"], about["threshold"], about.get("is_choice", False)
        return cls(weights, about["bias"], *corrections, *steps)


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
