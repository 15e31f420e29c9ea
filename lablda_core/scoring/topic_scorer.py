"""The topic model as a scorer: each label's share of a document, and features that qualify it."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from scipy import sparse

from lablda_core.archive import Members
from lablda_core.model.allowed import BACKGROUND
from lablda_core.model.inference import Inference
from lablda_core.model.topics import Topics
from lablda_core.model.word_rows import WordRows, multiply, multiply_dense, word_rows
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.scorer import DefaultWeights, Features, LabelStatistics
from lablda_core.settings import ModelSettings
from lablda_core.text.bags import with_values

_TINY = np.float32(1e-12)


@dataclass(frozen=True)
class TopicScorer:
    rankings: ClassVar[tuple[str, ...]] = ("log_share", "overlap")
    default_weights: ClassVar[DefaultWeights] = DefaultWeights(alone=1.0, in_blend=0.2)

    topics: Topics
    settings: ModelSettings

    def topic_shares(self, batch: Batch, targets: sparse.csr_array | None = None) -> np.ndarray:
        """With `targets`, over each document's own labels' topics and the background; all if it has none."""
        allowed = None
        if targets is not None:
            allowed = (targets @ self.topics.label_topics.T).toarray() > 0
            allowed |= (self.topics.topic_labels == BACKGROUND) | ~allowed.any(axis=1, keepdims=True)
        return self._inference.shares(batch.counts, self.topics.weights.apply(batch.counts), allowed)

    def label_shares(self, topic_shares: np.ndarray) -> np.ndarray:
        """Each label's part of what the background leaves."""
        shares = topic_shares
        if not self.topics.is_labeled_lda:
            shares = np.ascontiguousarray(topic_shares @ self.topics.label_topics)
        return shares / (shares.sum(axis=1, keepdims=True) + _TINY)

    def features(self, batch: Batch, labels: LabelStatistics, main_only: bool) -> Features:
        weighted = self.topics.weights.apply(batch.counts)
        share = self.label_shares(self._inference.shares(batch.counts, weighted))
        log_share = np.log(share + np.float32(1e-3 / share.shape[1]))
        if main_only:
            return {"log_share": log_share}
        relative_share = _over_best(share)
        cooccurrence = _cooccurrence(relative_share, labels)
        return {
            "share": share,
            "log_share": log_share,
            "relative_share": relative_share,
            "rarity": labels.rarity,
            "rarity_squared": labels.rarity**2,
            "log_share_by_rarity": log_share * labels.rarity,
            "relative_share_by_rarity": relative_share * labels.rarity,
            "cooccurrence": cooccurrence,
            "log_cooccurrence": np.log(cooccurrence + labels.frequency / 20),
            "likelihood": self._likelihood(weighted),
            "overlap": self._overlap(weighted),
        }

    def to_members(self) -> Members:
        return self.topics.to_members()

    def _likelihood(self, weighted: sparse.csr_array) -> np.ndarray:
        """Mean log-probability of the words under the label alone, less that under the best label."""
        mean = multiply(weighted, self._log_counts) / (weighted.sum(axis=1)[:, None] + _TINY)
        mean -= self._log_sizes
        return mean - mean.max(axis=1, keepdims=True)

    def _overlap(self, weighted: sparse.csr_array) -> np.ndarray:
        """The words against the square root of the label's distribution, in which no one word can lead."""
        sizes = np.sqrt(self.topics.label_sizes).astype(np.float32) + _TINY
        return _over_best(multiply(weighted, self._root_counts) / sizes)

    @cached_property
    def _inference(self) -> Inference:
        return Inference(self.topics, self.settings)

    @cached_property
    def _log_sizes(self) -> np.ndarray:
        return np.log(self.topics.label_sizes + self.topics.eta.sum()).astype(np.float32)

    @cached_property
    def _log_counts(self) -> WordRows:
        counts = self.topics.label_counts
        return word_rows(with_values(counts, np.log1p(counts.data / np.float32(self.topics.eta.mean()))))

    @cached_property
    def _root_counts(self) -> WordRows:
        counts = self.topics.label_counts
        return word_rows(with_values(counts, np.sqrt(counts.data)))


def _cooccurrence(relative_share: np.ndarray, labels: LabelStatistics) -> np.ndarray:
    """How often the label stands beside the document's leading labels (after Rubin et al. 2012)."""
    leading = np.square(relative_share) * (relative_share > 0.2)
    leading /= leading.sum(axis=1, keepdims=True) + _TINY
    return multiply_dense(leading, labels.conditional)


def _over_best(values: np.ndarray) -> np.ndarray:
    return values / (values.max(axis=1, keepdims=True) + _TINY)
