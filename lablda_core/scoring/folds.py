"""Slices of the training documents that are held out in turn, and what scorers make of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self, TypeVar

import numpy as np

from lablda_core.scoring.batch import Batch, map_slices
from lablda_core.scoring.calibrate import HeldOut
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.scorer import Features, LabelStatistics, Scorer
from lablda_core.settings import ModelSettings

S = TypeVar("S", bound=Scorer)

_ENOUGH_HELD_OUT = 3000  # or half as many, with one label a document
_MAX_HELD_OUT_CELLS = 3_000_000  # documents x labels
_MAX_TRIAL_DOCUMENTS = 100_000
_MAX_FOLDS = 10


@dataclass(frozen=True)
class Fold:
    training: Examples
    held_out: Examples
    labels: LabelStatistics

    @classmethod
    def of(cls, examples: Examples, training: np.ndarray, held_out: np.ndarray) -> Self:
        trained = examples.take(np.sort(training))
        return cls(trained, examples.take(np.sort(held_out)), LabelStatistics.of(trained))


def make_folds(examples: Examples, settings: ModelSettings) -> Iterator[Fold]:
    """A small corpus holds out several slices in turn."""
    candidates = np.random.default_rng(settings.seed).permutation(len(examples))[:_MAX_TRIAL_DOCUMENTS]
    enough = _ENOUGH_HELD_OUT // 2 if examples.single_label else _ENOUGH_HELD_OUT
    wanted = int(np.clip(_MAX_HELD_OUT_CELLS // examples.targets.shape[1], 200, enough))
    size = int(np.clip(round(settings.validation_fraction * len(candidates)), 1, wanted))
    for fold in range(min(round(wanted / size), len(candidates) // size, _MAX_FOLDS)):
        held = candidates[fold * size : (fold + 1) * size]
        yield Fold.of(examples, np.setdiff1d(candidates, held), held)


def held_out(examples: Examples, folds: list[Fold]) -> HeldOut:
    """A label that falls below the rarest once a slice is taken out is sure to be in that slice.

    Counting it would teach that rare labels are likely, which holds for no new document.
    """
    truth = np.vstack([fold.held_out.targets.toarray() for fold in folds])
    left = np.vstack([np.broadcast_to(fold.labels.documents, fold.held_out.targets.shape) for fold in folds])
    counted = left >= np.clip(examples.targets.sum(axis=0).min(), 1, 10)
    if (truth & counted).sum() < truth.sum() / 2:  # the labels are all about that rare, and none was cut off
        counted = left >= 1
    return HeldOut(truth & counted, counted)


def read_folds(
    folds: list[Fold],
    scorers: Sequence[S],
    read: Callable[[S, Batch, LabelStatistics], Features],
    threads: int | None,
) -> Features:
    """What `read` gives for all held-out documents, each by the scorer of its own fold."""

    def of_fold(scorer: S, fold: Fold) -> list[Features]:
        n_labels = fold.held_out.targets.shape[1]

        def of_slice(_: slice, batch: Batch) -> Features:
            found = read(scorer, batch, fold.labels)
            return {name: np.broadcast_to(values, (len(batch), n_labels)) for name, values in found.items()}

        return map_slices(of_slice, fold.held_out.documents, n_labels, threads)

    slices = list(chain.from_iterable(map(of_fold, scorers, folds)))
    return {name: np.vstack([features[name] for features in slices]) for name in slices[0]}
