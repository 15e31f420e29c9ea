"""From a calibration's scores to the chance that a tag is right."""

from dataclasses import asdict, dataclass
from typing import Self

import numpy as np

from lablda_core.archive import Members
from lablda_core.scoring.calibration import sigmoid
from lablda_core.scoring.familiarity import Familiarity, Signs
from lablda_core.scoring.precision import HeldOutTags
from lablda_core.scoring.regression import fit_without_bias
from lablda_core.scoring.scorer import Features

_STEEPNESS, _LEAST_KEPT = 4.0, 1e-3  # of the discount for being unfamiliar
_CANDIDATE = np.float32(0.05)  # lower scores are many, and nobody acts on them
_UNCHANGED, _FLATTEST = (1.0, 1.0, 0.0), 0.025
_CURVE_PENALTY, _FEATURE_PENALTY, _PINNED = 10.0, 25.0, 1e9
_LEAST_SPREAD = 0.05


@dataclass(frozen=True)
class Refinement:
    """A second logistic model, fitted on likely labels alone. The first spends itself on the unlikely many.

    It bends the scores (beta calibration: Kull, Silva Filho and Flach 2017), and weighs the features again.
    """

    curve: list[float]  # a, b and c
    weights: list[tuple[str, float]]  # pairs, since their order decides how the sum is rounded
    bias: float

    @classmethod
    def learn(cls, scores: np.ndarray, margins: np.ndarray, features: Features, truth: np.ndarray) -> Self:
        scores = _discounted(scores, margins)
        likely, say = _candidates(scores)
        table = np.reshape([values[likely] for values in features.values()], (len(features), len(say)))
        centre = table.sum(axis=1) / max(len(say), 1)
        table = table - centre[:, None]
        spread = np.sqrt(np.square(table).sum(axis=1) / max(len(say), 1)).clip(min=_LEAST_SPREAD)
        ones = np.ones(len(say))
        table = np.vstack([*_logarithms(scores[likely]), ones, table * say])
        prior = np.append(_UNCHANGED, np.zeros(len(features)))
        penalty = np.append(np.full(3, _CURVE_PENALTY), _FEATURE_PENALTY * spread**2)
        # The curve must rise. A slope that comes out too flat is pinned, and the rest is fitted again.
        while (fitted := fit_without_bias(table, truth[likely], ones, prior, penalty))[:2].min() < _FLATTEST:
            slope = fitted[:2].argmin()
            prior[slope], penalty[slope] = 2 * _FLATTEST, _PINNED
        weights = list(zip(features, fitted[3:].tolist(), strict=True))
        return cls(fitted[:3].tolist(), weights, -float(fitted[3:] @ centre))

    def chances(self, scores: np.ndarray, margins: np.ndarray, features: Features) -> np.ndarray:
        """Documents x labels. `margins` say how familiar each document is."""
        scores = _discounted(scores, margins)
        (low, high), (a, b, c) = _logarithms(scores), self.curve
        logits = a * low + b * high + c
        if self.weights:
            likely, say = _candidates(scores)
            terms = (w * np.broadcast_to(features[name], scores.shape)[likely] for name, w in self.weights)
            logits[likely] += say * sum(terms, self.bias)
        return sigmoid(logits)


@dataclass(frozen=True)
class Confidence:
    """What validation has taught about when to trust the model."""

    familiarity: Familiarity
    refinement: Refinement
    held_out: HeldOutTags

    def apply(self, scores: np.ndarray, signs: Signs, features: Features) -> tuple[np.ndarray, np.ndarray]:
        """The chances, and which documents are familiar."""
        margins = self.familiarity.margins(signs)
        return self.refinement.chances(scores, margins, features) * self.familiarity.ceilings(
            signs
        ), margins >= 0

    def to_members(self) -> Members:
        figures = {"familiarity": asdict(self.familiarity), "refinement": asdict(self.refinement)}
        return figures | {"held_out/": self.held_out._asdict()}

    @classmethod
    def from_members(cls, members: Members) -> Self:
        return cls(
            Familiarity(**members["familiarity"]),
            Refinement(**members["refinement"]),
            HeldOutTags(**members["held_out/"]),
        )


def _discounted(scores: np.ndarray, margins: np.ndarray) -> np.ndarray:
    """Halved at the edge of what is familiar, and all but unchanged well inside it."""
    return scores * sigmoid(_STEEPNESS * margins).clip(min=_LEAST_KEPT).astype(np.float32)[:, None]


def _candidates(scores: np.ndarray) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """Their places, and how much say the features have there. It fades, so that scores make no jump."""
    likely = np.divmod(np.flatnonzero(scores > _CANDIDATE), scores.shape[1])
    return likely, np.sqrt(scores[likely] - _CANDIDATE)


def _logarithms(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return np.log(scores + np.float32(1e-37)), -np.log(1 - scores + np.float32(1e-7))
