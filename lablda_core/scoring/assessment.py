"""Learn from held-out documents how far a finished calibration can be trusted."""

from dataclasses import replace

import numpy as np

from lablda_core.model.weights import TermWeights
from lablda_core.scoring.calibrate import HeldOut, best_threshold, logits_as_if_new
from lablda_core.scoring.calibration import Calibration, choose
from lablda_core.scoring.confidence import Confidence, Refinement
from lablda_core.scoring.familiarity import Familiarity, Signs, word_commonness
from lablda_core.scoring.folds import Fold
from lablda_core.scoring.linear import LinearSVM
from lablda_core.scoring.precision import HeldOutTags
from lablda_core.scoring.scorer import Features


def assess(
    calibration: Calibration, features: Features, folds: list[Fold], held: HeldOut, threads: int | None
) -> tuple[Calibration, Confidence | None]:
    """The calibration comes back with the threshold that suits the refined scores."""
    if not calibration.is_fitted:
        return calibration, None
    logits, training = logits_as_if_new(calibration, features, held, threads), folds[0].training.documents
    signs = _signs(folds, logits, len(training))
    # A document whose labels its fold has never met is a stranger there, and must not set the limit.
    in_scope = Signs(*(each[held.truth.any(axis=1)] for each in signs))
    familiarity = Familiarity.learn(in_scope, training, has_margins=LinearSVM.rankings[0] in features)

    scores, margins = calibration.scores(logits) * held.counted, familiarity.margins(signs)
    # A choice of one label was fitted among close rivals already.
    refinement = Refinement.learn(scores, margins, {} if calibration.is_choice else features, held.truth)
    scores = refinement.chances(scores, margins, features) * familiarity.ceilings(signs)
    scores *= held.counted & (margins >= 0)[:, None]
    if not calibration.is_choice:
        calibration = replace(calibration, threshold=best_threshold(scores, held.truth))
    chosen = choose(scores, np.inf if calibration.is_choice else calibration.threshold)
    return calibration, Confidence(familiarity, refinement, HeldOutTags.of(scores, chosen, held.truth))


def _signs(folds: list[Fold], logits: np.ndarray, documents: int) -> Signs:
    parts, first = [], 0
    for fold in folds:
        commonness = word_commonness(TermWeights.fit(fold.training.counts, "idf"), documents)
        parts.append(
            Signs.of(fold.held_out.documents, commonness, logits[first : first + len(fold.held_out)])
        )
        first += len(fold.held_out)
    return Signs(*map(np.concatenate, zip(*parts, strict=True)))
