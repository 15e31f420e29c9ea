"""A trained model with its names: text in, labels and passages out. One file holds all of it."""

import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.archive import read_archive, write_archive
from lablda_core.errors import InputError
from lablda_core.labels import LabelPlan
from lablda_core.model.topics import Topics
from lablda_core.scoring.examples import label_matrix
from lablda_core.scoring.predictions import Picks, pick, predictions_table
from lablda_core.scoring.ranker import Ranker
from lablda_core.settings import ModelSettings
from lablda_core.summary import name_topics, summarise
from lablda_core.text.tokeniser import HAS_TEXT, documents_of, tokenise
from lablda_core.text.vocabulary import Vocabulary

if TYPE_CHECKING:
    from lablda_core.attribution.chain import LabelWords
    from lablda_core.scoring.evidence import Evidence

FORMAT = 1


@dataclass(frozen=True)
class Tagger:
    vocabulary: Vocabulary
    plan: LabelPlan
    ranker: Ranker
    n_documents: int

    @cached_property
    def labels(self) -> list[str]:
        return self.plan.labels

    @property
    def topics(self) -> Topics:
        return self.ranker.witnesses.topics

    @property
    def settings(self) -> ModelSettings:
        """As used, with the term weight and eta filled in."""
        return self.ranker.witnesses.settings

    @property
    def label_documents(self) -> np.ndarray:
        return self.ranker.witnesses.label_documents

    @cached_property
    def word_documents(self) -> np.ndarray:
        """How many training documents hold each word."""
        weights = self.topics.weights
        return np.rint(self.n_documents * np.exp(-weights.idf)) * (weights.occurrences > 0)

    @cached_property
    def topic_names(self) -> list[str]:
        return name_topics(self.labels, self.topics.topic_labels)

    def summary(self, top_words: int = 10) -> dict[str, Any]:
        return summarise(self, top_words)

    def encode(self, documents: pl.Series, threads: int | None = None) -> sparse.csr_array:
        """Documents x words, from texts or lists of tokens."""
        return self.vocabulary.encode(tokenise(documents, self.vocabulary.token_settings, threads))

    def tag(self, frame: pl.DataFrame, top_k: int, threads: int | None = None) -> pl.DataFrame:
        """id, labels, ranking and reason, for each row of a corpus frame."""

        def best(evidence: "Evidence") -> Picks:
            scores = self.ranker.scores(evidence)
            return pick(scores, self.ranker.choose(scores), top_k)

        picks = self.ranker.witnesses.in_batches(best, self.encode(documents_of(frame), threads), threads)
        return predictions_table(frame.select("id", has_text=HAS_TEXT), picks, self.labels)

    def explain(self, frame: pl.DataFrame, words: bool = False, threads: int | None = None) -> pl.DataFrame:
        """Each row's passages, credited to its own labels if the model knows any, else to predicted ones."""
        from lablda_core.attribution.passages import credit_words, to_passages

        documents = documents_of(frame)
        labelled = label_matrix(self.plan.apply(frame["labels"]), self.labels)
        if len(unlabelled := np.flatnonzero(np.diff(labelled.indptr) == 0)):
            predicted = self.ranker.predict(self.encode(documents[unlabelled], threads), threads).tocoo()
            places = (unlabelled[predicted.row].astype(np.int32), predicted.col)
            labelled = labelled + sparse.csr_array((predicted.data, places), shape=labelled.shape)
        tokens = credit_words(
            frame["text"], documents, labelled, self.vocabulary, self.topics, self._label_words, threads
        )
        passages = to_passages(tokens, frame["text"], words)
        names = {
            "row": frame["id"].gather(passages["row"]),
            "label": pl.Series(self.labels).gather(passages["label"]),
        }
        return passages.with_columns(**names).rename({"row": "id"})

    @cached_property
    def _label_words(self) -> "LabelWords":
        from lablda_core.attribution.passages import label_words

        return label_words(self.topics)

    def save(self, path: str | Path, **extras: Any) -> None:
        """`extras` are JSON values that `load_with_extras` gives back."""
        members = {
            "lablda": {"format": FORMAT, "documents": self.n_documents, **extras},
            "vocabulary/": self.vocabulary.to_members(),
            "labels": self.plan.to_json(),
            "ranker/": self.ranker.to_members(),
        }
        write_archive(Path(path), members)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        return cls.load_with_extras(path)[0]

    @classmethod
    def load_with_extras(cls, path: str | Path) -> tuple[Self, dict[str, Any]]:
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
            vocabulary = Vocabulary.from_members(members["vocabulary/"])
            plan, ranker = LabelPlan.from_json(members["labels"]), Ranker.from_members(members["ranker/"])
            tagger = cls(vocabulary, plan, ranker, about["documents"])
            if tagger.topics.label_counts.shape != (len(vocabulary), len(plan.labels)):
                raise ValueError("its parts do not fit together")
        except InputError:
            raise
        except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError, RuntimeError) as error:
            raise InputError(
                f"{path} is damaged or is not a lablda model; use an earlier version or train again."
            ) from error
        return tagger, about
