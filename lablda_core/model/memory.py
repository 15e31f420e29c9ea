"""Refuse a job that cannot fit, before it starts."""

from pathlib import Path

import numpy as np
import psutil
from scipy import sparse

from lablda_core.errors import InputError
from lablda_core.model.allowed import BACKGROUND, open_labels, ownership
from lablda_core.model.lanes import padded

_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
_MAX_ENTRIES = 2**31 - 1  # sparse matrices here have 32-bit indices


def memory_limit() -> int:
    """Bytes that this machine, or this container, has."""
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return min(psutil.virtual_memory().total, int(limit) if limit.isdigit() else 2**63)


def training_bytes(tokens: float, slots: float = 0, pairs: float = 0) -> float:
    """For each token, each document's allowed topic, and each pair of word and topic that can occur."""
    return 20 * tokens + 8 * slots + 30 * pairs


def refuse_if_over(needed: float, entries: float) -> None:
    advice = (
        "Shrink it with --max-words, --min-df, --min-label-docs, or fewer --topics-per-label and "
        "--background-topics."
    )
    if entries > _MAX_ENTRIES:
        raise InputError(
            f"{entries:,.0f} tokens or word-topic pairs are more than the limit of {_MAX_ENTRIES:,}. {advice}"
        )
    if needed > memory_limit():
        raise InputError(
            f"Training would need about {needed / 2**30:.1f} GB of memory, and there is "
            f"{memory_limit() / 2**30:.1f} GB. {advice}"
        )


def check_memory(bags: sparse.csr_array, targets: sparse.csr_array, topic_labels: np.ndarray) -> None:
    """Raise an InputError, with the estimate, if training would not fit."""
    owned = np.diff(ownership(topic_labels).indptr).astype(np.int64)
    opened = open_labels(targets, topic_labels[-1] == BACKGROUND)
    slots = padded(opened @ owned).sum()
    # Heaps' law bounds the distinct words among a label's documents.
    seen = np.diff(bags.indptr).astype(np.float64) @ opened
    pairs = owned @ np.minimum(np.minimum(seen, 40 * seen**0.55), bags.shape[1])
    tokens = bags.data.sum(dtype=np.float64)
    refuse_if_over(training_bytes(tokens, slots, pairs), tokens)
