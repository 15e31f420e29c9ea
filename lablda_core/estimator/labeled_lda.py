"""Labeled LDA and PLDA as a scikit-learn estimator. It runs the same code as the flow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted

from lablda_core.corpus.split import text_fingerprints
from lablda_core.encoder.encoding import Encoder
from lablda_core.errors import InputError
from lablda_core.estimator.classes import Classes
from lablda_core.estimator.documents import as_counts, as_frame, as_tokens, column_vocabulary, is_matrix
from lablda_core.fitting import Fitting, can_train
from lablda_core.labels import LabelPlan
from lablda_core.labels.usage import or_none
from lablda_core.model.training import Runtime
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.blend import NGRAMS
from lablda_core.scoring.examples import Examples, label_matrix
from lablda_core.scoring.predictions import Picks, predictions_table
from lablda_core.settings import ModelSettings, PredictSettings, Settings, TokenSettings, VocabularySettings
from lablda_core.summary import summarise_model
from lablda_core.tagger import Tagger
from lablda_core.text import HAS_TEXT
from lablda_core.text.vocabulary import learn_vocabulary, places_in

_DEFAULT = Settings()


@dataclass(repr=False, eq=False)
class LabeledLDA(ClassifierMixin, TransformerMixin, BaseEstimator):
    """Topics that carry their labels' names.

    One topic per label and no background is Labeled LDA (Ramage et al. 2009); anything else is PLDA
    (Ramage et al. 2011). The parameters are the settings of docs/settings.md, with scikit-learn's
    `random_state` for `seed` and `n_jobs` for `threads`. Labels are taken as given, never merged or pruned.

    Documents are strings, lists of tokens, or a sparse matrix of word counts. A document's labels are
    one label, a list of them, or a row of a 0/1 matrix, and `predict` answers in the same form.
    """

    topics_per_label: int | str | Mapping[Any, int] = _DEFAULT.topics_per_label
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
    encoder: str | None = _DEFAULT.encoder
    keep_examples: bool = _DEFAULT.keep_examples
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

    def fit(self, X: Any, y: Any, words: Iterable[str] | None = None) -> Self:
        """Train on the documents `X` and their labels `y`. `words` names the columns of a count matrix."""
        settings = self._settings()
        token_settings, filters = settings.only(TokenSettings), settings.only(VocabularySettings)
        self.__dict__.pop("feature_names_in_", None)
        counts = as_counts(self, X, fitting=True) if is_matrix(X) else None
        classes, named = Classes.learn(y)
        named = or_none(named, is_answered=classes.form == "matrix" and not settings.train_unlabelled)
        has_labels = (named.list.len() > 0).to_numpy()
        if counts is not None:
            if filters != VocabularySettings():
                raise InputError("Vocabulary settings need texts or tokens. Filter a matrix as you make it.")
            batch = Batch(counts)
            _check_lengths(len(batch), len(named))
            words = getattr(self, "feature_names_in_", None) if words is None else words
            vocabulary = column_vocabulary(counts.shape[1], words)
        else:
            tokens, texts = as_tokens(X, token_settings, self._threads)
            _check_lengths(len(tokens), len(named))
            trained = tokens.select(has_labels | settings.train_unlabelled)
            vocabulary = learn_vocabulary(lambda: [trained], token_settings, filters)
            batch = Batch.of(tokens, vocabulary, texts)
        plan, model_settings = LabelPlan.identity(named), settings.only(ModelSettings)
        rows = np.flatnonzero(can_train(batch.has_words, has_labels, model_settings))
        encoder = Encoder.find(settings.encoder, settings.strip_html) if settings.encoder else None
        targets, ids = label_matrix(named, plan.labels), pl.int_range(len(batch), eager=True)
        examples = Examples(batch, targets, vocabulary, ids, encoder=encoder).take(rows)
        tagger = Fitting(examples, plan, model_settings, self._threads).fit(Runtime(self._threads))
        if NGRAMS in tagger.blended:  # So the texts are at hand, which from token lists takes time.
            tagger = replace(tagger, fingerprints=np.unique(text_fingerprints(examples.documents.texts)))
        return self._adopt(tagger, classes)

    def transform(self, X: Any) -> np.ndarray:
        """Documents x topics: each topic's share, the background's last. All 0 if no word is known."""
        batch = self._batch(X)
        return self.tagger_.topic_shares(batch, self._threads)

    def transform_within(self, X: Any, y: Any) -> np.ndarray:
        """As `transform`, but over each document's own labels and the background. With no label, over all."""
        batch, named = self._batch(X), self._classes.named(y)
        _check_lengths(len(batch), len(named))
        return self.tagger_.topic_shares(batch, self._threads, self.tagger_.targets_of(named))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """The names of `transform`'s columns."""
        check_is_fitted(self)
        return np.array(self.topic_names_, object)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Documents x `classes_`. A document with no known words gets the labels' shares of training."""
        batch = self._batch(X)
        scores = self._by_class(self.tagger_.scores(batch, self._threads)).astype(np.float64)
        scores[~scores.any(axis=1)] = self._class_priors
        if not self.tagger_.single_label or self.tagger_.plan.none_of_these is not None:
            return scores
        # The doubt that any class is right is shared among them all.
        scores += (1 - scores.sum(axis=1, keepdims=True)).clip(min=0) / scores.shape[1]
        return scores / scores.sum(axis=1, keepdims=True)

    def decision_function(self, X: Any) -> np.ndarray:
        """Documents x `classes_`, from 0 to 1. But one label out of two gives the log-odds of the second."""
        check_is_fitted(self)
        if self._classes.form != "one":
            return self._by_class(self.tagger_.scores(self._batch(X), self._threads))
        chances = self.predict_proba(X)
        return chances if len(self.classes_) > 2 else np.diff(np.log(chances.clip(min=1e-300)))[:, 0]

    def predict(self, X: Any) -> Any:
        """Each document's labels. An unfamiliar one gets none; or its likeliest, if it must have one."""
        batch = self._batch(X)
        if self._classes.form != "one":
            return self._classes.answers(self._by_class(self.tagger_.predict(batch, self._threads)))
        picks = Picks.joined(self.tagger_.picks(batch, PredictSettings(top_k=1), self._threads))
        places = np.full(len(batch), self._class_priors.argmax())
        places[picks.n_ranked > 0] = np.argsort(self._columns)[picks.ranked]
        return self.classes_[places]

    def decide(self, X: Any, min_precision: float | None = None, top_k: int = _DEFAULT.top_k) -> pl.DataFrame:
        """The table of `lablda predict`: `labels`, which may be empty, `ranking`, `reason` and `score`."""
        settings, batch = PredictSettings.parse(min_precision=min_precision, top_k=top_k), self._batch(X)
        has_text = batch.texts.to_frame("text").select(HAS_TEXT).to_series() if batch.read_texts else True
        rows = pl.DataFrame({"id": np.arange(len(batch))}).with_columns(has_text=has_text)
        table = predictions_table(rows, self.tagger_.picks(batch, settings, self._threads), self.tagger_.plan)
        ranked = pl.element().struct.with_fields(self._as_class(pl.field("label")))
        return table.with_columns(
            pl.col("labels").list.eval(self._as_class(pl.element())), pl.col("ranking").list.eval(ranked)
        )

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Accuracy if training had one label a document, and otherwise LRAP. Unlabelled ones do not count."""
        batch, named, tagger = self._batch(X), self._classes.named(y), self.tagger_
        _check_lengths(len(batch), len(named))
        named = or_none(named, self._classes.form == "matrix" and tagger.plan.none_of_these is not None)
        if not (has_labels := (named.list.len() > 0).to_numpy()).any():
            raise InputError("No document has a label to score against.")
        _, picks, verdicts = tagger.evaluate(batch, named, self._threads, PredictSettings(top_k=1))
        earned = verdicts["hit" if tagger.single_label else "average_precision"].to_numpy()
        if self._classes.form == "one":
            is_commonest = named.list.contains(str(self._classes.values[self._class_priors.argmax()]))
            is_ranked = Picks.joined(picks).n_ranked > 0
            earned = np.where(is_ranked[has_labels], earned, is_commonest.to_numpy()[has_labels])
        weights = None if sample_weight is None else np.asarray(sample_weight)[has_labels]
        return float(np.average(earned, weights=weights))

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
        return passages.with_columns(self._as_class(pl.col("label")))

    def top_words(self, count: int = 10) -> dict[str, list[str]]:
        """Each topic's heaviest words, by the topic's name."""
        return {topic["name"]: topic["top_words"] for topic in self.summary(count)["topics"]}

    def summary(self, top_words: int = 10) -> dict[str, Any]:
        """What `lablda topics --json` prints."""
        check_is_fitted(self)
        return summarise_model(self.tagger_, top_words)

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
    def load(cls, path: str | Path, encoder: str | None = None) -> Self:
        """Read a model that `save` or `lablda run` wrote. `encoder` says where its encoder now is."""
        tagger = Tagger.load(path, encoder)
        given = tagger.extras.get("settings", {})
        settings = Settings.parse(**given)
        parameters = {name: getattr(settings, name) for name in given if name != "seed"}
        model = cls(**parameters, random_state=settings.seed)
        model._given = given
        classes = tagger.extras.get("classes", {"values": tagger.plan.real_labels, "form": "lists"})
        return model._adopt(tagger, Classes(**classes))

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
        self.n_features_in_ = len(tagger.vocabulary)  # the kernels trust a matrix to be this wide
        self._columns = places_in(pl.Series(tagger.labels), pl.Series(list(map(str, classes.values))))
        return self

    @property
    def _class_priors(self) -> np.ndarray:
        documents = self._by_class(self.tagger_.label_documents[None])[0]
        return documents / (documents.sum() if self.tagger_.single_label else self.tagger_.n_documents)

    def _as_class(self, label: pl.Expr) -> pl.Expr:
        return label.replace_strict(list(map(str, self._classes.values)), self._classes.values)

    def _by_class(self, by_label: Any) -> Any:
        """The model sorts its labels as text, where 10 comes before 9, and lacks any that never occurs."""
        if np.array_equal(self._columns, np.arange(by_label.shape[1])):
            return by_label
        by_class = by_label[:, self._columns.clip(min=0)] * (self._columns >= 0)
        return by_class.tocsr() != 0 if sparse.issparse(by_class) else by_class

    def _batch(self, documents: Any) -> Batch:
        check_is_fitted(self)
        if is_matrix(documents):
            return Batch(as_counts(self, documents, fitting=False))
        vocabulary = self.tagger_.vocabulary
        tokens, texts = as_tokens(documents, vocabulary.token_settings, self._threads)
        return Batch.of(tokens, vocabulary, texts)

    def _html_repr(self) -> str:
        if not hasattr(self, "tagger_"):
            return str(super()._html_repr())
        from lablda_core.report.page import summary_html

        return summary_html(self.summary())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.sparse = tags.classifier_tags.multi_label = True
        tags.input_tags.positive_only = True
        tags.input_tags.categorical = True  # the one tag that says that a matrix holds whole numbers
        tags.classifier_tags.poor_score = True  # on the checks' points in a plane, which are no texts
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def _check_lengths(documents: int, labels: int) -> None:
    if documents != labels:
        raise InputError(f"There are {documents:,} documents, and labels for {labels:,}.")
