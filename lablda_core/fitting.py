"""Fit a whole model. The flow and the estimator both come through here."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.errors import InputError
from lablda_core.labels import LabelPlan
from lablda_core.model.allowed import assign_topics
from lablda_core.model.memory import check_memory
from lablda_core.model.priors import DEFAULT_SMOOTHING
from lablda_core.model.training import Runtime, WarmStart, train_topics
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.ensemble import Ensemble, fit_blended, scorer_types
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.scorer import LabelStatistics
from lablda_core.scoring.topic_scorer import TopicScorer
from lablda_core.scoring.validation import Choice, choose_on_validation
from lablda_core.settings import ModelSettings
from lablda_core.tagger import Tagger
from lablda_core.text.tokeniser import tokenise
from lablda_core.text.vocabulary import Vocabulary, places_in

# Shares of n_sweeps that continued training runs, after a small change of the corpus and after a large one.
_FEW_SWEEPS, _MORE_SWEEPS = 0.08, 0.25


def can_train(has_words: np.ndarray, has_labels: np.ndarray, settings: ModelSettings) -> np.ndarray:
    """Which documents have words, and labels unless the settings let the others train too."""
    if not (has_words & has_labels).any():
        raise InputError("No training document has both a label and a word that the vocabulary keeps.")
    return has_words & (has_labels | settings.train_unlabelled)


@dataclass(frozen=True)
class Earlier:
    """A model to continue from."""

    tagger: Tagger
    keep_choices: bool  # it has the same labels, and its term weight, eta and calibration still suit


class Fitting:
    """A model's examples, all of which `can_train`, checked against the settings and the memory."""

    def __init__(
        self, examples: Examples, vocabulary: Vocabulary, plan: LabelPlan, settings: ModelSettings
    ) -> None:
        if len(scorer_types(settings)) > 1:
            examples = replace(examples, label_names=_as_documents(plan.labels, vocabulary))
        self.examples, self.vocabulary, self.plan, self.settings = examples, vocabulary, plan, settings
        self.topic_labels = assign_topics(plan.labels, settings)
        check_memory(examples.counts, examples.targets, self.topic_labels)

    def validate(self, runtime: Runtime) -> Choice:
        return choose_on_validation(self.examples, self.topic_labels, self.settings, runtime)

    def fit(self, runtime: Runtime, earlier: Earlier | None = None) -> Tagger:
        """Choose what the settings leave open on validation data, then train on all the documents."""
        examples, settings = self.examples, self.settings
        if earlier and earlier.keep_choices:
            used, smoothing = earlier.tagger.settings, DEFAULT_SMOOTHING  # those settings hold eta itself
            calibrations = earlier.tagger.calibrations
        else:
            choice = self.validate(runtime)
            used = settings.model_copy(update={"term_weight": choice.term_weight})
            smoothing, calibrations = choice.smoothing, choice.calibrations

        schedule, start = used, None
        if earlier:
            sweeps = round(settings.n_sweeps * (_FEW_SWEEPS if earlier.keep_choices else _MORE_SWEEPS))
            schedule = used.model_copy(update={"n_sweeps": max(1, sweeps), "burn_in": 0})
            start = _renumbered(earlier.tagger, self.vocabulary, self.plan.labels, self.topic_labels)
        topics = train_topics(
            examples.counts, examples.targets, self.topic_labels, schedule, runtime, start, smoothing
        )

        ensemble = Ensemble(
            TopicScorer(topics, used.model_copy(update={"eta": settings.eta or float(topics.eta[0])})),
            fit_blended(examples, settings, runtime.threads),
            LabelStatistics.of(examples),
            calibrations,
            examples.single_label,
        )
        return Tagger(self.vocabulary, self.plan, ensemble, len(examples))


def _as_documents(labels: list[str], vocabulary: Vocabulary) -> Batch:
    # Labels such as 7 are codes, and say nothing of the word 7, or of a matrix's seventh column.
    names = pl.Series(labels).str.replace(r"^\d+$", "")
    return Batch(vocabulary.encode(tokenise(names, vocabulary.token_settings)), lambda: names)


def _renumbered(
    earlier: Tagger, vocabulary: Vocabulary, labels: list[str], topic_labels: np.ndarray
) -> WarmStart:
    """The earlier counts, matched by term and by label, so that each topic keeps its place in its label."""
    old = earlier.topics
    words = places_in(vocabulary.terms, earlier.vocabulary.terms)
    topics = places_in(_topic_keys(labels, topic_labels), _topic_keys(earlier.labels, old.topic_labels))
    pairs = old.counts.tocoo()
    kept = (words[pairs.row] >= 0) & (topics[pairs.col] >= 0)
    places = (words[pairs.row[kept]], topics[pairs.col[kept]])
    counts = sparse.csr_array((pairs.data[kept], places), shape=(len(vocabulary), len(topic_labels)))
    alpha = np.full(len(topic_labels), np.median(old.alpha))
    alpha[topics[topics >= 0]] = old.alpha[topics >= 0]
    return WarmStart(counts, alpha)


def _topic_keys(labels: list[str], topic_labels: np.ndarray) -> pl.Series:
    owners = pl.DataFrame({"owner": [*(f"label {label}" for label in labels), "background"]})[topic_labels]
    return owners.select(pl.format("{} {}", pl.int_range(pl.len()).over("owner"), "owner")).to_series()
