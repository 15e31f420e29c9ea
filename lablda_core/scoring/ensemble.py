"""A model's scorers and their calibrations, in numbers alone: a batch in, label scores out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeVar

import numpy as np

from lablda_core.archive import Members, sparse_from_members, sparse_to_members
from lablda_core.compiled import in_threads
from lablda_core.model.topics import Topics
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.calibration import Calibration, choose
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.linear import LinearSVM
from lablda_core.scoring.scorer import BlendedScorer, Features, LabelStatistics, Scorer
from lablda_core.scoring.topic_scorer import TopicScorer
from lablda_core.settings import ModelSettings

T = TypeVar("T")

TOPICS, BLEND = "topics", "blend"
# What the blend adds to the topic model, by the names that model files and metrics give them.
BLENDED: dict[str, type[BlendedScorer]] = {"linear": LinearSVM}

_BATCH_CELLS = 1 << 17  # documents x topics at a time: small enough to stay in the processor's cache


def scorer_types(settings: ModelSettings) -> dict[str, type[Scorer]]:
    return {TOPICS: TopicScorer, **(BLENDED if settings.scorer == BLEND else {})}


def fit_blended(examples: Examples, settings: ModelSettings, threads: int | None) -> dict[str, Scorer]:
    """The scorers that `settings` asks for beside the topic model."""
    wanted = [name for name in scorer_types(settings) if name != TOPICS]
    return {name: BLENDED[name].fit(examples, settings.seed, threads) for name in wanted}


def default_calibrations(settings: ModelSettings) -> dict[str, Calibration]:
    """For each scorer alone, and for their blend, when there is no validation data."""
    types = scorer_types(settings)
    defaults = {
        name: Calibration({each.rankings[0]: each.default_weights[0]}) for name, each in types.items()
    }
    blend = Calibration({each.rankings[0]: each.default_weights[1] for each in types.values()})
    return defaults | {BLEND: blend} if len(types) > 1 else defaults


def map_slices(job: Callable[[slice, Batch], T], batch: Batch, n_topics: int, threads: int | None) -> list[T]:
    """`job` on each run of documents and its place in `batch`, in order."""
    size = int(np.clip(_BATCH_CELLS // n_topics, 8, 512))

    def run(start: int) -> T:
        rows = slice(start, start + size)
        return job(rows, batch[rows])

    # The first slice builds the cached tables that the threads then share.
    return [run(0), *in_threads(run, range(size, len(batch), size), threads)]


@dataclass(frozen=True)
class Ensemble:
    topic_scorer: TopicScorer
    blended: dict[str, Scorer]
    labels: LabelStatistics
    calibrations: dict[str, Calibration]  # named as by `default_calibrations`
    single_label: bool

    @property
    def scorers(self) -> dict[str, Scorer]:
        return {TOPICS: self.topic_scorer, **self.blended}

    def scores(self, batch: Batch, names: list[str]) -> dict[str, np.ndarray]:
        """Documents x labels, by each of the named calibrations; 0 for a document with no known words."""
        features: Features = {}
        for scorer in self.scorers.values():
            features |= scorer.features(batch, self.labels, self._main_only)
        scores = {name: self.calibrations[name].scores(features) for name in names}
        for values in scores.values():
            values[~batch.has_words] = 0
        return scores

    def choose(self, scores: np.ndarray, name: str) -> np.ndarray:
        """Documents x labels, true for each label given."""
        return choose(scores, np.inf if self.single_label else self.calibrations[name].threshold)

    @cached_property
    def _main_only(self) -> bool:
        main = {scorer.rankings[0] for scorer in self.scorers.values()}
        return all(calibration.weights.keys() <= main for calibration in self.calibrations.values())

    def to_members(self) -> Members:
        return {
            "settings": self.topic_scorer.settings.model_dump(),
            "single_label": self.single_label,
            "calibrations/": {f"{name}/": each.to_members() for name, each in self.calibrations.items()},
            "topics/": self.topic_scorer.to_members(),
            "together/": sparse_to_members(self.labels.cooccurrence),
            **{f"{name}/": scorer.to_members() for name, scorer in self.blended.items()},
        }

    @classmethod
    def from_members(cls, members: Members) -> Self:
        stored = {name.removesuffix("/"): value for name, value in members.items()}
        return cls(
            TopicScorer(Topics.from_members(stored[TOPICS]), ModelSettings(**stored["settings"])),
            {name: each.from_members(stored[name]) for name, each in BLENDED.items() if name in stored},
            LabelStatistics(sparse_from_members(stored["together"])),
            {name[:-1]: Calibration.from_members(each) for name, each in stored["calibrations"].items()},
            stored["single_label"],
        )
