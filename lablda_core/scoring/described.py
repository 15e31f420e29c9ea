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

    def scores(self, of_others: Calibration, features: Features, single_label: bool) -> np.ndarray:
        """Documents x all labels."""
        scores = of_others.scores(features, left_out=self.labels)
        own = sigmoid(self.calibration.shared_logits(features)[:, self.labels])
        if single_label:
            none = np.prod(1 - own, axis=1, keepdims=True)
            scores *= none
            own *= (1 - none) / (own.sum(axis=1, keepdims=True) + np.float32(1e-30))
        scores[:, self.labels] = own
        return scores

    def to_members(self) -> Members:
        return {"labels": self.labels, "calibration/": self.calibration.to_members()}

    @classmethod
    def from_members(cls, members: Members) -> Self:
        return cls(members["labels"], Calibration.from_members(members["calibration/"]))
