"""Whether a batch of tagged documents has moved away from what the model was trained on."""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.special import bdtrc, pdtrik

from lablda_core.corpus.names import listed
from lablda_core.labels.usage import NONE_OF_THESE
from lablda_core.report.outcomes import count_outcomes
from lablda_core.report.wording import percent
from lablda_core.scoring.decisions import NO_KNOWN_WORDS, NO_TEXT, NONE_APPLIES, SURE, UNFAMILIAR, UNSURE
from lablda_core.tagger import Tagger
from lablda_core.text.bags import count_words, word_frequencies
from lablda_core.text.tokeniser import documents_of, tokenise
from lablda_core.text.vocabulary import places_in

# New documents are always somewhat less familiar than held-out ones, so a share must first grow this much.
_TOLERATED_GROWTH = 2.5
_BY_CHANCE = 0.001
_USUALLY_UNFAMILIAR = 0.015  # at least
_LOW = 0.1  # the quantile of held-out documents' best scores below which a score is low
_USUAL_COUNT, _SHIFTED_SHARE = 0.99, 0.1  # a quantile of a label's count; and the documents beyond those


@dataclass(frozen=True)
class BatchFigures:
    outcomes: Counter[str]  # tagged, or the reason
    first_choices: Counter[str]  # of the familiar documents, so that the precision asked for plays no part
    low_scores: int

    @classmethod
    def of(cls, tags: pl.DataFrame, tagger: Tagger) -> Self:
        """From rows of the predictions table."""
        reason = pl.col("reason").fill_null("")
        familiar = tags.filter(reason.is_in(["", UNSURE, NONE_APPLIES]))
        best = pl.col("ranking").list.first().struct["label"]
        first = familiar.select(pl.when(reason == NONE_APPLIES).then(pl.lit(NONE_OF_THESE)).otherwise(best))
        low = familiar.filter(reason != NONE_APPLIES, pl.col("score") < _low_score(tagger))
        return cls(
            count_outcomes(tags), Counter(dict(first.to_series().value_counts().iter_rows())), len(low)
        )

    def drift(self, tagger: Tagger) -> list[str]:
        """A sentence for each sign of it."""
        signs = self._strangers(tagger), self._doubt(), self._shift(tagger)
        return [sign for sign in signs if sign]

    def _strangers(self, tagger: Tagger) -> str | None:
        usual = _USUALLY_UNFAMILIAR
        if tagger.confidence:
            usual = max(usual, 1 - tagger.confidence.held_out.coverage(0))
        strangers = self.outcomes[UNFAMILIAR] + self.outcomes[NO_KNOWN_WORDS]
        documents = self.outcomes.total() - self.outcomes[NO_TEXT]
        if not _has_grown(strangers, documents, usual):
            return None
        share = percent(strangers / documents, 0)
        return f"{share} of the documents are unfamiliar, where about {percent(usual, 0)} is usual."

    def _doubt(self) -> str | None:
        if not _has_grown(self.low_scores, documents := self.first_choices.total(), _LOW):
            return None
        share = percent(self.low_scores / documents, 0)
        return f"{share} of the familiar documents have a low score, where up to {percent(_LOW, 0)} is usual."

    def _shift(self, tagger: Tagger) -> str | None:
        documents, usual = self.first_choices.total(), tagger.label_documents / tagger.n_documents
        # A model gives some labels more often than they are true, and that is no drift.
        if tagger.confidence:
            held_out = tagger.confidence.held_out
            given = np.bincount(held_out.labels[held_out.is_best], minlength=len(usual))
            usual = np.maximum(usual, given / held_out.documents)
        counts = np.array([self.first_choices[label] for label in tagger.labels])
        excess = (counts - np.ceil(pdtrik(_USUAL_COUNT, documents * usual + 0.5))).clip(min=0)
        if not excess.sum() >= max(_SHIFTED_SHARE * documents, 3):
            return None
        risen = [tagger.plan.names[label] for label in np.argsort(-excess, kind="stable") if excess[label]]
        return f"The mix of labels has shifted towards {listed(risen, 3)}."


def new_words(documents: pl.DataFrame, tagger: Tagger, most: int) -> list[tuple[str, int]]:
    """The words that the model lacks, with how many of the documents hold each. One is not enough."""
    tokens = tokenise(documents_of(documents), tagger.vocabulary.token_settings)
    unknown = tokens.words.filter(tagger.vocabulary.is_unknown(tokens.words)).unique()
    counts = count_words(tokens.ids, tokens.offsets, places_in(unknown, tokens.words), len(unknown))
    holders = word_frequencies(counts.indices, counts.data, len(unknown))[1]
    words = pl.DataFrame({"word": unknown, "documents": holders}).filter(holders > 1)
    return words.sort("documents", "word", descending=[True, False]).head(most).rows()


def _low_score(tagger: Tagger) -> float:
    if not (tagger.confidence and len(tagger.confidence.held_out.scores)):
        return 0
    held_out = tagger.confidence.held_out
    # Where nearly every score is near 1, the lowest tenth is not low.
    return min(float(np.quantile(held_out.scores[held_out.is_best], _LOW)), SURE)


def _has_grown(count: int, documents: int, usual: float) -> bool:
    tolerated = min(_TOLERATED_GROWTH * usual, (1 + usual) / 2)
    return count > 0 and bool(bdtrc(count - 1, documents, tolerated) < _BY_CHANCE)
