"""Labels that have a name or a description, and few training documents or none."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from lablda_core.archive import Members
from lablda_core.scoring.calibration import Calibration, sigmoid
from lablda_core.scoring.scorer import Features


@dataclass(frozen=True)
class DescribedLabels:
    """They have a calibration of their own, since on the others' scale one example never beats hundreds."""

    labels: np.ndarray
    calibration: Calibration

    def added_to(self, scores: np.ndarray, features: Features, single_label: bool) -> np.ndarray:
        """`scores` are documents x all labels, with these left out. They are changed in place."""
        own = sigmoid(self.calibration.shared_logits(features)[:, self.labels])
        if single_label:
            none = np.prod(1 - own, axis=1, keepdims=True)
            scores *= none
            own *= (1 - none) / (own.sum(axis=1, keepdims=True) + np.float32(1e-30))
        scores[:, self.labels] = own
        return scores

    def claims(self, scores: np.ndarray) -> np.ndarray:
        """Which documents probably have one of these labels, and so may well be unlike the training ones."""
        return scores[:, self.labels].max(axis=1) >= 0.5

    def to_members(self) -> Members:
        return {"labels": self.labels, "calibration/": self.calibration.to_members()}

    @classmethod
    def from_members(cls, members: Members) -> Self:
        return cls(members["labels"], Calibration.from_members(members["calibration/"]))
