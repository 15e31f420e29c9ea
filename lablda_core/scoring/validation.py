"""Choose term weights, smoothing, scorers, feature weights and thresholds on held-out training documents."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from lablda_core.compiled import in_threads
from lablda_core.model.priors import DEFAULT_SMOOTHING, eta_for
from lablda_core.model.topics import Topics
from lablda_core.model.training import Runtime, train_briefly
from lablda_core.model.weights import DEFAULT_WEIGHT
from lablda_core.scoring.assessment import assess
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.blend import (
    NGRAMS,
    TOPICS,
    default_calibrations,
    default_weights,
    fit_blended,
    rankings,
)
from lablda_core.scoring.calibrate import HeldOut, finish, weigh_features
from lablda_core.scoring.calibration import Calibration
from lablda_core.scoring.confidence import Confidence
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.folds import Fold, held_out, make_folds, read_folds
from lablda_core.scoring.scorer import Features, LabelStatistics, Scorer, joined
from lablda_core.scoring.topic_scorer import TopicScorer
from lablda_core.settings import ModelSettings
from lablda_core.settings.model import TermWeight

_WEIGHTS: tuple[TermWeight, ...] = (DEFAULT_WEIGHT, "one")
_SMOOTHINGS = (DEFAULT_SMOOTHING, 0.1, 1.0)
_MIN_DOCUMENTS = 30  # with fewer, what is learned is noise
_ENOUGH_TO_DROP = 500  # held-out documents; with fewer, every scorer is cheap
_WORTH_ITS_TIME = 0.004  # the gain in LRAP that n-grams must be able to bring


@dataclass(frozen=True)
class Choice:
    term_weight: TermWeight
    smoothing: float
    blended: list[str]  # the scorers beside the topic model
    calibrations: dict[str, Calibration]
    confidence: Confidence | None = None
    precisions: np.ndarray | None = None  # the held-out documents' average ones, whose mean is LRAP


@dataclass(frozen=True)
class _Trial:
    term_weight: TermWeight
    smoothing: float
    features: dict[str, Features]  # by scorer
    weighed: Calibration
    precisions: np.ndarray

    @property
    def blended(self) -> list[str]:
        return _blended(self.features)


def choose_on_validation(
    examples: Examples,
    topic_labels: np.ndarray,
    blended: list[str],
    settings: ModelSettings,
    runtime: Runtime,
    extended: Callable[[Examples], Examples] = lambda training: training,
) -> Choice:
    """The best of what `settings` leaves open; or the defaults, if validation is off or lacks data.

    `extended` may add documents to those that each fold trains on.
    """
    first = settings.term_weight or DEFAULT_WEIGHT
    defaults = Choice(first, DEFAULT_SMOOTHING, blended, default_calibrations(blended, examples.single_label))
    if not settings.validation_fraction or len(examples) < _MIN_DOCUMENTS:
        return defaults
    folds = list(make_folds(examples, settings))
    held = held_out(examples, folds)
    if not _MIN_DOCUMENTS / 2 <= held.truth.sum() < held.counted.sum():  # too few true labels, or no false
        return defaults

    folds = [replace(fold, training=extended(fold.training)) for fold in folds]
    trials = Trials(folds, held, topic_labels, settings, examples.single_label, runtime.threads)
    # In the blend, the term weight changes the tags too little to pay for another trial.
    others = [] if settings.term_weight or blended else _WEIGHTS[1:]
    with threadpool_limits(1):  # so that rounding does not depend on the cores
        runtime.progress("Validating", 0, 1 + len(others))
        best = trials.attempt(first, trials.blended_features(blended))
        for done, term_weight in enumerate(others, 1):
            runtime.progress("Validating", done, 1 + len(others))
            rival = trials.attempt(term_weight, {})
            if _is_better(rival.precisions, best.precisions):
                best = rival
        if NGRAMS in blended:
            best = trials.without_if_needless(best, NGRAMS)
        calibrations, own = trials.calibrations(best), settings.scorer
        calibrations[own], confidence = assess(
            calibrations[own], joined(best.features), folds, held, runtime.threads
        )
    return Choice(best.term_weight, best.smoothing, best.blended, calibrations, confidence, best.precisions)


@dataclass(frozen=True)
class Trials:
    """Scorers fitted on each fold, and judged on what it holds out."""

    folds: list[Fold]
    held: HeldOut
    topic_labels: np.ndarray
    settings: ModelSettings
    single_label: bool
    threads: int | None

    def blended_features(self, blended: list[str]) -> dict[str, Features]:
        def fit(fold: Fold) -> dict[str, Scorer]:
            return fit_blended(blended, fold.training, self.settings.seed, self.threads)

        fitted = in_threads(fit, self.folds, self.threads)
        return {name: self.features([scorers[name] for scorers in fitted]) for name in blended}

    def topic_models(self, settings: ModelSettings) -> list[Topics]:
        return [
            train_briefly(each.counts, each.targets, self.topic_labels, settings, self.threads)
            for each in (fold.training.for_topics() for fold in self.folds)
        ]

    def features(self, scorers: Sequence[Scorer]) -> Features:
        def read(scorer: Scorer, batch: Batch, labels: LabelStatistics) -> Features:
            return scorer.features(batch, labels, main_only=False)

        return read_folds(self.folds, scorers, read, self.threads)

    def attempt(self, term_weight: TermWeight, blended: dict[str, Features]) -> _Trial:
        settings = self.settings.model_copy(update={"term_weight": term_weight})
        models = self.topic_models(settings)

        def precisions_of_shares(smoothing: float) -> np.ndarray:
            def shares(scorer: TopicScorer, batch: Batch, _: LabelStatistics) -> Features:
                return {"share": scorer.label_shares(scorer.topic_shares(batch))}

            scorers = [_smoothed(topics, settings, smoothing) for topics in models]
            return self.held.precisions(read_folds(self.folds, scorers, shares, self.threads)["share"])

        smoothing = DEFAULT_SMOOTHING
        if not settings.eta:
            tried = {each: precisions_of_shares(each) for each in _SMOOTHINGS}
            best = max(tried, key=lambda each: tried[each].mean())
            smoothing = best if _is_better(tried[best], tried[smoothing]) else smoothing
        features = {TOPICS: self.features([_smoothed(topics, settings, smoothing) for topics in models])}
        return self._judged(term_weight, smoothing, features | blended)

    def without_if_needless(self, trial: _Trial, name: str) -> _Trial:
        """A scorer stays unless the held-out documents show that it adds next to nothing."""
        others = {each: features for each, features in trial.features.items() if each != name}
        lighter = self._judged(trial.term_weight, trial.smoothing, others)
        gains = trial.precisions - lighter.precisions
        is_needless = (
            len(gains) >= _ENOUGH_TO_DROP and gains.mean() + _standard_error(gains) < _WORTH_ITS_TIME
        )
        return lighter if is_needless else trial

    def calibrations(self, trial: _Trial) -> dict[str, Calibration]:
        def calibrate(name: str) -> Calibration:
            default, features, weighed = defaults[name], joined(trial.features), trial.weighed
            if name != self.settings.scorer:
                # A blended scorer is shown alone only for comparison, so its main feature is enough.
                main = {feature: features[feature] for feature in default.weights}
                features = trial.features[TOPICS] if name == TOPICS else main
                weighed = weigh_features(features, rankings(), self.held, default, self.single_label)
            return _unless_contrary(
                finish(weighed, features, self.held, self.single_label), features, default
            )

        defaults = default_calibrations(trial.blended, self.single_label)
        return dict(zip(defaults, in_threads(calibrate, defaults, self.threads), strict=True))

    def _judged(self, term_weight: TermWeight, smoothing: float, by_scorer: dict[str, Features]) -> _Trial:
        features, prior = joined(by_scorer), default_weights(_blended(by_scorer), self.single_label)
        weighed = weigh_features(features, rankings(), self.held, prior, self.single_label)
        precisions = self.held.precisions(_unless_contrary(weighed, features, prior).shared_logits(features))
        return _Trial(term_weight, smoothing, by_scorer, weighed, precisions)


def _blended(by_scorer: dict[str, Features]) -> list[str]:
    return [name for name in by_scorer if name != TOPICS]


def _standard_error(values: np.ndarray) -> float:
    return float(values.std() / np.sqrt(len(values)))


def _is_better(precisions: np.ndarray, others: np.ndarray) -> bool:
    """By more than luck."""
    gains = precisions - others
    return bool(gains.mean() > 1.5 * _standard_error(gains))


def _smoothed(topics: Topics, settings: ModelSettings, smoothing: float) -> TopicScorer:
    """The model under another eta than it was sampled with, which would have changed its counts little."""
    eta = eta_for(settings, len(topics.alpha), len(topics.eta), topics.sizes.sum(), smoothing)
    return TopicScorer(replace(topics, eta=eta), settings)


def _unless_contrary(learned: Calibration, features: Features, default: Calibration) -> Calibration:
    """In a tiny corpus, holding a document out can make its own label look worst.

    A calibration that learned this would turn every ranking upside down, so the default is used instead.
    """
    logits = learned.logits(features)
    logits -= logits.mean(axis=1, keepdims=True)
    return learned if np.vdot(logits, default.shared_logits(features)) > 0 else default
