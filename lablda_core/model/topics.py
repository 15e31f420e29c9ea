"""A trained topic model: counts, priors and weights."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from lablda_core.archive import Members, sparse_from_members, sparse_to_members
from lablda_core.model.allowed import is_labeled_lda, ownership
from lablda_core.model.weights import TermWeights
from lablda_core.model.word_rows import WordRows
from lablda_core.text.bags import with_values

_WORDS_IN_A_TITLE = 3


class Phi(NamedTuple):
    """For kernels: phi_kw = (n_wk + eta_w) · scale_k, never multiplied out, since most n_wk are 0."""

    counts: WordRows
    eta: np.ndarray
    scale: np.ndarray  # padded with zeros


@dataclass(frozen=True)
class Topics:
    counts: sparse.csr_array  # words x topics, n_wk
    topic_labels: np.ndarray  # each topic's label, or -1 for the background
    alpha: np.ndarray
    eta: np.ndarray
    weights: TermWeights
    trace: list[tuple[int, float]]  # (sweep, log-likelihood per word)
    emphasis: np.ndarray | None = None  # [words] what a count is multiplied by to rank top words
    stability: np.ndarray | None = None  # [topics] how well each recurs under other seeds, if that was tried

    @cached_property
    def is_labeled_lda(self) -> bool:
        return is_labeled_lda(self.topic_labels)

    @cached_property
    def is_subtopic(self) -> np.ndarray:
        """For each topic, whether it is one of several that a label has."""
        owners = self.topic_labels
        return (owners >= 0) & (np.bincount(owners + 1)[owners + 1] > 1)

    @cached_property
    def sizes(self) -> np.ndarray:
        """n_k: the weight of the tokens in each topic."""
        return np.bincount(self.counts.indices, self.counts.data, len(self.topic_labels))

    @cached_property
    def label_topics(self) -> sparse.csr_array:
        """Topics x labels, 1 where the label owns the topic: multiply by it to add up a label's topics."""
        return ownership(self.topic_labels)[:-1].T.tocsr()

    @cached_property
    def label_sizes(self) -> np.ndarray:
        return self.sizes @ self.label_topics

    @cached_property
    def label_counts(self) -> sparse.csr_array:
        """Words x labels."""
        return self.counts if self.is_labeled_lda else self.counts @ self.label_topics

    @cached_property
    def shown_counts(self) -> sparse.csr_array:
        """Words x topics, as top words are ranked."""
        if self.emphasis is None:
            return self.counts
        return with_values(
            self.counts, self.counts.data * np.repeat(self.emphasis, np.diff(self.counts.indptr))
        )

    @cached_property
    def shown_label_counts(self) -> sparse.csr_array:
        return self.label_counts if self.emphasis is None else self.shown_counts @ self.label_topics

    def with_emphasis(self, bags: sparse.csr_array) -> Self:
        """Rank top words as TF-IDF would, so that they do not depend on the weights that tag best."""
        if self.weights.scheme == "tfidf":
            return self
        wanted = replace(self.weights, scheme="tfidf").apply(bags).sum(axis=0)
        return replace(self, emphasis=(wanted / self.counts.sum(axis=1).clip(min=1e-9)).astype(np.float32))

    def subject_counts(self) -> sparse.csr_array:
        """Words x labels, much as TF-IDF would have them, and with the background's words given back."""
        kept = self.label_counts.sum(axis=1).clip(min=1e-9)
        scales = self.counts.sum(axis=1) / kept * (self.weights.idf if self.weights.scheme == "one" else 1)
        return (self.label_counts * scales[:, None]).tocsr()

    def word_distributions(self) -> np.ndarray:
        """Topics x words, dense: the posterior mean of phi."""
        return (self.counts.T.toarray() + self.eta) / (self.sizes[:, None] + self.eta.sum())

    def top_words(self, count: int, by_label: bool = False) -> list[np.ndarray]:
        """The numbers of each topic's (or label's) heaviest words, the heaviest first."""
        return _heaviest(self.shown_label_counts if by_label else self.shown_counts, count)

    def title_words(self) -> list[np.ndarray]:
        """For each topic, a few words that are heavy in it and light in the others."""
        counts = self.shown_counts
        own_share = counts.data / np.repeat(counts.sum(axis=1), np.diff(counts.indptr)).clip(min=1e-9)
        return _heaviest(with_values(counts, counts.data * np.sqrt(own_share)), _WORDS_IN_A_TITLE)

    def to_members(self) -> Members:
        return {
            "counts/": sparse_to_members(self.counts),
            "topic_labels": self.topic_labels,
            "alpha": self.alpha,
            "eta": self.eta,
            "weights/": vars(self.weights),
            "trace": self.trace,
            **{
                name: value
                for name in ("emphasis", "stability")
                if (value := getattr(self, name)) is not None
            },
        }

    @classmethod
    def from_members(cls, members: Members) -> Self:
        return cls(
            sparse_from_members(members["counts/"]),
            members["topic_labels"],
            members["alpha"],
            members["eta"],
            TermWeights(**members["weights/"]),
            [(sweep, value) for sweep, value in members["trace"]],
            members.get("emphasis"),
            members.get("stability"),
        )


def _heaviest(counts: sparse.csr_array, count: int) -> list[np.ndarray]:
    by_topic, ranked = counts.tocsc(), []
    for first, last in zip(by_topic.indptr[:-1], by_topic.indptr[1:], strict=True):
        weights = by_topic.data[first:last]
        floor = np.partition(weights, -count)[-count] if len(weights) > count else 0
        heavy = np.flatnonzero(weights >= floor)
        ranked.append(by_topic.indices[first + heavy[np.argsort(-weights[heavy], kind="stable")[:count]]])
    return ranked
