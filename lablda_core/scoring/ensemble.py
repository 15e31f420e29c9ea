"""A model's scorers and their calibrations, in numbers alone: a batch in, decisions out."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from lablda_core.archive import Members, sparse_from_members, sparse_to_members
from lablda_core.encoder.encoding import Encoder
from lablda_core.model.topics import Topics
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.blend import BLENDED, ENCODER, TOPICS
from lablda_core.scoring.calibration import Calibration, choose
from lablda_core.scoring.confidence import Confidence
from lablda_core.scoring.decisions import NO_KNOWN_WORDS, UNFAMILIAR, Decisions
from lablda_core.scoring.described import DescribedLabels
from lablda_core.scoring.familiarity import Signs, word_commonness
from lablda_core.scoring.kernel_ridge import KernelRidge
from lablda_core.scoring.scorer import Features, LabelStatistics, ReadsText, Scorer, joined
from lablda_core.scoring.topic_scorer import TopicScorer
from lablda_core.settings import ModelSettings


@dataclass(frozen=True)
class Ensemble:
    topic_scorer: TopicScorer
    blended: dict[str, Scorer]
    labels: LabelStatistics
    calibrations: dict[str, Calibration]  # named as by `default_calibrations`
    single_label: bool
    expects_wordless: bool = False  # texts of this corpus may well have no word of the vocabulary
    described: DescribedLabels | None = None
    confidence: Confidence | None = None  # None without validation, and before model format 3

    @property
    def scorers(self) -> dict[str, Scorer]:
        return {TOPICS: self.topic_scorer, **self.blended}

    @cached_property
    def text_readers(self) -> list[ReadsText]:
        return [scorer for scorer in self.blended.values() if isinstance(scorer, ReadsText)]

    @property
    def encoder(self) -> Encoder | None:
        scorer = self.blended.get(ENCODER)
        return scorer.encoder if isinstance(scorer, KernelRidge) else None

    def with_encoder_at(self, name: str) -> Self:
        if not isinstance(scorer := self.blended.get(ENCODER), KernelRidge):
            return self
        moved = replace(scorer, encoder=replace(scorer.encoder, name=name))
        return replace(self, blended=self.blended | {ENCODER: moved})

    def name_for(self, batch: Batch) -> str:
        """The model's own calibration; or the topic model's, for bare counts where that needs text."""
        return TOPICS if self.text_readers and not batch.read_texts else self.topic_scorer.settings.scorer

    def features(self, batch: Batch, topics_only: bool = False) -> dict[str, Features]:
        """By scorer."""
        scorers = {TOPICS: self.topic_scorer} if topics_only else self.scorers
        return {name: each.features(batch, self.labels, self._main_only) for name, each in scorers.items()}

    def decide(self, batch: Batch, name: str, features: Features | None = None) -> Decisions:
        """By the named calibration. The model's own also judges whether each document is familiar."""
        features = features or joined(self.features(batch, topics_only=name == TOPICS))
        calibration, is_own = self.calibrations[name], name == self.topic_scorer.settings.scorer
        described = self.described if is_own else None
        left_out = described.labels if described else self._undocumented if self.described else None
        logits = calibration.logits(features, left_out)
        scores, is_familiar = calibration.scores(logits), np.ones(len(batch), bool)
        if is_own and self.confidence:
            signs = Signs.of(batch, self._word_commonness, logits)
            scores, is_familiar = self.confidence.apply(scores, signs, features)
        if described:
            scores = described.added_to(scores, features, self.single_label)
            is_familiar |= described.claims(scores)
        is_known = batch.has_words if name == TOPICS else self._recognised(batch)
        scores[~is_known] = 0
        chosen = choose(scores, np.inf if self.single_label else calibration.threshold)
        decisions = Decisions.of(scores, chosen).keeping(is_known[:, None], NO_KNOWN_WORDS)
        return decisions.keeping(is_familiar[:, None], UNFAMILIAR)

    def _recognised(self, batch: Batch) -> np.ndarray:
        known = batch.has_words
        if self.expects_wordless and len(others := np.flatnonzero(~known)):
            for scorer in self.text_readers:
                known[others] |= scorer.recognises(batch[others]) & batch[others].has_text
        return known

    @cached_property
    def _word_commonness(self) -> np.ndarray:
        assert self.confidence
        return word_commonness(self.topic_scorer.topics.weights, self.confidence.familiarity.documents)

    @cached_property
    def _undocumented(self) -> np.ndarray:
        return np.flatnonzero(self.labels.documents == 0)

    @cached_property
    def _main_only(self) -> bool:
        main = {scorer.rankings[0] for scorer in self.scorers.values()}
        return not self.described and all(each.weights.keys() <= main for each in self.calibrations.values())

    def to_members(self) -> Members:
        return {
            "settings": self.topic_scorer.settings.model_dump(),
            "single_label": self.single_label,
            "expects_wordless": self.expects_wordless,
            "calibrations/": {f"{name}/": each.to_members() for name, each in self.calibrations.items()},
            "topics/": self.topic_scorer.to_members(),
            "together/": sparse_to_members(self.labels.cooccurrence),
            **{f"{name}/": scorer.to_members() for name, scorer in self.blended.items()},
            **({"described/": self.described.to_members()} if self.described else {}),
            **({"confidence/": self.confidence.to_members()} if self.confidence else {}),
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
            stored.get("expects_wordless", False),
            DescribedLabels.from_members(stored["described"]) if "described" in stored else None,
            Confidence.from_members(stored["confidence"]) if "confidence" in stored else None,
        )
