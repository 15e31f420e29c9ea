"""Fit a whole model. The flow and the estimator both come through here."""

import logging
from dataclasses import replace
from functools import partial
from operator import call

import numpy as np
import polars as pl
from threadpoolctl import threadpool_limits

from lablda_core.analysis.discovery import in_new_subjects
from lablda_core.attribution.nearest import KeptExamples
from lablda_core.compiled import in_threads
from lablda_core.continuing import Earlier
from lablda_core.errors import InputError
from lablda_core.labels import LabelPlan
from lablda_core.model.allowed import assign_topics
from lablda_core.model.memory import check_memory
from lablda_core.model.stability import stability
from lablda_core.model.topic_counts import count_topics
from lablda_core.model.topics import Topics
from lablda_core.model.training import Runtime, train_briefly, train_topics
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.blend import BLEND, ENCODER, NGRAMS, blended_for, fit_blended
from lablda_core.scoring.ensemble import Ensemble
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.rehearsal import rehearse
from lablda_core.scoring.scorer import LabelStatistics, Scorer
from lablda_core.scoring.self_training import does_no_harm, with_adopted
from lablda_core.scoring.topic_scorer import TopicScorer
from lablda_core.scoring.validation import Choice, choose_on_validation
from lablda_core.settings import ModelSettings
from lablda_core.tables import evenly
from lablda_core.tagger import Tagger
from lablda_core.text.bags import word_frequencies
from lablda_core.text.tokeniser import tokenise

log = logging.getLogger(__name__)

_TERSE_SHARE = 0.0005
_MOST_UNLABELLED = 100_000
_SMALL = 200_000  # words of all documents, each counted once a document


def can_train(has_words: np.ndarray, has_labels: np.ndarray, settings: ModelSettings) -> np.ndarray:
    """Which documents have words, and labels unless the settings let the others train too.

    The blend may also learn from a labelled text that has nothing but function words.
    """
    if not (has_words & has_labels).any():
        raise InputError("No training document has both a label and a word that the vocabulary keeps.")
    return np.where(
        has_words, has_labels | settings.train_unlabelled, has_labels & (settings.scorer == BLEND)
    )


class Fitting:
    """A model's examples, all of which `can_train`, checked against the settings and the memory."""

    def __init__(
        self, examples: Examples, plan: LabelPlan, settings: ModelSettings, threads: int | None
    ) -> None:
        self.plan, self.settings = plan, settings
        has_labels = np.diff(examples.targets.indptr) > 0
        others = examples.take(evenly(np.flatnonzero(~has_labels), _MOST_UNLABELLED))
        self.unlabelled = None
        if len(others):
            self.unlabelled = replace(
                others, documents=others.documents.with_vectors(others.encoder, threads)
            )
        examples = examples.take(np.flatnonzero(has_labels))
        self.blended = blended_for(examples, settings)
        documents = examples.documents
        self.expects_wordless = ENCODER in self.blended or (NGRAMS in self.blended and _is_terse(documents))
        if not documents.has_words.all():
            kept = documents.has_words | (documents.has_text if self.expects_wordless else False)
            examples = examples.take(np.flatnonzero(kept))

        def as_documents(texts: list[str]) -> Batch:
            column, vocabulary = pl.Series(texts, dtype=pl.String), examples.vocabulary
            tokens = tokenise(column, vocabulary.token_settings)
            return Batch.of(tokens, vocabulary, lambda: column).with_vectors(examples.encoder, threads)

        self.examples = replace(
            examples,
            documents=examples.documents.with_vectors(examples.encoder, threads),
            label_names=as_documents(plan.names_in_words()) if self.blended else None,
            label_descriptions=as_documents(plan.descriptions()) if plan.info else None,
        )
        self.topic_labels = self._assign_topics(threads)
        check_memory(examples.counts, examples.targets, self.topic_labels)

    def validate(self, runtime: Runtime) -> Choice:
        return choose_on_validation(self.examples, self.topic_labels, self.blended, self.settings, runtime)

    def fit(self, runtime: Runtime, earlier: Earlier | None = None) -> Tagger:
        """Choose what the settings leave open on validation data, then train on all the documents."""
        examples, settings, threads = self.examples, self.settings, runtime.threads
        if earlier and earlier.keep_choices and not self.unlabelled:
            choice, fitted = earlier.choice(), dict[str, Scorer]()
        else:
            choice, fitted = self._validate_and_fit(runtime)
        if self.unlabelled and (learned := self._self_trained(self.unlabelled, choice, runtime)):
            (choice, examples), fitted = learned, {}
        used = settings.model_copy(update={"term_weight": choice.term_weight})
        fitted = fitted or fit_blended(choice.blended, examples, settings.seed, threads)

        worded = examples.for_topics()
        start = earlier.start(examples.vocabulary, self.plan.labels, self.topic_labels) if earlier else None
        sampling = earlier.shortened(used) if earlier else used
        topics = train_topics(
            worded.counts, worded.targets, self.topic_labels, sampling, runtime, start, choice.smoothing
        )
        topics = self.for_readers(topics, examples, threads)
        ensemble = replace(
            self._ensemble(topics, fitted, choice),
            described=rehearse(self.examples, self.topic_labels, choice.blended, used, threads),
        )
        nearest = KeptExamples.of(self.examples, topics.weights) if settings.keep_examples else None
        return Tagger(examples.vocabulary, self.plan, ensemble, len(examples), nearest)

    def for_readers(self, topics: Topics, examples: Examples, threads: int | None) -> Topics:
        """With top words that are not the commonest, and each topic's stability."""
        examples, settings = examples.for_topics(), self.settings
        if not settings.term_weight:
            topics = topics.with_emphasis(examples.counts)
        if topics.is_labeled_lda or not settings.validation_fraction:
            return topics
        return replace(
            topics, stability=stability(topics, examples.counts, examples.targets, settings, threads)
        )

    def brief_topics(self, examples: Examples, choice: Choice, threads: int | None) -> Topics:
        examples = examples.for_topics()
        settings = self.settings.model_copy(update={"term_weight": choice.term_weight})
        return train_briefly(
            examples.counts, examples.targets, self.topic_labels, settings, threads, choice.smoothing
        )

    def _assign_topics(self, threads: int | None) -> np.ndarray:
        labels, settings, wanted = self.plan.labels, self.settings, self.settings.topics_per_label
        if wanted == "auto":
            examples, has_background = self.examples.for_topics(), bool(settings.background_topics)
            counts = count_topics(examples.counts, examples.targets, has_background, settings.seed, threads)
            wanted = dict(zip(labels, counts, strict=True))
        return assign_topics(labels, wanted, settings.background_topics)

    def _ensemble(self, topics: Topics, fitted: dict[str, Scorer], choice: Choice) -> Ensemble:
        used = {"term_weight": choice.term_weight, "eta": self.settings.eta or float(topics.eta[0])}
        return Ensemble(
            TopicScorer(topics, self.settings.model_copy(update=used)),
            {name: fitted[name] for name in choice.blended},
            LabelStatistics.of(self.examples),
            choice.calibrations,
            self.examples.single_label,
            self.expects_wordless and not {NGRAMS, ENCODER}.isdisjoint(choice.blended),
            confidence=choice.confidence,
        )

    def _self_trained(
        self, unlabelled: Examples, choice: Choice, runtime: Runtime
    ) -> tuple[Choice, Examples] | None:
        """Each fold has a teacher of its own, or its held-out labels would reach it through the adopted."""
        settings, threads = self.settings, runtime.threads

        def teacher_of(examples: Examples) -> Ensemble:
            fitted = fit_blended(choice.blended, examples, settings.seed, threads)
            return self._ensemble(self.brief_topics(examples, choice, threads), fitted, choice)

        teacher = teacher_of(self.examples)
        if (
            unlabelled.documents.read_texts
        ):  # Each stranger may pass for familiar, where together they stand out.
            tagger = Tagger(unlabelled.vocabulary, self.plan, teacher, len(self.examples))
            frame = pl.DataFrame({"id": unlabelled.ids, "text": unlabelled.documents.texts})
            if self.examples.encoder:
                frame = frame.with_columns(
                    pl.Series(self.examples.encoder.column, unlabelled.documents.vectors)
                )
            unlabelled = unlabelled.take(np.flatnonzero(~in_new_subjects(tagger, frame, threads)))

        def extended(examples: Examples) -> Examples:
            return with_adopted(examples, unlabelled, teacher_of(examples), threads)

        rival = choose_on_validation(
            self.examples, self.topic_labels, self.blended, settings, runtime, extended
        )
        if not does_no_harm(rival.precisions, choice.precisions):
            log.info("The unlabelled documents did not help on validation data, so they are left out.")
            return None
        examples = with_adopted(self.examples, unlabelled, teacher, threads)
        log.info(
            "%s unlabelled documents train under the model's own tags.",
            f"{len(examples) - len(self.examples):,}",
        )
        return rival, examples

    def _validate_and_fit(self, runtime: Runtime) -> tuple[Choice, dict[str, Scorer]]:
        """Validating a small corpus leaves a thread idle, which meanwhile fits the final scorers."""
        if not self.blended or self.examples.counts.nnz > _SMALL:
            return self.validate(runtime), {}
        fit = partial(fit_blended, self.blended, self.examples, self.settings.seed, runtime.threads)
        with threadpool_limits(1):  # Both set this limit, and the first to end would lift it for the other.
            choice, fitted = in_threads(call, [partial(self.validate, runtime), fit], runtime.threads)
        return choice, fitted


def _is_terse(documents: Batch) -> bool:
    """Whether some documents share no word with any other. New ones like them will have no known word."""
    counts = documents.counts
    is_shared = word_frequencies(counts.indices, counts.data, counts.shape[1])[1] > 1
    isolated = np.flatnonzero(counts @ is_shared.astype(np.float32) == 0)
    enough = max(2, _TERSE_SHARE * len(documents))
    return bool(len(isolated) >= enough and documents[isolated].has_text.sum() >= enough)
