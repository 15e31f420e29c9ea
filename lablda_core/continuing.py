"""What a fit takes over from the model before it."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.model.training import WarmStart
from lablda_core.scoring.validation import Choice
from lablda_core.settings import ModelSettings
from lablda_core.tagger import Tagger
from lablda_core.text.vocabulary import Vocabulary, places_in

# Shares of n_sweeps that continued training runs, after a small change of the corpus and after a large one.
_FEW_SWEEPS, _MORE_SWEEPS = 0.08, 0.25


@dataclass(frozen=True)
class Earlier:
    """A model to continue from."""

    tagger: Tagger
    keep_choices: bool  # it has the same labels, and its term weight, eta and calibration still suit

    def choice(self) -> Choice:
        kept, topics = self.tagger, self.tagger.topics
        smoothing = float(topics.eta.sum() / topics.sizes.mean())
        return Choice(topics.weights.scheme, smoothing, kept.blended, kept.calibrations, kept.confidence)

    def shortened(self, settings: ModelSettings) -> ModelSettings:
        sweeps = round(settings.n_sweeps * (_FEW_SWEEPS if self.keep_choices else _MORE_SWEEPS))
        return settings.model_copy(update={"n_sweeps": max(1, sweeps), "burn_in": 0})

    def start(self, vocabulary: Vocabulary, labels: list[str], topic_labels: np.ndarray) -> WarmStart:
        """The counts, matched by term and by label, so that each topic keeps its place in its label."""
        earlier = self.tagger
        old = earlier.topics
        words = places_in(vocabulary.terms, earlier.vocabulary.terms)
        topics = places_in(_topic_keys(labels, topic_labels), _topic_keys(earlier.labels, old.topic_labels))
        pairs = old.counts.tocoo()
        kept = (words[pairs.row] >= 0) & (topics[pairs.col] >= 0)
        places = (words[pairs.row[kept]], topics[pairs.col[kept]])
        counts = sparse.csr_array((pairs.data[kept], places), shape=(len(vocabulary), len(topic_labels)))
        alpha = np.full(len(topic_labels), np.median(old.alpha))
        alpha[topics[topics >= 0]] = old.alpha[topics >= 0]
        return WarmStart(counts, alpha)


def _topic_keys(labels: list[str], topic_labels: np.ndarray) -> pl.Series:
    owners = pl.DataFrame({"owner": [*(f"label {label}" for label in labels), "background"]})[topic_labels]
    return owners.select(pl.format("{} {}", pl.int_range(pl.len()).over("owner"), "owner")).to_series()
