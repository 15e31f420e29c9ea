"""Choose term weights, smoothing, feature weights and thresholds on held-out training documents."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from threadpoolctl import threadpool_limits

from lablda_core.model.priors import DEFAULT_SMOOTHING, eta_for
from lablda_core.model.training import Runtime, train_topics
from lablda_core.model.weights import DEFAULT_WEIGHT
from lablda_core.scoring.calibrate import HeldOut, finish, weigh_features
from lablda_core.scoring.calibration import UNFITTED, Calibration
from lablda_core.scoring.evidence import LINEAR_FEATURES, TOPIC_FEATURES, Evidence, Witnesses
from lablda_core.scoring.examples import Examples
from lablda_core.settings import ModelSettings
from lablda_core.settings.model import TermWeight

_WEIGHTS: tuple[TermWeight, ...] = (DEFAULT_WEIGHT, "one")
_SMOOTHINGS = (DEFAULT_SMOOTHING, 0.1, 1.0)
_FEATURES = {"topics": TOPIC_FEATURES, "linear": ("margin",), "blend": TOPIC_FEATURES + LINEAR_FEATURES}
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
class _Trial:
    term_weight: TermWeight
    smoothing: float
    features: dict[str, np.ndarray]
    weighed: Calibration
    precisions: np.ndarray


def choose_on_validation(
    examples: Examples, topic_labels: np.ndarray, settings: ModelSettings, runtime: Runtime
) -> Choice:
    """The best of what `settings` leaves open; or the defaults, if validation is off or lacks data."""
    scorers = ["topics", "linear", "blend"] if settings.scorer == "blend" else ["topics"]
    enough = settings.validation_fraction and len(examples.with_labels) >= _MIN_DOCUMENTS
    slices = _Slices(examples, topic_labels, settings, runtime.threads) if enough else None
    if not (slices and slices.can_teach):
        unfitted = {scorer: UNFITTED[scorer] for scorer in scorers}
        return Choice(settings.term_weight or DEFAULT_WEIGHT, DEFAULT_SMOOTHING, unfitted)

    first, *others = [settings.term_weight] if settings.term_weight else _WEIGHTS
    with threadpool_limits(1):  # so that rounding does not depend on the cores
        runtime.progress("Validating", 0, 1 + len(others))
        best = slices.attempt(first)
        for done, term_weight in enumerate(others, 1):
            runtime.progress("Validating", done, 1 + len(others))
            rival = slices.attempt(term_weight)
            gains = rival.precisions - best.precisions
            if gains.mean() > 1.5 * gains.std() / np.sqrt(len(gains)):  # more than luck
                best = rival
        calibrations = {scorer: slices.calibrate(best, scorer) for scorer in scorers}
    return Choice(best.term_weight, best.smoothing, calibrations, float(best.precisions.mean()))


class _Slices:
    """The held-out slices of the training documents, and trials on them."""

    def __init__(
        self, examples: Examples, topic_labels: np.ndarray, settings: ModelSettings, threads: int | None
    ) -> None:
        self.topic_labels, self.settings, self.threads = topic_labels, settings, threads
        self.single_label = examples.single_label
        self.folds = list(_folds(examples, settings))
        self.linears = [rest.fit_linear(settings, threads) for rest, _ in self.folds]
        self.held = _held_out(examples, self.folds)
        self.can_teach = _MIN_DOCUMENTS / 2 <= self.held.truth.sum() < self.held.counted.sum()

    def attempt(self, term_weight: TermWeight) -> _Trial:
        sweeps = min(self.settings.n_sweeps, _TRIAL_SWEEPS)
        trial = self.settings.model_copy(update={"term_weight": term_weight, "n_sweeps": sweeps})
        models = [
            Witnesses(
                train_topics(rest.bags, rest.labelled, self.topic_labels, trial, Runtime(self.threads)),
                rest.together,
                linear,
                trial,
            )
            for (rest, _), linear in zip(self.folds, self.linears, strict=True)
        ]

        def lrap_of_shares(smoothing: float) -> float:
            return float(self.held.precisions(self._read(models, smoothing, ("share",))["share"]).mean())

        smoothing = DEFAULT_SMOOTHING if trial.eta else max(_SMOOTHINGS, key=lrap_of_shares)
        features = self._read(models, smoothing, self._names(trial.scorer))
        weighed = _unless_contrary(weigh_features(features, self.held), features, trial.scorer)
        return _Trial(
            term_weight, smoothing, features, weighed, self.held.precisions(weighed.shared_logits(features))
        )

    def calibrate(self, trial: _Trial, scorer: str) -> Calibration:
        features = {name: trial.features[name] for name in self._names(scorer)}
        weighed = trial.weighed if scorer == self.settings.scorer else weigh_features(features, self.held)
        if weighed is UNFITTED[scorer]:
            return weighed
        return _unless_contrary(finish(weighed, features, self.held, self.single_label), features, scorer)

    def _names(self, scorer: str) -> tuple[str, ...]:
        is_small = len(self.held.truth) < _MIN_FOR_ALL_FEATURES
        return tuple(UNFITTED[scorer].weights) if is_small else _FEATURES[scorer]

    def _read(
        self, models: list[Witnesses], smoothing: float, names: tuple[str, ...]
    ) -> dict[str, np.ndarray]:
        """Features under another eta than the counts were sampled with, which changes them little."""

        def read(evidence: Evidence) -> list[np.ndarray]:
            return [np.broadcast_to(getattr(evidence, name), evidence.share.shape) for name in names]

        batches = []
        for model, (_, held) in zip(models, self.folds, strict=True):
            topics = model.topics
            eta = eta_for(model.settings, len(topics.alpha), len(topics.eta), topics.sizes.sum(), smoothing)
            batches += replace(model, topics=replace(topics, eta=eta)).in_batches(
                read, held.bags, self.threads
            )
        return dict(zip(names, map(np.vstack, zip(*batches, strict=True)), strict=True))


def _unless_contrary(learned: Calibration, features: dict[str, np.ndarray], scorer: str) -> Calibration:
    """In a tiny corpus, holding a document out can make its own label look worst. That is no lesson."""
    logits, plain = learned.logits(features), UNFITTED[scorer]
    logits -= logits.mean(axis=1, keepdims=True)
    return learned if all(np.vdot(logits, features[name]) > 0 for name in plain.weights) else plain


def _folds(examples: Examples, settings: ModelSettings) -> Iterator[tuple[Examples, Examples]]:
    """(Documents to fit on, documents held out). A small corpus holds out several slices in turn."""
    shuffled = np.random.default_rng(settings.seed).permutation(len(examples))
    # Labelled documents first, so that the cap never leaves a trial without them.
    shuffled = shuffled[np.argsort(~np.isin(shuffled, examples.with_labels), kind="stable")][
        :_MAX_TRIAL_DOCUMENTS
    ]
    labelled = shuffled[: len(examples.with_labels)]
    wanted = int(np.clip(_MAX_HELD_OUT_CELLS // examples.labelled.shape[1], 200, _ENOUGH_HELD_OUT))
    size = int(np.clip(round(settings.validation_fraction * len(labelled)), 1, wanted))
    for fold in range(min(round(wanted / size), len(labelled) // size, _MAX_FOLDS)):
        held = np.sort(labelled[fold * size : (fold + 1) * size])
        yield examples.take(np.setdiff1d(shuffled, held)), examples.take(held)


def _held_out(examples: Examples, folds: list[tuple[Examples, Examples]]) -> HeldOut:
    """A label that falls below the rarest once a slice is taken out is sure to be in that slice.

    Counting it would teach that rare labels are likely, which holds for no new document.
    """
    truth = np.vstack([held.labelled.toarray() for _, held in folds])
    left = np.vstack([np.broadcast_to(rest.together.diagonal(), held.labelled.shape) for rest, held in folds])
    counted = left >= np.clip(examples.together.diagonal().min(), 1, 10)
    if (truth & counted).sum() < truth.sum() / 2:  # the labels are all about that rare, and none was cut off
        counted = left >= 1
    return HeldOut(truth & counted, counted)
