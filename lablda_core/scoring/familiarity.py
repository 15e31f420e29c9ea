"""How like the training documents a new one is, measured against those that validation held out."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from lablda_core.model.weights import TermWeights
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.calibration import LEFT_OUT
from lablda_core.text.bags import with_values

_UNFAMILIAR_SHARE = 0.011  # of documents like the training ones
_ODDITIES, _MOST_ODDITIES = 3, 0.03  # held-out documents that never set the limit; and their largest share
_UNSEEN = np.float32(0.3)  # the training documents that an unknown word counts as having
_LEAD_WEIGHT = 1.3  # against the words' commonness
# In a corpus of very like documents, the least like is still no stranger.
_LEAST_SPREAD_OF_WORDS, _LEAST_SPREAD_OF_LEAD, _MILDEST_LIMIT = 0.3, 0.15, -3.0
_CLOSED = 0.02  # with a smaller share of documents that bring a new word, the texts come from templates
_THIN_SHARE = 0.05
_SHORT_SHARE, _SHORT_OF_MEDIAN = 0.003, 0.2  # a text is short if it is below both


class Signs(NamedTuple):
    """Of each document."""

    words: np.ndarray  # how many distinct ones it has
    known: np.ndarray  # how many of them training met
    commonness: np.ndarray  # their sum of `word_commonness`
    lead: np.ndarray  # of the best label's logit over the mean, which a softmax would hide

    @classmethod
    def of(cls, batch: Batch, commonness: np.ndarray, logits: np.ndarray) -> Self:
        known, summed = (with_values(batch.counts, np.ones_like(batch.counts.data)) @ commonness).T
        lead = logits.max(axis=1) - logits.mean(axis=1, where=logits > LEFT_OUT / 2)
        return cls(batch.distinct_words, known, summed + batch.unknown_words * np.log(_UNSEEN), lead)

    def mean_commonness(self, usual: float) -> np.ndarray:
        """With one usual word added, so that a single word does not decide."""
        return (self.commonness + usual) / (self.words + 1)

    def diluted_lead(self, dilution: float) -> np.ndarray:
        return self.lead * ((self.known + 1) / (self.words + 1)) ** dilution


def word_commonness(weights: TermWeights, documents: int) -> np.ndarray:
    """Words x 2: whether training met it, and the logarithm of how many of so many `documents` hold it."""
    is_met = weights.occurrences > 0
    return np.column_stack([is_met, np.log(documents * np.exp(-weights.idf) * is_met + _UNSEEN)])


@dataclass(frozen=True)
class Familiarity:
    """A text is unfamiliar if its words are rare and no label stands out, or if it is far shorter than the
    training documents and its lead is below their median.
    """

    documents: int  # that the validation's models trained on
    usual_commonness: float
    dilution: float  # how far unknown words lower the lead
    commonness_weight: float
    lead_weight: float
    limit: float
    spread: float
    short: float
    lead_when_short: float
    few_known: float  # words; with fewer, a text is thinner than the held-out ones that scores were fitted on

    @classmethod
    def learn(cls, held_out: Signs, training: Batch, has_margins: bool) -> Self:
        """Without a linear model's margins there are only shares, and one known word can take them all."""
        usual = float(held_out.commonness.sum() / max(held_out.words.sum(), 1))
        is_closed = (held_out.known < held_out.words).mean() < _CLOSED
        dilution = 0 if has_margins or is_closed else 1
        commonness, lead = held_out.mean_commonness(usual), held_out.diluted_lead(dilution)
        least = _LEAST_SPREAD_OF_WORDS, _LEAST_SPREAD_OF_LEAD * lead.mean()
        if is_closed:  # Such texts do not show how much real ones vary.
            least = (usual - np.log(_UNSEEN)) / 2, 2 * least[1]
        weights = np.array([1, _LEAD_WEIGHT]) / np.maximum([commonness.std(), lead.std()], least).clip(
            min=1e-3
        )
        likeness, lengths = weights[0] * commonness + weights[1] * lead, training.distinct_words
        share = _UNFAMILIAR_SHARE + min(_ODDITIES / len(lead), _MOST_ODDITIES)
        limit = min(np.quantile(likeness, share), likeness.mean() + _MILDEST_LIMIT)
        short = min(np.quantile(lengths, _SHORT_SHARE), np.median(lengths) * _SHORT_OF_MEDIAN)
        figures = usual, dilution, *weights, limit, max(likeness.std(), 1), short, np.median(lead)
        return cls(len(training), *map(float, [*figures, np.quantile(held_out.known, _THIN_SHARE)]))

    def margins(self, signs: Signs) -> np.ndarray:
        """Below 0 for an unfamiliar document. The unit is the held-out documents' standard deviation."""
        commonness, lead = signs.mean_commonness(self.usual_commonness), signs.diluted_lead(self.dilution)
        margins = self.commonness_weight * commonness + self.lead_weight * lead - self.limit
        when_short = np.minimum(margins, self.lead_weight * (lead - self.lead_when_short))
        return np.where(signs.words < self.short, when_short, margins) / self.spread

    def ceilings(self, signs: Signs) -> np.ndarray:
        """The highest score that so few known words can bear, by a rule of succession: 1 with enough."""
        ceilings = (signs.known + 2) / (signs.known + 3) * (self.few_known + 3) / (self.few_known + 2)
        return ceilings.clip(max=1).astype(np.float32)[:, None]
