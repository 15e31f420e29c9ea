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
_UNSEEN = 0.3  # the training documents that an unknown word counts as having
_LEAD_WEIGHT = 1.3  # against the words' commonness
# In a corpus of very like documents, the least like is still no stranger.
_LEAST_SPREAD_OF_WORDS, _LEAST_SPREAD_OF_LEAD, _MILDEST_LIMIT = 0.3, 0.15, -3.0
_SHORT_SHARE, _SHORT_OF_MEDIAN = 0.003, 0.2  # a text is short if it is below both


class Signs(NamedTuple):
    """Of each document."""

    words: np.ndarray  # how many distinct ones it has, known or not
    commonness: np.ndarray  # their sum of `word_commonness`
    lead: np.ndarray  # of the best label's logit over the mean, which a softmax would hide

    @classmethod
    def of(cls, batch: Batch, commonness: np.ndarray, logits: np.ndarray) -> Self:
        known = with_values(batch.counts, np.ones_like(batch.counts.data)) @ commonness
        lead = logits.max(axis=1) - logits.mean(axis=1, where=logits > LEFT_OUT / 2)
        return cls(batch.distinct_words, known + batch.unknown_words * np.log(_UNSEEN), lead)


def word_commonness(weights: TermWeights, documents: int) -> np.ndarray:
    """The logarithm of how many out of so many training `documents` would hold each word."""
    return np.log(documents * np.exp(-weights.idf) * (weights.occurrences > 0) + np.float32(_UNSEEN))


@dataclass(frozen=True)
class Familiarity:
    """A text is unfamiliar if its words are rare and no label stands out, or if it is far shorter than the
    training documents and its lead is below their median.
    """

    documents: int  # that the validation's models trained on
    usual_commonness: float
    commonness_weight: float
    lead_weight: float
    limit: float
    spread: float
    short: float
    lead_when_short: float

    @classmethod
    def learn(cls, held_out: Signs, training: Batch) -> Self:
        usual = float(held_out.commonness.sum() / max(held_out.words.sum(), 1))
        commonness, lead = _mean_commonness(held_out, usual), held_out.lead
        commonness_weight = 1 / max(commonness.std(), _LEAST_SPREAD_OF_WORDS)
        lead_weight = _LEAD_WEIGHT / max(lead.std(), _LEAST_SPREAD_OF_LEAD * lead.mean(), 1e-3)
        likeness = commonness_weight * commonness + lead_weight * lead
        share = _UNFAMILIAR_SHARE + min(_ODDITIES / len(lead), _MOST_ODDITIES)
        figures = (
            commonness_weight,
            lead_weight,
            min(np.quantile(likeness, share), likeness.mean() + _MILDEST_LIMIT),
            max(likeness.std(), 1),
            min(
                np.quantile(lengths := training.distinct_words, _SHORT_SHARE),
                np.median(lengths) * _SHORT_OF_MEDIAN,
            ),
            np.median(lead),
        )
        return cls(len(training), usual, *map(float, figures))

    def margins(self, signs: Signs) -> np.ndarray:
        """Below 0 for an unfamiliar document. The unit is the held-out documents' standard deviation."""
        commonness = self.commonness_weight * _mean_commonness(signs, self.usual_commonness)
        margins = commonness + self.lead_weight * signs.lead - self.limit
        when_short = np.minimum(margins, self.lead_weight * (signs.lead - self.lead_when_short))
        return np.where(signs.words < self.short, when_short, margins) / self.spread


def _mean_commonness(signs: Signs, usual: float) -> np.ndarray:
    """With one usual word added, so that a single word does not decide."""
    return (signs.commonness + usual) / (signs.words + 1)
