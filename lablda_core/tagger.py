"""A trained model with its names: text in, labels and passages out. One file holds all of it."""

import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeVar

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.archive import Members, read_archive, write_archive
from lablda_core.attribution.nearest import KeptExamples
from lablda_core.encoder.encoding import Encoder
from lablda_core.errors import InputError
from lablda_core.evaluation.verdicts import Truth, Verdicts, judge, verdict_table
from lablda_core.labels import LabelPlan
from lablda_core.labels.usage import without_none
from lablda_core.model.allowed import name_topics
from lablda_core.model.topics import Topics
from lablda_core.scoring.batch import Batch, map_slices
from lablda_core.scoring.blend import TOPICS
from lablda_core.scoring.calibration import Calibration
from lablda_core.scoring.confidence import Confidence
from lablda_core.scoring.decisions import Decisions
from lablda_core.scoring.ensemble import Ensemble
from lablda_core.scoring.examples import label_matrix
from lablda_core.scoring.precision import HeldOutTags
from lablda_core.scoring.predictions import Picks, pick, predictions_table
from lablda_core.scoring.scorer import joined
from lablda_core.settings import ModelSettings, PredictSettings
from lablda_core.text import HAS_TEXT
from lablda_core.text.tokeniser import documents_of, tokenise
from lablda_core.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from lablda_core.attribution.chain import LabelWords

T = TypeVar("T")

FORMAT = 3


class Evaluated(NamedTuple):
    verdicts: dict[str, pl.DataFrame]  # by scorer, a row for each document that has labels
    picks: list[Picks]  # of every document
    own: pl.DataFrame  # the verdicts of the scorer that gives the tags


@dataclass(frozen=True)
class Tagger:
    vocabulary: Vocabulary
    plan: LabelPlan
    _ensemble: Ensemble
    n_documents: int
    _examples: KeptExamples | None = None
    fingerprints: np.ndarray | None = None  # of the training documents' texts, if they were read
    extras: dict[str, Any] = field(default_factory=dict)  # what `save` was given, in a loaded model

    @property
    def labels(self) -> list[str]:
        return self.plan.labels

    @property
    def topics(self) -> Topics:
        return self._ensemble.topic_scorer.topics

    @property
    def settings(self) -> ModelSettings:
        """As used, with the term weight and eta filled in."""
        return self._ensemble.topic_scorer.settings

    @property
    def calibrations(self) -> dict[str, Calibration]:
        return self._ensemble.calibrations

    @property
    def confidence(self) -> Confidence | None:
        return self._ensemble.confidence

    @property
    def held_out_tags(self) -> HeldOutTags | None:
        return self.confidence.held_out.without(self.plan.none_of_these) if self.confidence else None

    @property
    def blended(self) -> list[str]:
        """The scorers beside the topic model."""
        return list(self._ensemble.blended)

    @property
    def encoder(self) -> Encoder | None:
        return self._ensemble.encoder

    @property
    def expects_wordless(self) -> bool:
        """Whether it may tag a text that has no word of the vocabulary."""
        return self._ensemble.expects_wordless

    @property
    def single_label(self) -> bool:
        """Whether every training document had one label, so that a new one gets one too."""
        return self._ensemble.single_label

    @property
    def label_documents(self) -> np.ndarray:
        return self._ensemble.labels.documents

    @cached_property
    def word_documents(self) -> np.ndarray:
        """How many training documents hold each word."""
        weights = self.topics.weights
        return np.rint(self.n_documents * np.exp(-weights.idf)) * (weights.occurrences > 0)

    @cached_property
    def topic_names(self) -> list[str]:
        return name_topics(self.labels, self.topics.topic_labels)

    @cached_property
    def topic_titles(self) -> list[str]:
        words = self.vocabulary.words.to_numpy()
        return [", ".join(words[top]) for top in self.topics.title_words()]

    def encode(self, frame: pl.DataFrame, threads: int | None = None) -> Batch:
        """The documents of a corpus frame, in the model's words."""
        tokens = tokenise(documents_of(frame), self.vocabulary.token_settings, threads)
        batch = Batch.of(tokens, self.vocabulary, lambda: frame["text"])
        vectors = frame.get_column(self.encoder.column, default=None) if self.encoder else None
        return batch if vectors is None else replace(batch, vectors=vectors.to_numpy())

    def targets_of(self, labels: pl.Series) -> sparse.csr_array:
        """Documents x labels, from each document's labels as it has them."""
        return label_matrix(without_none(self.plan.apply(labels)), self.labels)

    def topic_shares(
        self, batch: Batch, threads: int | None = None, targets: sparse.csr_array | None = None
    ) -> np.ndarray:
        """Documents x topics. With `targets`, only a document's own labels and the background have any."""

        def shares(rows: slice, part: Batch) -> np.ndarray:
            return self._ensemble.topic_scorer.topic_shares(part, None if targets is None else targets[rows])

        return np.vstack(map_slices(shares, batch, len(self.topics.alpha), threads))

    def leading_subtopics(
        self, batch: Batch, targets: sparse.csr_array, threads: int | None = None
    ) -> pl.DataFrame:
        """For each `row` and each `label` of it that has sub-topics: the largest `topic`, and its `share`."""

        def of_slice(rows: slice, part: Batch) -> pl.DataFrame:
            own = targets[rows]
            shares = self._ensemble.topic_scorer.topic_shares(part, own) * self.topics.is_subtopic
            row, topic = np.nonzero(shares * (np.diff(own.indptr) > 0)[:, None])
            label = self.topics.topic_labels[topic]
            return pl.DataFrame(
                {"row": row + rows.start, "label": label, "topic": topic, "share": shares[row, topic]}
            )

        found = pl.concat(map_slices(of_slice, batch, len(self.topics.alpha), threads))
        return found.filter(
            pl.int_range(pl.len()).over("row", "label") == pl.col("share").arg_max().over("row", "label")
        )

    def likeliest(self, batch: Batch, count: int, threads: int | None = None) -> Picks:
        """As `picks`, but where no label applies, that is ranked like one."""
        return Picks.joined(self._map(lambda _, part: pick(self._decide(part), count), batch, threads))

    def scores(self, batch: Batch, threads: int | None = None) -> np.ndarray:
        """Documents x labels, from 0 to 1. All 0 for a document that the model knows nothing in."""
        return np.vstack(self._map(lambda _, part: self._decide(part).scores, batch, threads))

    def predict(self, batch: Batch, threads: int | None = None) -> sparse.csr_array:
        """Documents x labels, true for each label given."""

        def given(_: slice, part: Batch) -> sparse.csr_array:
            return sparse.csr_array(self._decide(part).without(self.plan.none_of_these).chosen)

        return sparse.vstack(self._map(given, batch, threads), format="csr")

    def tag(self, frame: pl.DataFrame, settings: PredictSettings, threads: int | None = None) -> pl.DataFrame:
        """The predictions table, for each row of a corpus frame."""
        picks = self.picks(self.encode(frame, threads), settings, threads)
        return predictions_table(frame.select("id", has_text=HAS_TEXT), picks, self.plan)

    def picks(self, batch: Batch, settings: PredictSettings, threads: int | None = None) -> list[Picks]:
        pick_from = self._picker(settings)
        return self._map(lambda _, part: pick_from(self._decide(part)), batch, threads)

    def threshold_for(self, precision: float | None) -> float:
        """The score that a tag needs. Infinite if the held-out documents do not show that precision."""
        if not precision:
            return 0
        return self.held_out_tags.threshold_for(precision) if self.held_out_tags else np.inf

    def evaluate(
        self,
        batch: Batch,
        labels: pl.Series,
        threads: int | None = None,
        settings: PredictSettings | None = None,
        unranked: tuple[str, ...] = (),
    ) -> Evaluated:
        """Set each scorer against the documents' `labels`, and tag all documents in the same pass.

        The labels go through the label plan. One that the model lacks is a miss. The `unranked` come last.
        """
        truth = Truth.of(self.plan.apply(labels, keep_unknown=True), self.labels)
        ensemble, is_ranked = self._ensemble, ~np.isin(self.labels, unranked)
        own, pick_from = ensemble.name_for(batch), self._picker(settings or PredictSettings())
        judged = list(self.calibrations) if own == self.settings.scorer else [own]

        def of_slice(rows: slice, part: Batch) -> tuple[dict[str, Verdicts], Picks]:
            labelled = np.flatnonzero(truth.n_true[rows])
            names, theirs = judged if len(labelled) else [], truth.take(rows.start + labelled)
            features = joined(ensemble.features(part, topics_only=own == TOPICS))
            decided = {name: ensemble.decide(part, name, features) for name in names or [own]}
            verdicts = {
                name: judge(
                    theirs, decided[name].scores[labelled] * is_ranked, decided[name].chosen[labelled]
                )
                for name in names
            }
            return verdicts, pick_from(decided[own])

        verdicts, picks = zip(*self._map(of_slice, batch, threads), strict=True)
        tables = {name: verdict_table([each[name] for each in verdicts if each]) for name in judged}
        return Evaluated(tables, list(picks), tables[own])

    def explain(self, frame: pl.DataFrame, words: bool = False, threads: int | None = None) -> pl.DataFrame:
        """Each row's passages, credited to its own labels if the model knows any, else to predicted ones."""
        from lablda_core.attribution.grounds import tags_with_grounds, with_notes
        from lablda_core.attribution.passages import credit_words, to_passages

        targets = self.targets_of(frame["labels"])
        unlabelled = np.flatnonzero(np.diff(targets.indptr) == 0)
        batch = self.encode(frame[unlabelled], threads)

        def tags_of(rows: slice, part: Batch) -> pl.DataFrame:
            tags = tags_with_grounds(self._ensemble, part, self.plan.none_of_these)
            if self._examples:
                pairs = tags["row"].to_numpy(), tags["label"].to_numpy()
                tags = tags.with_columns(self._examples.nearest(part, *pairs, self.topics.weights))
            return tags.with_columns(row=unlabelled[rows][tags["row"]])

        tags = pl.concat(self._map(tags_of, batch, threads))
        places = tags["row"].cast(pl.Int32).to_numpy(), tags["label"].cast(pl.Int32).to_numpy()
        targets = targets + sparse.csr_array((np.ones(len(tags), bool), places), shape=targets.shape)
        tokens = credit_words(frame, targets, self.vocabulary, self.topics, self._label_words, threads)
        passages = with_notes(to_passages(tokens, frame["text"], words), tags)
        names = {
            "row": frame["id"].gather(passages["row"]),
            "label": pl.Series(self.labels).gather(passages["label"]),
        }
        if self.plan.has_names:
            names["name"] = pl.Series(self.plan.names).gather(passages["label"])
        if self.topics.is_subtopic.any():
            leading = self.leading_subtopics(self.encode(frame, threads), targets, threads)
            keys = passages.select("row", "label").cast(leading.select("row", "label").schema)
            topics = keys.join(leading, on=["row", "label"], how="left", maintain_order="left")["topic"]
            names["topic"] = pl.Series(self.topic_names).gather(topics)
            names["title"] = pl.Series(self.topic_titles).gather(topics)
        return passages.with_columns(**names).rename({"row": "id"})

    def _decide(self, batch: Batch) -> Decisions:
        return self._ensemble.decide(batch, self._ensemble.name_for(batch))

    def _picker(self, settings: PredictSettings) -> Callable[[Decisions], Picks]:
        threshold, none_of_these = self.threshold_for(settings.min_precision), self.plan.none_of_these
        return lambda decisions: pick(decisions.at_least(threshold).without(none_of_these), settings.top_k)

    def _map(self, job: Callable[[slice, Batch], T], batch: Batch, threads: int | None) -> list[T]:
        if batch.read_texts:
            batch = batch.with_vectors(self.encoder, threads)
        return map_slices(job, batch, len(self.topics.alpha), threads)

    @cached_property
    def _label_words(self) -> "LabelWords":
        from lablda_core.attribution.passages import label_words

        return label_words(self.topics)

    def save(self, path: str | Path, **extras: Any) -> None:
        members = {
            "lablda": {"format": FORMAT, "documents": self.n_documents, **extras},
            "vocabulary/": self.vocabulary.to_members(),
            "labels": self.plan.to_json(),
            "ranker/": self._ensemble.to_members(),
            **({"examples/": self._examples.to_members()} if self._examples else {}),
            **({} if self.fingerprints is None else {"fingerprints": self.fingerprints}),
        }
        write_archive(Path(path), members)

    @classmethod
    def load(cls, path: str | Path, encoder: str | None = None) -> Self:
        """`encoder` says where the model's encoder is, if that has changed."""
        if not Path(path).is_file():
            raise InputError(f"There is no model file at {path}.")
        try:
            about = read_archive(Path(path), only="lablda.json")["lablda"]
            if about["format"] > FORMAT:
                raise InputError(
                    f"{path} has model format {about['format']}, and this lablda reads up to {FORMAT}; "
                    "upgrade lablda."
                )
            members = read_archive(Path(path))
            vocabulary = Vocabulary.from_members(_migrated(members, about["format"])["vocabulary/"])
            plan, ensemble = LabelPlan.from_json(members["labels"]), Ensemble.from_members(members["ranker/"])
            ensemble = ensemble.with_encoder_at(encoder) if encoder else ensemble
            examples = KeptExamples.from_members(members["examples/"]) if "examples/" in members else None
            fingerprints = members.get("fingerprints")
            tagger = cls(vocabulary, plan, ensemble, about["documents"], examples, fingerprints, about)
            if tagger.topics.label_counts.shape != (len(vocabulary), len(plan.labels)):
                raise ValueError("its parts do not fit together")
        except InputError:
            raise
        except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError, RuntimeError) as error:
            raise InputError(
                f"{path} is damaged or is not a lablda model; use an earlier version or train again."
            ) from error
        return tagger


def _migrated(members: Members, stored_format: int) -> Members:
    """The members of a file of an earlier format, as this one has them."""
    tokenising = members["vocabulary/"]["about"]["token_settings"]
    if stored_format < 2 and tokenising["tokeniser"] == "unicode":
        tokenising["tokeniser"] = "unicode-1"
    return members
