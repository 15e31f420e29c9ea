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
from lablda_core.scoring.evidence import Witnesses
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.ranker import Ranker
from lablda_core.scoring.validation import choose_on_validation
from lablda_core.settings import ModelSettings
from lablda_core.tagger import Tagger
from lablda_core.text.tokeniser import tokenise
from lablda_core.text.vocabulary import Vocabulary, places_in

# Shares of n_sweeps that continued training runs, after a small change of the corpus and after a large one.
_FEW_SWEEPS, _MORE_SWEEPS = 0.08, 0.25


@dataclass(frozen=True)
class Earlier:
    """A model to continue from."""

    tagger: Tagger
    keep_choices: bool  # it has the same labels, and its term weight, eta and calibration still suit


def fit_tagger(
    examples: Examples,
    vocabulary: Vocabulary,
    plan: LabelPlan,
    settings: ModelSettings,
    runtime: Runtime,
    earlier: Earlier | None = None,
) -> Tagger:
    """Choose what the settings leave open on validation data, then train on all the documents."""
    examples = _usable(examples, settings)
    if settings.scorer == "blend":
        examples = replace(examples, names=_name_words(plan.labels, vocabulary))
    topic_labels = assign_topics(plan.labels, settings)
    check_memory(examples.bags, examples.labelled, topic_labels)

    if earlier and earlier.keep_choices:
        used, smoothing = earlier.tagger.settings, DEFAULT_SMOOTHING  # those settings hold eta itself
        calibrations = earlier.tagger.ranker.calibrations
    else:
        choice = choose_on_validation(examples, topic_labels, settings, runtime)
        used, smoothing = settings.model_copy(update={"term_weight": choice.term_weight}), choice.smoothing
        calibrations = choice.calibrations

    schedule, start = used, None
    if earlier:
        share = _FEW_SWEEPS if earlier.keep_choices else _MORE_SWEEPS
        schedule = used.model_copy(
            update={"n_sweeps": max(1, round(settings.n_sweeps * share)), "burn_in": 0}
        )
        start = _renumbered(earlier.tagger, vocabulary, plan.labels, topic_labels)
    topics = train_topics(examples.bags, examples.labelled, topic_labels, schedule, runtime, start, smoothing)

    used = used.model_copy(update={"eta": settings.eta or float(topics.eta[0])})
    witnesses = Witnesses(topics, examples.together, examples.fit_linear(settings, runtime.threads), used)
    return Tagger(vocabulary, plan, Ranker(witnesses, calibrations, examples.single_label), len(examples))


def _usable(examples: Examples, settings: ModelSettings) -> Examples:
    """The documents that have words, and labels unless the settings let the others train too."""
    has_words, has_labels = np.diff(examples.bags.indptr) > 0, np.diff(examples.labelled.indptr) > 0
    if not (has_words & has_labels).any():
        raise InputError("No training document has both a label and a word that the vocabulary keeps.")
    return examples.take(np.flatnonzero(has_words & (has_labels | settings.train_unlabelled)))


def _name_words(labels: list[str], vocabulary: Vocabulary) -> sparse.csr_array:
    # Labels such as 7 are codes, and say nothing of the word 7, or of a matrix's seventh column.
    names = pl.Series(labels).str.replace(r"^\d+$", "")
    return vocabulary.encode(tokenise(names, vocabulary.token_settings))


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
