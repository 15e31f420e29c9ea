"""Choose term weights, smoothing, feature weights and thresholds on held-out training documents."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from lablda_core.evaluation.ranking import average_precisions, true_ranks
from lablda_core.model.priors import DEFAULT_SMOOTHING, eta_for
from lablda_core.model.training import Runtime, train_topics
from lablda_core.model.weights import DEFAULT_WEIGHT
from lablda_core.scoring.calibration import UNFITTED, Calibration
from lablda_core.scoring.evidence import LINEAR_FEATURES, TOPIC_FEATURES, Evidence, Witnesses
from lablda_core.scoring.examples import Examples
from lablda_core.settings import ModelSettings
from lablda_core.settings.model import TermWeight

_WEIGHTS: tuple[TermWeight, ...] = ("tfidf", "one")
_SMOOTHINGS = (DEFAULT_SMOOTHING, 0.1, 1.0)
_TRIAL_SWEEPS = 20
_MIN_DOCUMENTS = 30  # with fewer, what is learned is noise
_MIN_FOR_ALL_FEATURES = 150
_ENOUGH_HELD_OUT = 3000
_MAX_HELD_OUT_CELLS = 3_000_000  # documents x labels
_MAX_TRIAL_DOCUMENTS = 100_000
_MAX_FOLDS = 10

_FEATURES = {"topics": TOPIC_FEATURES, "linear": ("margin",), "blend": TOPIC_FEATURES + LINEAR_FEATURES}


@dataclass(frozen=True)
class Choice:
    term_weight: TermWeight
    smoothing: float
    calibrations: dict[str, Calibration]
    lrap: float | None = None  # on the held-out documents


def choose_on_validation(
    examples: Examples, topic_labels: np.ndarray, settings: ModelSettings, runtime: Runtime
) -> Choice:
    """The best of what `settings` leaves open; or the defaults, if validation is off or has too little data."""
    scorers = ["topics", "linear", "blend"] if settings.scorer == "blend" else ["topics"]
    if not settings.validation_fraction or len(examples.with_labels) < _MIN_DOCUMENTS:
        unfitted = {scorer: UNFITTED[scorer] for scorer in scorers}
        return Choice(settings.term_weight or DEFAULT_WEIGHT, DEFAULT_SMOOTHING, unfitted)

    folds = list(_folds(examples, settings))
    linears = [rest.fit_linear(settings, runtime.threads) for rest, _ in folds]
    truth = np.vstack([held.labelled.toarray() for _, held in folds])
    used = {
        scorer: _FEATURES[scorer] if len(truth) >= _MIN_FOR_ALL_FEATURES else tuple(UNFITTED[scorer].weights)
        for scorer in scorers
    }
    trial_runtime = Runtime(runtime.threads)

    def features_of(fitted: list[Witnesses], names: tuple[str, ...]) -> dict[str, np.ndarray]:
        def read(evidence: Evidence) -> list[np.ndarray]:
            return [np.broadcast_to(getattr(evidence, name), evidence.share.shape) for name in names]

        pairs = zip(fitted, folds, strict=True)
        batches = [
            batch
            for model, (_, held) in pairs
            for batch in model.in_batches(read, held.bags, runtime.threads)
        ]
        return dict(zip(names, map(np.vstack, zip(*batches, strict=True)), strict=True))

    def try_weight(term_weight: TermWeight) -> Choice:
        trial = settings.model_copy(
            update={"term_weight": term_weight, "n_sweeps": min(settings.n_sweeps, _TRIAL_SWEEPS)}
        )
        fitted = [
            Witnesses(
                train_topics(rest.bags, rest.labelled, topic_labels, trial, trial_runtime),
                rest.together,
                linear,
                trial,
            )
            for (rest, _), linear in zip(folds, linears, strict=True)
        ]
        smoothing = (
            DEFAULT_SMOOTHING
            if settings.eta
            else max(
                _SMOOTHINGS,
                key=lambda amount: _lrap(truth, features_of(_smoothed(fitted, amount), ("share",))["share"]),
            )
        )
        features = features_of(_smoothed(fitted, smoothing), used[settings.scorer])
        calibrations = {
            scorer: Calibration.fit({name: features[name] for name in names}, truth, examples.single_label)
            for scorer, names in used.items()
        }
        return Choice(
            term_weight, smoothing, calibrations, _lrap(truth, calibrations[settings.scorer].logits(features))
        )

    candidates, choices = [settings.term_weight] if settings.term_weight else _WEIGHTS, []
    for done, term_weight in enumerate(candidates):
        runtime.progress("Validating", done, len(candidates))
        choices.append(try_weight(term_weight))
    runtime.progress("Validating", len(candidates), len(candidates))
    return max(choices, key=lambda choice: choice.lrap or 0)


def _folds(examples: Examples, settings: ModelSettings) -> Iterator[tuple[Examples, Examples]]:
    """(Documents to fit on, documents held out). A small corpus holds out several slices in turn."""
    shuffled = np.random.default_rng(settings.seed).permutation(len(examples))[:_MAX_TRIAL_DOCUMENTS]
    labelled = shuffled[np.isin(shuffled, examples.with_labels)]
    wanted = int(np.clip(_MAX_HELD_OUT_CELLS // examples.labelled.shape[1], 200, _ENOUGH_HELD_OUT))
    size = int(np.clip(round(settings.validation_fraction * len(labelled)), 1, wanted))
    for fold in range(min(round(wanted / size), len(labelled) // size, _MAX_FOLDS)):
        held = np.sort(labelled[fold * size : (fold + 1) * size])
        yield examples.take(np.setdiff1d(shuffled, held)), examples.take(held)


def _smoothed(fitted: list[Witnesses], smoothing: float) -> list[Witnesses]:
    """The same counts under another eta, which is nearly what training with it would give."""
    changed = []
    for model in fitted:
        topics = model.topics
        eta = eta_for(model.settings, len(topics.alpha), len(topics.eta), topics.sizes.sum(), smoothing)
        changed.append(replace(model, topics=replace(topics, eta=eta)))
    return changed


def _lrap(truth: np.ndarray, scores: np.ndarray) -> float:
    return float(average_precisions(*true_ranks(truth, scores)).mean())
