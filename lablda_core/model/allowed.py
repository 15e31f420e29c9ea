"""Which topics each label owns, and which each document may use."""

import numpy as np
from scipy import sparse

from lablda_core.errors import InputError

BACKGROUND = -1
MAX_TOPICS = 65_535  # a token's place among its document's topics is stored in two bytes


def assign_topics(labels: list[str], wanted: int | dict[str, int], background: int) -> np.ndarray:
    """Each topic's label: a label's topics stand together, in the labels' order; the background is last."""
    if isinstance(wanted, dict) and (unknown := sorted(set(wanted) - set(labels))):
        raise InputError(f"topics_per_label names {unknown[0]!r}, which is not one of the model's labels.")
    sizes = [wanted.get(label, 1) if isinstance(wanted, dict) else wanted for label in labels]
    if (count := sum(sizes) + background) > MAX_TOPICS:
        raise InputError(
            f"{count:,} topics are more than the limit of {MAX_TOPICS:,}; lower --topics-per-label or "
            "raise --min-label-docs."
        )
    return np.repeat([*range(len(labels)), BACKGROUND], [*sizes, background]).astype(np.int32)


def is_labeled_lda(topic_labels: np.ndarray) -> bool:
    """Whether each label has one topic, and there is no background."""
    return bool(len(topic_labels) == topic_labels.max() + 1)


def name_topics(labels: list[str], topic_labels: np.ndarray) -> list[str]:
    """A label's only topic has its name; several are numbered, as are the background's."""
    sizes = np.diff(ownership(topic_labels).indptr)
    return [
        owner if size == 1 else f"{owner} #{place + 1}"
        for owner, size in zip([*labels, "(background)"], sizes, strict=True)
        for place in range(size)
    ]


def ownership(topic_labels: np.ndarray) -> sparse.csr_array:
    """Labels x topics, 1 where the label owns the topic. The background is the last row."""
    n_labels, n_topics = topic_labels.max() + 1, len(topic_labels)
    owners = np.where(topic_labels == BACKGROUND, n_labels, topic_labels).astype(np.int32)
    places = (owners, np.arange(n_topics, dtype=np.int32))
    return sparse.csr_array((np.ones(n_topics, np.float32), places), shape=(n_labels + 1, n_topics))


def open_labels(targets: sparse.csr_array, has_background: bool) -> sparse.csr_array:
    """Documents x (labels and the background)."""
    background = sparse.csr_array(np.full((targets.shape[0], 1), has_background))
    return sparse.hstack([targets.astype(bool), background], format="csr")
