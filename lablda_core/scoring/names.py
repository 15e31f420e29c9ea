"""Whether a text names a label, as a scorer for the blend. For a rare tag, that is most of the evidence."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.archive import Members, sparse_from_members, sparse_to_members
from lablda_core.model.word_rows import WordRows, multiply, word_rows
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.scorer import DefaultWeights, Features, LabelStatistics
from lablda_core.text.bags import count_words, with_values
from lablda_core.text.tokeniser import tokenise
from lablda_core.text.vocabulary import places_in

_WHOLE = 0.999  # of a name, against rounding


@dataclass(frozen=True)
class LabelNames:
    rankings: ClassVar[tuple[str, ...]] = ("name_share",)
    default_weights: ClassVar[DefaultWeights] = DefaultWeights(alone=0.0, in_blend=1.5)

    stems: sparse.csr_array  # words x the stems that the names have
    shares: sparse.csr_array  # stems x labels: each stem's part of the name, the rarer the larger
    precision: np.ndarray  # [labels] how often a document with the whole name has the label
    recall: np.ndarray  # [labels] how often a document with the label has the whole name

    @classmethod
    def fit(cls, examples: Examples, seed: int, threads: int | None) -> Self:
        assert examples.label_names
        vocabulary = examples.vocabulary
        names = tokenise(examples.label_names.texts, vocabulary.token_settings)
        of_names = _stems(vocabulary.rules.apply(names.words))
        known = of_names.drop_nulls().unique(maintain_order=True)
        parts = count_words(names.ids, names.offsets, places_in(known, of_names), len(known))
        of_words = places_in(known, _stems(vocabulary.terms))
        stems = count_words(of_words, np.arange(len(of_words) + 1), None, len(known))

        present = _present(examples, stems)
        idf = np.log((len(examples) + 2) / (present.sum(axis=0) + 1)).astype(np.float32)
        parts = with_values(parts, idf[parts.indices])
        shares = (sparse.diags_array(1 / (parts.sum(axis=1) + np.float32(1e-9))) @ parts).T.tocsr()

        whole = present @ shares > _WHOLE
        named, documents = whole.sum(axis=0), examples.targets.sum(axis=0)
        both = whole.multiply(examples.targets).sum(axis=0)
        usual_recall = (both.sum() + 1) / (documents.sum() + 2)
        precision, recall = (both + 0.3) / (named + 2), (both + 2 * usual_recall) / (documents + 2)
        return cls(stems, shares, precision.astype(np.float32), recall.astype(np.float32))

    @cached_property
    def _rows(self) -> WordRows:
        return word_rows(self.shares)

    def features(self, batch: Batch, labels: LabelStatistics, main_only: bool) -> Features:
        share = multiply(_present(batch, self.stems), self._rows)
        if main_only:
            return {"name_share": share}
        whole = share > _WHOLE
        return {
            "name_share": share,
            "whole_name": whole.astype(np.float32),
            "name_precision": whole * np.log(self.precision),
            "name_missing": ~whole * np.log1p(-self.recall),
            "name_by_rarity": whole * labels.rarity,
        }

    def to_members(self) -> Members:
        matrices = {"stems/": sparse_to_members(self.stems), "shares/": sparse_to_members(self.shares)}
        return matrices | {"precision": self.precision, "recall": self.recall}

    @classmethod
    def from_members(cls, members: Members) -> Self:
        stems, shares = sparse_from_members(members["stems/"]), sparse_from_members(members["shares/"])
        if stems.shape[1] != shares.shape[0]:
            raise ValueError("its names do not fit together")
        return cls(stems, shares, members["precision"], members["recall"])


def _stems(words: pl.Series) -> pl.Series:
    """Crude, and the same in every language: "tests" meets "test", and "debugger" meets "debugging"."""
    return words.str.replace(r"^(.{3,}?)(?:ing|ies|es|ed|s|e|y)$", "$1").str.head(5)


def _present(documents: Batch | Examples, stems: sparse.csr_array) -> sparse.csr_array:
    """Documents x stems, 1 where the document has the stem."""
    counts = documents.counts @ stems
    return with_values(counts, np.ones_like(counts.data))
