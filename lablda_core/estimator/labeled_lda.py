"""Labeled LDA and PLDA as a scikit-learn estimator. It runs the same code as the flow."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from lablda_core.errors import InputError
from lablda_core.estimator.classes import Classes
from lablda_core.estimator.documents import as_counts, as_frame, as_tokens, column_vocabulary, is_matrix
from lablda_core.evaluation.ranking import average_precisions, true_ranks
from lablda_core.fitting import fit_tagger
from lablda_core.labels import LabelPlan
from lablda_core.model.training import Runtime
from lablda_core.scoring.evidence import Evidence
from lablda_core.scoring.examples import Examples, label_matrix
from lablda_core.settings import ModelSettings, Settings, TokenSettings, VocabularySettings
from lablda_core.tagger import Tagger
from lablda_core.text.vocabulary import learn_vocabulary, places_in

_DEFAULT = Settings()


@dataclass(repr=False, eq=False)
class LabeledLDA(ClassifierMixin, BaseEstimator):
    """Topics that carry their labels' names.

    One topic per label and no background is Labeled LDA (Ramage et al. 2009); anything else is PLDA
    (Ramage et al. 2011). The parameters are the settings of docs/settings.md, with scikit-learn's
    `random_state` for `seed` and `n_jobs` for `threads`. Labels are taken as given, never merged or pruned.

    Documents are strings, lists of tokens, or a sparse matrix of word counts. A document's labels are
    one label, a list of them, or a row of a 0/1 matrix, and `predict` answers in the same form.
    """

    topics_per_label: int | Mapping[Any, int] = _DEFAULT.topics_per_label
    background_topics: int = _DEFAULT.background_topics
    alpha: float | Sequence[float] | None = _DEFAULT.alpha
    eta: float | Sequence[float] | None = _DEFAULT.eta
    term_weight: str | None = _DEFAULT.term_weight
    n_sweeps: int = _DEFAULT.n_sweeps
    burn_in: int = _DEFAULT.burn_in
    learn_alpha: bool = _DEFAULT.learn_alpha
    train_unlabelled: bool = _DEFAULT.train_unlabelled
    inference: str = _DEFAULT.inference
    inference_prior: float = _DEFAULT.inference_prior
    inference_sweeps: int = _DEFAULT.inference_sweeps
    scorer: str = _DEFAULT.scorer
    validation_fraction: float = _DEFAULT.validation_fraction
    tokeniser: str = _DEFAULT.tokeniser
    strip_html: bool = _DEFAULT.strip_html
    language: str = _DEFAULT.language
    word_forms: str = _DEFAULT.word_forms
    stop_list: str = _DEFAULT.stop_list
    stop_words: Sequence[str] = _DEFAULT.stop_words
    phrases: bool = _DEFAULT.phrases
    min_count: int = _DEFAULT.min_count
    min_df: int = _DEFAULT.min_df
    max_df: float = _DEFAULT.max_df
    max_words: int | None = _DEFAULT.max_words
    random_state: int | np.random.RandomState | None = _DEFAULT.seed
    n_jobs: int | None = None

    def fit(self, documents: Any, labels: Any, words: Iterable[str] | None = None) -> Self:
        """Train. `words` names the columns of a count matrix."""
        settings = self._settings()
        classes, named = Classes.learn(labels)
        if is_matrix(documents):
            if settings.only(VocabularySettings) != VocabularySettings():
                raise InputError("Vocabulary settings need texts or tokens. Filter a matrix as you make it.")
            bags = as_counts(documents)
            vocabulary = column_vocabulary(bags.shape[1], words)
            _check_lengths(bags.shape[0], len(named))
        else:
            token_settings = settings.only(TokenSettings)
            tokens = as_tokens(documents, token_settings, self._threads)
            _check_lengths(len(tokens), len(named))
            trained = tokens.select((named.list.len() > 0).to_numpy() | settings.train_unlabelled)
            vocabulary = learn_vocabulary(
                lambda: [trained], token_settings, settings.only(VocabularySettings)
            )
            bags = vocabulary.encode(tokens)
        plan = LabelPlan.identity(named)
        examples = Examples(bags, label_matrix(named, plan.labels))
        return self._adopt(
            fit_tagger(examples, vocabulary, plan, settings.only(ModelSettings), Runtime(self._threads)),
            classes,
        )

    def transform(self, documents: Any) -> np.ndarray:
        """Documents x topics: each topic's share, the background's last. All 0 if no word is known."""
        return np.vstack(self._each(documents, lambda evidence: evidence.topic_shares))

    def fit_transform(self, documents: Any, labels: Any) -> np.ndarray:
        return self.fit(documents, labels).transform(documents)

    def decision_function(self, documents: Any) -> np.ndarray:
        """Documents x `classes_`: scores from 0 to 1, calibrated if there was validation data."""
        return np.vstack(
            self._each(documents, lambda evidence: self._by_class(self.tagger_.ranker.scores(evidence)))
        )

    def predict(self, documents: Any) -> Any:
        """Each document's labels. One with no known words gets none: an empty list, or None."""

        def choose(evidence: Evidence) -> sparse.csr_array:
            ranker = self.tagger_.ranker
            return sparse.csr_array(self._by_class(ranker.choose(ranker.scores(evidence))))

        chosen = sparse.vstack(self._each(documents, choose), format="csr")
        return self._classes.answers(chosen)

    def score(self, documents: Any, labels: Any) -> float:
        """Accuracy if training had one label a document, and otherwise LRAP. Unlabelled ones do not count."""
        scores = self.decision_function(documents)
        named = self._classes.named(labels)
        _check_lengths(len(scores), len(named))
        if not (labelled := (named.list.len() > 0).to_numpy()).any():
            raise InputError("No document has a label to score against.")
        truth = self._by_class(label_matrix(self.tagger_.plan.apply(named), self.tagger_.labels).toarray())
        ranks, offsets = true_ranks(truth[labelled], scores[labelled])
        if self.tagger_.ranker.single_label:
            return float((ranks == 1).sum() / labelled.sum())
        return float(average_precisions(ranks, offsets).mean())

    def explain(self, documents: Any, labels: Any = None, words: bool = False) -> pl.DataFrame:
        """The passages credited to each document's `labels`, or to its predicted ones.

        `id` is the document's place, and `start` and `end` count characters of its text (or of its tokens
        joined by spaces). With `words`, each passage also lists its words' shares.
        """
        check_is_fitted(self)
        if is_matrix(documents):
            raise InputError("Passages need the words' order: give texts or token lists, not a count matrix.")
        frame = as_frame(documents)
        named = self._classes.named([None] * len(frame) if labels is None else labels)
        _check_lengths(len(frame), len(named))
        frame = frame.with_columns(id=np.arange(len(frame)), labels=named)
        passages = self.tagger_.explain(frame, words, self._threads)
        values = self._classes.values
        return passages.with_columns(pl.col("label").replace_strict(list(map(str, values)), values))

    def top_words(self, count: int = 10) -> dict[str, list[str]]:
        """Each topic's heaviest words, by the topic's name."""
        return {topic["name"]: topic["top_words"] for topic in self.summary(count)["topics"]}

    def summary(self, top_words: int = 10) -> dict[str, Any]:
        """What `lablda topics --json` prints."""
        check_is_fitted(self)
        return self.tagger_.summary(top_words)

    @property
    def topic_names_(self) -> list[str]:
        return self.tagger_.topic_names

    @property
    def vocabulary_(self) -> list[str]:
        return self.tagger_.vocabulary.words.to_list()

    @property
    def components_(self) -> np.ndarray:
        """Topics x `vocabulary_`: each topic's distribution over the words, made dense on request."""
        return self.tagger_.topics.word_distributions()

    @property
    def log_likelihoods_(self) -> list[tuple[int, float]]:
        """(Sweep, log-likelihood per word), every ten sweeps."""
        return self.tagger_.topics.trace

    def save(self, path: str | Path) -> None:
        """Write one self-contained file, which `lablda predict` reads too."""
        check_is_fitted(self)
        self.tagger_.save(path, classes=asdict(self._classes), settings=self._given)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a model that `save` or `lablda run` wrote."""
        tagger, extras = Tagger.load_with_extras(path)
        given = extras.get("settings", {})
        settings = Settings.parse(**given)
        model = cls(
            **{name: getattr(settings, name) for name in given if name != "seed"}, random_state=settings.seed
        )
        model._given = given
        return model._adopt(
            tagger, Classes(**extras.get("classes", {"values": tagger.labels, "form": "lists"}))
        )

    def _settings(self) -> Settings:
        given = {
            name: value.tolist() if hasattr(value, "tolist") else value
            for name, value in self.get_params().items()
        }
        seed, _ = given.pop("random_state"), given.pop("n_jobs")
        given["seed"] = seed if isinstance(seed, int) else int(check_random_state(seed).randint(2**31))
        if isinstance(self.topics_per_label, Mapping):
            given["topics_per_label"] = {str(label): count for label, count in self.topics_per_label.items()}
        settings = Settings.parse(**given)
        self._given = settings.model_dump(mode="json", include=set(given))
        return settings

    @property
    def _threads(self) -> int | None:
        return self.n_jobs if self.n_jobs and self.n_jobs > 0 else None

    def _adopt(self, tagger: Tagger, classes: Classes) -> Self:
        self.tagger_, self._classes, self.classes_ = tagger, classes, np.array(classes.values)
        self._columns = places_in(pl.Series(tagger.labels), pl.Series(list(map(str, classes.values))))
        return self

    def _by_class(self, by_label: np.ndarray) -> np.ndarray:
        """The model sorts its labels as text, where 10 comes before 9, and lacks any that never occurs."""
        if np.array_equal(self._columns, np.arange(by_label.shape[1])):
            return by_label
        return by_label[:, self._columns] * (self._columns >= 0)

    def _each(self, documents: Any, job: Callable[[Evidence], Any]) -> list[Any]:
        check_is_fitted(self)
        tagger = self.tagger_
        if is_matrix(documents):
            bags = as_counts(documents)
        else:
            bags = tagger.vocabulary.encode(
                as_tokens(documents, tagger.vocabulary.token_settings, self._threads)
            )
        if bags.shape[1] != len(tagger.vocabulary):
            raise InputError(
                f"The matrix has {bags.shape[1]:,} columns, and the model {len(tagger.vocabulary):,} words."
            )
        return tagger.ranker.witnesses.in_batches(job, bags, self._threads)

    def _html_repr(self) -> str:
        if not hasattr(self, "tagger_"):
            return str(super()._html_repr())
        from lablda_core.report.notebook import summary_html

        return summary_html(self.summary())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = tags.classifier_tags.multi_label = True
        return tags


def _check_lengths(documents: int, labels: int) -> None:
    if documents != labels:
        raise InputError(f"There are {documents:,} documents, and labels for {labels:,}.")
