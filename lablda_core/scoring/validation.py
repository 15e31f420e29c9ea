"""Choose term weights, smoothing, feature weights and thresholds on held-out training documents."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits

from lablda_core.model.priors import DEFAULT_SMOOTHING, eta_for
from lablda_core.model.topics import Topics
from lablda_core.model.training import Runtime, train_topics
from lablda_core.model.weights import DEFAULT_WEIGHT
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.calibrate import HeldOut, finish, weigh_features
from lablda_core.scoring.calibration import Calibration
from lablda_core.scoring.ensemble import TOPICS, default_calibrations, fit_blended, map_slices, scorer_types
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.scorer import Features, LabelStatistics, Scorer
from lablda_core.scoring.topic_scorer import TopicScorer
from lablda_core.settings import ModelSettings
from lablda_core.settings.model import TermWeight

S = TypeVar("S", bound=Scorer)

_WEIGHTS: tuple[TermWeight, ...] = (DEFAULT_WEIGHT, "one")
_SMOOTHINGS = (DEFAULT_SMOOTHING, 0.1, 1.0)
_TRIAL_SWEEPS = 20
_MIN_DOCUMENTS = 30  # with fewer, what is learned is noise
_MIN_FOR_ALL_FEATURES = 150
_ENOUGH_HELD_OUT = 3000
_MAX_HELD_OUT_CELLS = 3_000_000  # documents x labels
_MAX_TRIAL_DOCUMENTS = 100_000
_MAX_FOLDS = 10


@dataclass(frozen=True)
class Choice:
    term_weight: TermWeight
    smoothing: float
    calibrations: dict[str, Calibration]
    lrap: float | None = None  # on the held-out documents


@dataclass(frozen=True)
class _Fold:
    training: Examples
    held_out: Examples
    labels: LabelStatistics  # of `training`


@dataclass(frozen=True)
class _Trial:
    term_weight: TermWeight
    smoothing: float
    topic_features: Features
    weighed: Calibration
    precisions: np.ndarray


def choose_on_validation(
    examples: Examples, topic_labels: np.ndarray, settings: ModelSettings, runtime: Runtime
) -> Choice:
    """The best of what `settings` leaves open; or the defaults, if validation is off or lacks data."""
    defaults = Choice(
        settings.term_weight or DEFAULT_WEIGHT, DEFAULT_SMOOTHING, default_calibrations(settings)
    )
    if not settings.validation_fraction or len(examples.labelled_rows) < _MIN_DOCUMENTS:
        return defaults
    folds = list(_folds(examples, settings))
    held = _held_out(examples, folds)
    if not _MIN_DOCUMENTS / 2 <= held.truth.sum() < held.counted.sum():  # too few true labels, or no false
        return defaults

    validation = _Validation(folds, held, topic_labels, settings, runtime.threads)
    first, *others = [settings.term_weight] if settings.term_weight else _WEIGHTS
    with threadpool_limits(1):  # so that rounding does not depend on the cores
        runtime.progress("Validating", 0, 1 + len(others))
        best = validation.attempt(first)
        for done, term_weight in enumerate(others, 1):
            runtime.progress("Validating", done, 1 + len(others))
            rival = validation.attempt(term_weight)
            gains = rival.precisions - best.precisions
            if gains.mean() > 1.5 * gains.std() / np.sqrt(len(gains)):  # more than luck
                best = rival
        calibrations = {
            name: validation.calibrate(best, name, examples.single_label) for name in defaults.calibrations
        }
    return Choice(best.term_weight, best.smoothing, calibrations, float(best.precisions.mean()))


@dataclass
class _Validation:
    """Trials of the topic model on the folds. The other scorers do not depend on it, and are fitted once."""

    folds: list[_Fold]
    held: HeldOut
    topic_labels: np.ndarray
    settings: ModelSettings
    threads: int | None

    def __post_init__(self) -> None:
        self.defaults = default_calibrations(self.settings)
        self.rankings = {name for each in scorer_types(self.settings).values() for name in each.rankings}
        self.blended_features: Features = {}
        fitted = [fit_blended(fold.training, self.settings, self.threads) for fold in self.folds]
        for name in fitted[0]:
            self.blended_features |= self._features([scorers[name] for scorers in fitted])

    def attempt(self, term_weight: TermWeight) -> _Trial:
        sweeps = min(self.settings.n_sweeps, _TRIAL_SWEEPS)
        trial = self.settings.model_copy(update={"term_weight": term_weight, "n_sweeps": sweeps})
        models = [
            train_topics(each.counts, each.targets, self.topic_labels, trial, Runtime(self.threads))
            for each in (fold.training for fold in self.folds)
        ]

        def lrap_of_shares(smoothing: float) -> float:
            def shares(scorer: TopicScorer, batch: Batch, _: LabelStatistics) -> Features:
                return {"share": scorer.label_shares(scorer.topic_shares(batch))}

            scorers = [_smoothed(topics, trial, smoothing) for topics in models]
            return float(self.held.precisions(self._stacked(scorers, shares)["share"]).mean())

        smoothing = DEFAULT_SMOOTHING if trial.eta else max(_SMOOTHINGS, key=lrap_of_shares)
        topic_features = self._features([_smoothed(topics, trial, smoothing) for topics in models])
        features = topic_features | self.blended_features
        weighed = weigh_features(features, self.rankings, self.held)
        weighed = _unless_contrary(weighed, features, self.defaults[trial.scorer])
        precisions = self.held.precisions(weighed.shared_logits(features))
        return _Trial(term_weight, smoothing, topic_features, weighed, precisions)

    def calibrate(self, trial: _Trial, name: str, single_label: bool) -> Calibration:
        default, features = self.defaults[name], trial.topic_features | self.blended_features
        weighed = trial.weighed
        if name != self.settings.scorer:
            # A blended scorer is shown alone only for comparison, so its main feature is enough.
            main = {feature: features[feature] for feature in default.weights}
            features = trial.topic_features if name == TOPICS else main
            weighed = weigh_features(features, self.rankings, self.held)
        if weighed is default:
            return default
        return _unless_contrary(finish(weighed, features, self.held, single_label), features, default)

    def _features(self, scorers: Sequence[Scorer]) -> Features:
        main_only = len(self.held.truth) < _MIN_FOR_ALL_FEATURES
        return self._stacked(scorers, lambda scorer, batch, labels: scorer.features(batch, labels, main_only))

    def _stacked(
        self, scorers: Sequence[S], read: Callable[[S, Batch, LabelStatistics], Features]
    ) -> Features:
        """What `read` gives for all held-out documents, each by the scorer of its own fold."""

        def of_fold(scorer: S, fold: _Fold) -> list[Features]:
            def of_slice(_: slice, batch: Batch) -> Features:
                found, shape = read(scorer, batch, fold.labels), (len(batch), self.held.truth.shape[1])
                return {name: np.broadcast_to(values, shape) for name, values in found.items()}

            return map_slices(of_slice, fold.held_out.documents, len(self.topic_labels), self.threads)

        slices = list(chain.from_iterable(map(of_fold, scorers, self.folds)))
        return {name: np.vstack([features[name] for features in slices]) for name in slices[0]}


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
    return learned if all(np.vdot(logits, features[name]) > 0 for name in default.weights) else default


def _folds(examples: Examples, settings: ModelSettings) -> Iterator[_Fold]:
    """A small corpus holds out several slices in turn."""
    shuffled = np.random.default_rng(settings.seed).permutation(len(examples))
    # Labelled documents first, so that the cap never leaves a trial without them.
    is_unlabelled = ~np.isin(shuffled, examples.labelled_rows)
    shuffled = shuffled[np.argsort(is_unlabelled, kind="stable")][:_MAX_TRIAL_DOCUMENTS]
    candidates = shuffled[: len(examples.labelled_rows)]
    wanted = int(np.clip(_MAX_HELD_OUT_CELLS // examples.targets.shape[1], 200, _ENOUGH_HELD_OUT))
    size = int(np.clip(round(settings.validation_fraction * len(candidates)), 1, wanted))
    for fold in range(min(round(wanted / size), len(candidates) // size, _MAX_FOLDS)):
        held = np.sort(candidates[fold * size : (fold + 1) * size])
        training = examples.take(np.setdiff1d(shuffled, held))
        yield _Fold(training, examples.take(held), LabelStatistics.of(training))


def _held_out(examples: Examples, folds: list[_Fold]) -> HeldOut:
    """A label that falls below the rarest once a slice is taken out is sure to be in that slice.

    Counting it would teach that rare labels are likely, which holds for no new document.
    """
    truth = np.vstack([fold.held_out.targets.toarray() for fold in folds])
    left = np.vstack([np.broadcast_to(fold.labels.documents, fold.held_out.targets.shape) for fold in folds])
    counted = left >= np.clip(examples.targets.sum(axis=0).min(), 1, 10)
    if (truth & counted).sum() < truth.sum() / 2:  # the labels are all about that rare, and none was cut off
        counted = left >= 1
    return HeldOut(truth & counted, counted)
