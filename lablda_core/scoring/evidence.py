"""What a model can say for and against each label of a document, as named features.

No feature names a label, so weights learned for them on a few documents serve rare and new labels too.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from scipy import sparse

from lablda_core.compiled import in_threads
from lablda_core.model.inference import Inference
from lablda_core.model.topics import Topics
from lablda_core.model.word_rows import WordRows, multiply, multiply_dense, word_rows
from lablda_core.scoring.linear import LinearSVM
from lablda_core.settings import ModelSettings
from lablda_core.text.bags import with_values

T = TypeVar("T")

TOPIC_FEATURES = (
    "share", "log_share", "relative_share", "rarity", "rarity_squared", "log_share_by_rarity",
    "relative_share_by_rarity", "company", "log_company", "likelihood", "overlap",
)  # fmt: skip
LINEAR_FEATURES = ("margin", "relative_margin", "margin_by_rarity")

_TINY = np.float32(1e-12)
_BATCH_CELLS = 1 << 17  # documents x topics at a time: small enough to stay in the processor's cache


@dataclass(frozen=True)
class Witnesses:
    """The trained parts that features come from."""

    topics: Topics
    together: sparse.csr_array  # labels x labels: training documents that have both
    linear: LinearSVM | None
    settings: ModelSettings

    def in_batches(
        self, job: Callable[["Evidence"], T], bags: sparse.csr_array, threads: int | None
    ) -> list[T]:
        """`job` on the evidence for each run of documents, in order."""
        size = int(np.clip(_BATCH_CELLS // len(self.topics.alpha), 8, 512))

        def run(start: int) -> T:
            return job(Evidence(self, bags[start : start + size], start))

        # The first batch builds the cached tables that the threads then share.
        return [run(0), *in_threads(run, range(size, bags.shape[0], size), threads)]

    @cached_property
    def label_documents(self) -> np.ndarray:
        return self.together.diagonal().astype(np.int64)

    @cached_property
    def frequency(self) -> np.ndarray:
        smoothed = self.label_documents + 0.5
        return (smoothed / smoothed.sum()).astype(np.float32)

    @cached_property
    def inference(self) -> Inference:
        return Inference(self.topics, self.settings)

    @cached_property
    def companions(self) -> WordRows:
        """Labels x labels: how often the second stands on a document of the first."""
        others = self.together - sparse.diags_array(self.together.diagonal())
        return word_rows((sparse.diags_array(1 / (self.label_documents + 1)) @ others).tocsr())

    @cached_property
    def log_counts(self) -> WordRows:
        counts = self.topics.label_counts
        return word_rows(with_values(counts, np.log1p(counts.data / np.float32(self.topics.eta.mean()))))

    @cached_property
    def root_counts(self) -> WordRows:
        counts = self.topics.label_counts
        return word_rows(with_values(counts, np.sqrt(counts.data)))


class Evidence:
    """Some documents' features, each documents x labels (or broadcast to it), computed when asked for."""

    def __init__(self, witnesses: Witnesses, bags: sparse.csr_array, start: int = 0) -> None:
        self.witnesses, self.bags = witnesses, bags
        self.rows = slice(start, start + bags.shape[0])
        self.weighted = witnesses.topics.weights.apply(bags)
        self.floor = np.float32(1e-3 / len(witnesses.frequency))

    @cached_property
    def has_words(self) -> np.ndarray:
        return np.diff(self.bags.indptr) > 0

    @cached_property
    def topic_shares(self) -> np.ndarray:
        return self.witnesses.inference.shares(self.bags, self.weighted)

    @cached_property
    def share(self) -> np.ndarray:
        """The label's part of what the background leaves."""
        topics, shares = self.witnesses.topics, self.topic_shares
        if shares.shape[1] > len(self.witnesses.frequency):
            shares = np.ascontiguousarray(shares @ topics.label_topics)
        return shares / (shares.sum(axis=1, keepdims=True) + _TINY)

    @cached_property
    def log_share(self) -> np.ndarray:
        return np.log(self.share + self.floor)

    @cached_property
    def relative_share(self) -> np.ndarray:
        return _over_best(self.share)

    @cached_property
    def rarity(self) -> np.ndarray:
        return -np.log(self.witnesses.frequency)

    @property
    def rarity_squared(self) -> np.ndarray:
        return self.rarity**2

    @property
    def log_share_by_rarity(self) -> np.ndarray:
        return self.log_share * self.rarity

    @property
    def relative_share_by_rarity(self) -> np.ndarray:
        return self.relative_share * self.rarity

    @cached_property
    def company(self) -> np.ndarray:
        """How often the label stands beside the document's leading labels (after Rubin et al. 2012)."""
        leading = np.square(self.relative_share) * (self.relative_share > 0.2)
        leading /= leading.sum(axis=1, keepdims=True) + _TINY
        return multiply_dense(leading, self.witnesses.companions)

    @property
    def log_company(self) -> np.ndarray:
        return np.log(self.company + self.witnesses.frequency / 20)

    @property
    def likelihood(self) -> np.ndarray:
        """Mean log-probability of the words under the label alone, less that under the best label."""
        eta = self.witnesses.topics.eta
        mean = multiply(self.weighted, self.witnesses.log_counts) / (
            self.weighted.sum(axis=1)[:, None] + _TINY
        )
        mean -= np.log(self.witnesses.topics.label_sizes + eta.sum()).astype(np.float32)
        return mean - mean.max(axis=1, keepdims=True)

    @property
    def overlap(self) -> np.ndarray:
        """The words against the square root of the label's distribution, in which no one word can lead."""
        sizes = np.sqrt(self.witnesses.topics.label_sizes).astype(np.float32) + _TINY
        return _over_best(multiply(self.weighted, self.witnesses.root_counts) / sizes)

    @cached_property
    def margin(self) -> np.ndarray:
        assert self.witnesses.linear, "only the blend has a linear model"
        return self.witnesses.linear.margins(self.bags)

    @property
    def relative_margin(self) -> np.ndarray:
        return self.margin - self.margin.max(axis=1, keepdims=True)

    @property
    def margin_by_rarity(self) -> np.ndarray:
        return self.margin * self.rarity


def _over_best(values: np.ndarray) -> np.ndarray:
    return values / (values.max(axis=1, keepdims=True) + _TINY)
