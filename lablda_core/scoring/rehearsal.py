"""Learn to give a label from its description alone, by hiding the documents of labels that have some."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from lablda_core.scoring.blend import default_weights, rankings
from lablda_core.scoring.calibrate import HeldOut, weigh_features
from lablda_core.scoring.described import DescribedLabels
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.folds import Fold
from lablda_core.scoring.scorer import joined
from lablda_core.scoring.topic_scorer import TopicScorer
from lablda_core.scoring.validation import Trials
from lablda_core.settings import ModelSettings

_ROUNDS = 6  # each hides one in so many labels
_MOST_TRAINING, _MOST_CELLS = 10_000, 500_000  # in a round: documents, and held-out documents x labels
_FEWEST_CASES = 10
_SCARCE, _MOST_WHEN_SCARCE = 0.1, 5  # of the median label's documents; and documents


def rehearse(
    examples: Examples,
    topic_labels: np.ndarray,
    blended: list[str],
    settings: ModelSettings,
    threads: int | None,
) -> DescribedLabels | None:
    """None if no described label is short of documents, or if too few could be hidden."""
    if examples.label_descriptions is None or not settings.validation_fraction:
        return None
    is_described, sizes = examples.label_descriptions.has_text, examples.targets.sum(axis=0)
    is_scarce = sizes <= min(_SCARCE * np.median(sizes[sizes > 0]), _MOST_WHEN_SCARCE)
    wanted, stand_ins = np.flatnonzero(is_described & is_scarce), np.flatnonzero(is_described & ~is_scarce)
    if not len(wanted) or not (rounds := list(_rounds(examples, stand_ins, sizes[wanted], settings.seed))):
        return None
    folds = [fold for fold, _ in rounds]
    counted = np.vstack([np.broadcast_to(hidden, fold.held_out.targets.shape) for fold, hidden in rounds])
    held = HeldOut(np.vstack([fold.held_out.targets.toarray() for fold in folds]) & counted, counted)
    if not _FEWEST_CASES <= held.truth.sum() < counted.sum():
        return None

    trials = Trials(folds, held, topic_labels, settings, examples.single_label, threads)
    with threadpool_limits(1):
        features = trials.features([TopicScorer(each, settings) for each in trials.topic_models(settings)])
        features |= joined(trials.blended_features(blended))
        # How rare a label is says nothing here, and differs between the rehearsal and the model.
        features = {name: values for name, values in features.items() if "rarity" not in name}
        calibration = weigh_features(features, rankings(), held, default_weights(blended, False), False)
    # A long list of unused labels must not crowd out those in use: together they get one round's share.
    crowding = max(1.0, len(wanted) / counted.sum(axis=1).mean())
    return DescribedLabels(wanted, replace(calibration, bias=calibration.bias - float(np.log(crowding))))


def _rounds(
    examples: Examples, labels: np.ndarray, sizes: np.ndarray, seed: int
) -> Iterator[tuple[Fold, np.ndarray]]:
    """Each fold, and which labels it hides. Each of those keeps as many documents as one of `sizes`."""
    random, n_labels = np.random.default_rng(seed), examples.targets.shape[1]
    for some in np.array_split(random.permutation(labels), _ROUNDS):
        hidden = np.isin(np.arange(n_labels), some)
        shuffled = random.permutation(len(examples))
        held, rest = np.split(shuffled, [min(len(shuffled) // 4, _MOST_CELLS // n_labels, 1000)])
        by_label = examples.targets[rest].T.tocsr()
        is_kept = examples.targets[rest] @ hidden == 0
        is_kept[_MOST_TRAINING:] = False
        for label in some:
            is_kept[by_label[[label]].indices[: random.choice(sizes)]] = True
        rest = rest[is_kept]
        if len(some) and len(held) and examples.documents.has_words[rest].any():
            yield Fold.of(examples, rest, held), hidden
