"""A linear model on n-grams, as a scorer for the blend. It sees what short texts are told apart by."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from scipy import sparse

from lablda_core.archive import Members, sparse_from_members, sparse_to_members
from lablda_core.compiled import kernel
from lablda_core.model.word_rows import WordRows, multiply, word_rows
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.scorer import DefaultWeights, Features, LabelStatistics, margin_features
from lablda_core.scoring.solvers import fit_softmax, fit_svm
from lablda_core.settings import TokenSettings
from lablda_core.tables import evenly
from lablda_core.text.bags import with_values
from lablda_core.text.ngrams import Keys, NGramVocabulary, hash_ngrams, hash_words
from lablda_core.text.tokeniser import tokenise_with_symbols

_SHORTEST_OPENING, _LONGEST_OPENING = 150, 3000  # characters read of each text
# The characters that training may read in all: of whole texts, and of as many texts as possible.
_BUDGET, _BUDGET_FOR_OPENINGS = 8_000_000, 16_000_000
_LABELS_THAT_HALVE_IT = 1024
_MOST_NGRAMS, _MOST_CELLS = 400_000, 100_000_000  # the second is n-grams x labels
_MOSTLY_KNOWN = 0.6
_COST, _EPOCHS, _NEGLIGIBLE = 1.5, 8, 0.015
_SOFTMAX_LABELS = range(25, 257)  # with fewer the SVM is better, and with more it is leaner
_SOFTMAX_SCALE = 8  # about how much larger its logits are than an SVM's margins


@dataclass(frozen=True)
class NGramModel:
    rankings: ClassVar[tuple[str, ...]] = ("ngram_margin",)
    default_weights: ClassVar[DefaultWeights] = DefaultWeights(alone=5.0, in_blend=5.0)

    token_settings: TokenSettings
    characters: int
    skipped: np.ndarray  # hashes of the words that the user's filters drop
    vocabulary: NGramVocabulary
    importance: np.ndarray  # [n-grams]
    weights: sparse.csr_array  # n-grams x labels
    bias: np.ndarray

    @classmethod
    def fit(cls, examples: Examples, seed: int, threads: int | None) -> Self:
        examples, characters = _affordable(examples)
        examples = examples.with_label_texts()
        targets, token_settings = examples.targets, examples.vocabulary.token_settings
        tokens = tokenise_with_symbols(examples.documents.texts, token_settings, characters)
        skipped = hash_words(tokens.words.filter(examples.vocabulary.is_filtered_out(tokens.words)))
        found = hash_ngrams(tokens, skipped)
        vocabulary, counts = NGramVocabulary.learn(found, min(_MOST_NGRAMS, _MOST_CELLS // targets.shape[1]))
        importance = _importance(counts, targets)
        features = _weighted(counts, importance, vocabulary)
        if examples.single_label and targets.shape[1] in _SOFTMAX_LABELS:
            weights = fit_softmax(features, targets, _NEGLIGIBLE * _SOFTMAX_SCALE / 2, seed) / _SOFTMAX_SCALE
            bias = np.zeros(targets.shape[1], np.float32)
        else:
            weights, bias = fit_svm(features, targets, _COST, _EPOCHS, _NEGLIGIBLE, seed, threads)
        return cls(token_settings, characters, skipped, vocabulary, importance, weights, bias)

    @cached_property
    def _rows(self) -> WordRows:
        return word_rows(self.weights)

    def features(self, batch: Batch, labels: LabelStatistics, main_only: bool) -> Features:
        features = _weighted(self.vocabulary.count(self._ngrams(batch)), self.importance, self.vocabulary)
        return margin_features("ngram_margin", multiply(features, self._rows) + self.bias, labels, main_only)

    def recognises(self, batch: Batch) -> np.ndarray:
        found = self._ngrams(batch)
        return self.vocabulary.count(found).sum(axis=1) > _MOSTLY_KNOWN * np.diff(found.offsets)

    def _ngrams(self, batch: Batch) -> Keys:
        return hash_ngrams(
            tokenise_with_symbols(batch.texts, self.token_settings, self.characters), self.skipped
        )

    def to_members(self) -> Members:
        return {
            "about": {"token_settings": self.token_settings.model_dump(), "characters": self.characters},
            "skipped": self.skipped,
            "keys": self.vocabulary.keys,
            "importance": self.importance,
            "weights/": sparse_to_members(self.weights),
            "bias": self.bias,
        }

    @classmethod
    def from_members(cls, members: Members) -> Self:
        about, weights = members["about"], sparse_from_members(members["weights/"])
        keys = members["keys"]
        if (
            not len(keys) == len(members["importance"]) == weights.shape[0]
            or (np.diff(keys, prepend=0) < 0).any()
        ):
            raise ValueError("its n-grams do not fit together")
        vocabulary, settings = NGramVocabulary(keys), TokenSettings(**about["token_settings"])
        return cls(
            settings,
            about["characters"],
            members["skipped"],
            vocabulary,
            members["importance"],
            weights,
            members["bias"],
        )


def _affordable(examples: Examples) -> tuple[Examples, int]:
    """The documents to train on, and how many characters of each. Long texts say most in their opening."""
    lengths = examples.documents.texts.str.len_chars().to_numpy().astype(np.int64)
    cost = 1 + examples.targets.shape[1] / _LABELS_THAT_HALVE_IT
    characters = _LONGEST_OPENING
    while (work := lengths.clip(max=characters).sum() * cost) > _BUDGET and characters > _SHORTEST_OPENING:
        characters = max(characters * 9 // 10, _SHORTEST_OPENING)
    affordable = len(examples) * _BUDGET_FOR_OPENINGS // max(int(work), 1)
    return examples.take(evenly(np.arange(len(examples)), affordable)), characters


def _importance(counts: sparse.csr_array, targets: sparse.csr_array) -> np.ndarray:
    """High for an n-gram that keeps to few labels (low entropy), unless one document is all that says so."""
    holders = with_values(counts, np.ones_like(counts.data))
    sizes = targets.sum(axis=0).clip(min=1).astype(np.float32)
    by_label = sparse.diags_array(1 / sizes) @ targets.T.astype(np.float32) @ holders
    totals = np.bincount(by_label.indices, by_label.data, counts.shape[1])
    sums = np.bincount(by_label.indices, by_label.data * np.log(by_label.data), counts.shape[1])
    entropy = np.log(totals) - sums / totals
    documents = np.bincount(counts.indices, minlength=counts.shape[1])
    focus = 1.1 - entropy / np.log(max(targets.shape[1], 2))
    return (focus * np.sqrt(documents / (documents + 1))).astype(np.float32)


def _weighted(
    counts: sparse.csr_array, importance: np.ndarray, vocabulary: NGramVocabulary
) -> sparse.csr_array:
    values = _weigh(counts.indptr, counts.indices, counts.data, importance, vocabulary.first_piece)
    return with_values(counts, values)


@kernel
def _weigh(
    starts: np.ndarray, ngrams: np.ndarray, counts: np.ndarray, importance: np.ndarray, first_piece: int
) -> np.ndarray:
    """Rows of unit length, half of it in words and pairs and half in pieces of words, which are far more."""
    values = np.empty(len(ngrams), np.float32)
    for document in range(len(starts) - 1):
        words = pieces = np.float32(1e-12)
        for entry in range(starts[document], starts[document + 1]):
            count, is_piece = counts[entry], ngrams[entry] >= first_piece
            value = values[entry] = importance[ngrams[entry]] * (1 + np.log(count) if count > 1 else 1)
            words += np.float32(0 if is_piece else value * value)
            pieces += np.float32(value * value if is_piece else 0)
        words, pieces = np.float32((2 * words) ** -0.5), np.float32((2 * pieces) ** -0.5)
        for entry in range(starts[document], starts[document + 1]):
            values[entry] *= pieces if ngrams[entry] >= first_piece else words
    return values
