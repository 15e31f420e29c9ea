"""What every scorer provides, and what it may know about the labels."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np
from scipy import sparse

from lablda_core.archive import Members
from lablda_core.model.word_rows import WordRows, word_rows
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.examples import Examples

# By name, each documents x labels or broadcast to that.
Features = dict[str, np.ndarray]


@dataclass(frozen=True)
class LabelStatistics:
    cooccurrence: sparse.csr_array  # labels x labels: the training documents that have both

    @classmethod
    def of(cls, examples: Examples) -> Self:
        targets = examples.targets.astype(np.float32)
        return cls((targets.T @ targets).tocsr())

    @cached_property
    def documents(self) -> np.ndarray:
        return self.cooccurrence.diagonal().astype(np.int64)

    @cached_property
    def frequency(self) -> np.ndarray:
        smoothed = self.documents + 0.5
        return (smoothed / smoothed.sum()).astype(np.float32)

    @cached_property
    def rarity(self) -> np.ndarray:
        return -np.log(self.frequency)

    @cached_property
    def conditional(self) -> WordRows:
        """Labels x labels: how often a document with the first also has the second."""
        others = self.cooccurrence - sparse.diags_array(self.cooccurrence.diagonal())
        return word_rows((sparse.diags_array(1 / (self.documents + 1)) @ others).tocsr())


def joined(by_scorer: dict[str, Features]) -> Features:
    return {name: values for features in by_scorer.values() for name, values in features.items()}


def margin_features(name: str, margin: np.ndarray, labels: LabelStatistics, main_only: bool) -> Features:
    if main_only:
        return {name: margin}
    return {
        name: margin,
        f"relative_{name}": margin - margin.max(axis=1, keepdims=True),
        f"{name}_by_rarity": margin * labels.rarity,
    }


class DefaultWeights(NamedTuple):
    """Of a scorer's main feature, before any validation."""

    alone: float  # 0 for a scorer that only adds to the others
    in_blend: float


class Scorer(Protocol):
    """A model that gives features for and against each label. Calibration turns them into scores."""

    # The features that rank the labels by themselves, the main one first.
    rankings: ClassVar[tuple[str, ...]]
    default_weights: ClassVar[DefaultWeights]

    def features(self, batch: Batch, labels: LabelStatistics, main_only: bool) -> Features:
        """No feature names a label, so weights learned on a few documents serve rare and new labels too."""

    def to_members(self) -> Members: ...


class BlendedScorer(Scorer, Protocol):
    """A scorer that the blend adds to the topic model."""

    @classmethod
    def fit(cls, examples: Examples, seed: int, threads: int | None) -> Self: ...

    @classmethod
    def from_members(cls, members: Members) -> Self: ...


@runtime_checkable
class ReadsText(Protocol):
    """A scorer that reads more of a text than its word counts."""

    def recognises(self, batch: Batch) -> np.ndarray:
        """Which of these documents, none of whose words is in the vocabulary, it can still score."""
