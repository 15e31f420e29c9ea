"""Documents in their own words, known to the model or not, set beside the model's topics."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.model.clustering import log_lifts
from lablda_core.model.weights import TermWeights
from lablda_core.scoring.predictions import Picks
from lablda_core.settings import PredictSettings
from lablda_core.tagger import Tagger
from lablda_core.text.bags import count_words, word_frequencies
from lablda_core.text.tokeniser import documents_of, tokenise
from lablda_core.text.tokens import Tokens
from lablda_core.text.vocabulary import places_in

_AT_ONCE = 1000  # documents, against all labels
_USUAL_WORDS = 3  # added to a word's observed and expected weight, so that a rare one's ratio stays near 1


@dataclass(frozen=True)
class Words:
    terms: pl.Series
    shown: pl.Series  # each term's commonest form
    weights: TermWeights
    known: sparse.csr_array  # terms x labels
    known_sizes: np.ndarray  # [labels] with the words that these documents lack

    @classmethod
    def of(cls, tagger: Tagger, frame: pl.DataFrame, threads: int | None) -> Self:
        """Those that are in two documents at least, of these and of training."""
        tokens = _tokens(tagger, frame, threads)
        forms = pl.DataFrame({"term": tagger.vocabulary.rules.apply(tokens.words), "word": tokens.words})
        forms = forms.with_columns(uses=np.bincount(tokens.ids, minlength=len(forms))).drop_nulls()
        forms = forms.sort("uses", "word", descending=True).unique("term", keep="first", maintain_order=True)
        bags, places = (
            _count(tagger, tokens, forms["term"]),
            places_in(tagger.vocabulary.terms, forms["term"]),
        )
        occurrences, holders = word_frequencies(bags.indices, bags.data, len(forms))
        holders = holders + tagger.word_documents[places] * (places >= 0)
        kept = holders > 1
        idf = np.log((len(frame) + tagger.n_documents + 1) / holders[kept], dtype=np.float32)

        counts = tagger.topics.subject_counts() * (np.arange(len(tagger.labels)) != tagger.plan.none_of_these)
        known = (counts.tocsr()[places[kept]] * (places[kept] >= 0)[:, None]).tocsr()
        weights = TermWeights("tfidf", occurrences[kept], idf)
        return cls(forms["term"].filter(kept), forms["word"].filter(kept), weights, known, counts.sum(axis=0))


@dataclass(frozen=True)
class Sample:
    words: Words
    tfidf: sparse.csr_array  # documents x words
    scores: sparse.csr_array  # documents x labels: the model's, for each document's first few
    known_fit: np.ndarray  # [documents] to the best label's topic

    @classmethod
    def of(cls, tagger: Tagger, words: Words, frame: pl.DataFrame, threads: int | None) -> Self:
        tfidf = words.weights.apply(_count(tagger, _tokens(tagger, frame, threads), words.terms))
        picks = Picks.joined(tagger.picks(tagger.encode(frame, threads), PredictSettings(), threads))
        lifts = log_lifts(words.known, words.known_sizes, tagger.label_documents.clip(min=1))
        slices = (tfidf[first : first + _AT_ONCE] @ lifts for first in range(0, len(frame), _AT_ONCE))
        known_fit = np.concatenate([fits.max(axis=1).toarray() for fits in slices])
        return cls(words, tfidf, picks.as_matrix(len(tagger.labels)), known_fit)

    def leading_words(self, own: sparse.csr_array, count: int) -> list[str]:
        """Those that set some rows of `tfidf` apart. Each is in three of them, so none gives one away."""
        weights, holders = word_frequencies(own.indices, own.data, own.shape[1])
        lifts = weights / weights.sum() * self.totals.sum() / (self.totals + 1e-9)
        top = np.argsort(-weights * np.log1p(lifts) * (holders > 2), kind="stable")[:count]
        return self.words.shown.gather(top[holders[top] > 2]).to_list()

    @cached_property
    def lengths(self) -> np.ndarray:
        return self.tfidf.sum(axis=1)

    @cached_property
    def totals(self) -> np.ndarray:
        return self.tfidf.sum(axis=0)

    @cached_property
    def best_scores(self) -> np.ndarray:
        return self.scores.max(axis=1).toarray().clip(1e-3, 1 - 1e-3)

    @cached_property
    def log_odds(self) -> np.ndarray:
        return np.log(self.best_scores / (1 - self.best_scores))

    @cached_property
    def excess(self) -> np.ndarray:
        """For each word, the logarithm of its weight here over what this mix of labels should bring."""
        by_label = (self.lengths / self.scores.sum(axis=1).clip(min=1e-9)) @ self.scores
        expected = self.words.known @ (by_label / self.words.known_sizes.clip(min=1e-9))
        usual = _USUAL_WORDS * self.tfidf.data.mean()
        return np.log((self.totals + usual) / (expected + usual))


def _tokens(tagger: Tagger, frame: pl.DataFrame, threads: int | None) -> Tokens:
    return tokenise(documents_of(frame), tagger.vocabulary.token_settings, threads)


def _count(tagger: Tagger, tokens: Tokens, terms: pl.Series) -> sparse.csr_array:
    numbers = places_in(terms, tagger.vocabulary.rules.apply(tokens.words))
    return count_words(tokens.ids, tokens.offsets, numbers, len(terms))
