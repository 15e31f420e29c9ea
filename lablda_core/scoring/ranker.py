"""A trained model that scores and chooses labels, in numbers alone: word counts in, label scores out."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from lablda_core.archive import Members, sparse_from_members, sparse_to_members
from lablda_core.model.topics import Topics
from lablda_core.scoring.calibration import Calibration, choose
from lablda_core.scoring.evidence import Evidence, Witnesses
from lablda_core.scoring.linear import LinearSVM
from lablda_core.settings import ModelSettings


@dataclass(frozen=True)
class Ranker:
    witnesses: Witnesses
    calibrations: dict[str, Calibration]  # "topics", and for the blend "linear" and "blend" too
    single_label: bool

    @property
    def is_calibrated(self) -> bool:
        """Whether there was validation data to learn the scores from."""
        return self.calibrations["topics"].corrections.size > 0

    def scores(self, evidence: Evidence, scorer: str | None = None) -> np.ndarray:
        """Documents x labels; 0 for a document with no known words."""
        calibration = self._calibration(scorer)
        scores = calibration.scores({name: getattr(evidence, name) for name in calibration.weights})
        scores[~evidence.has_words] = 0
        return scores

    def choose(self, scores: np.ndarray, scorer: str | None = None) -> np.ndarray:
        """Documents x labels, true for each label given."""
        return choose(scores, np.inf if self.single_label else self._calibration(scorer).threshold)

    def _calibration(self, scorer: str | None) -> Calibration:
        return self.calibrations[scorer or self.witnesses.settings.scorer]

    def predict(self, bags: sparse.csr_array, threads: int | None) -> sparse.csr_array:
        """The chosen labels of any number of documents."""
        chosen = self.witnesses.in_batches(
            lambda batch: sparse.csr_array(self.choose(self.scores(batch))), bags, threads
        )
        return sparse.vstack(chosen, format="csr")

    def to_members(self) -> Members:
        witnesses = self.witnesses
        return {
            "settings": witnesses.settings.model_dump(),
            "single_label": self.single_label,
            "calibrations/": {f"{scorer}/": each.to_members() for scorer, each in self.calibrations.items()},
            "topics/": witnesses.topics.to_members(),
            "together/": sparse_to_members(witnesses.together),
            "linear/": witnesses.linear.to_members() if witnesses.linear else {},
        }

    @classmethod
    def from_members(cls, members: Members) -> Self:
        witnesses = Witnesses(
            Topics.from_members(members["topics/"]),
            sparse_from_members(members["together/"]),
            LinearSVM.from_members(members["linear/"]) if "linear/" in members else None,
            ModelSettings(**members["settings"]),
        )
        calibrations = {
            folder[:-1]: Calibration.from_members(each) for folder, each in members["calibrations/"].items()
        }
        return cls(witnesses, calibrations, members["single_label"])
