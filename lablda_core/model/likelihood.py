"""The joint log-likelihood of words and topics, and the alpha that raises it.

Both sum over each document's allowed topics only.
"""

from math import lgamma

import numpy as np
from scipy import sparse

from lablda_core.compiled import kernel
from lablda_core.model.arrays import Grid, State
from lablda_core.model.layout import Layout

_ALPHA_STEPS = 5
_MIN_ALPHA = 1e-4


def log_likelihood(layout: Layout, state: State, alpha: np.ndarray, eta: np.ndarray) -> float:
    """log p(w, z | labels), per unit of term weight."""
    counts = layout.table.matrix_from(state.word_counts, layout.unit)
    return per_word(counts, eta, _of_documents(layout.grid, state, alpha, layout.unit))


def per_word(counts: sparse.csr_array, eta: np.ndarray, of_documents: float = 0.0) -> float:
    """From words x topics. The documents' part is 0 where none has a choice of topics."""
    joint, weight = _of_words(counts.indptr, counts.indices, counts.data, counts.shape[1], eta)
    return float((joint + of_documents) / (weight or 1))


@kernel
def _of_words(
    starts: np.ndarray, topics: np.ndarray, counts: np.ndarray, n_topics: int, eta: np.ndarray
) -> tuple[float, float]:
    joint, sizes, eta_sum = 0.0, np.zeros(n_topics), eta.sum()
    last_eta, of_eta, last_count, of_count = 1.0, 0.0, 0.0, 0.0  # neighbours often repeat
    for word in range(len(eta)):
        if eta[word] != last_eta:
            last_eta, of_eta, last_count = eta[word], lgamma(eta[word]), -1.0
        for pair in range(starts[word], starts[word + 1]):
            if counts[pair] != last_count:
                last_count, of_count = counts[pair], lgamma(counts[pair] + last_eta) - of_eta
            joint += of_count
            sizes[topics[pair]] += last_count
    for size in sizes:
        joint += lgamma(eta_sum) - lgamma(size + eta_sum)
    return joint, sizes.sum()


@kernel
def _of_documents(grid: Grid, state: State, alpha: np.ndarray, unit: float) -> float:
    joint, of_alpha = 0.0, np.array([lgamma(value) for value in alpha])
    for document, allowed in enumerate(grid.n_allowed):
        if allowed > 1:
            length, mass = 0.0, 0.0
            for slot in range(grid.slot_starts[document], grid.slot_starts[document] + allowed):
                topic, count = grid.slot_topics[slot], state.document_counts[slot] * unit
                if count:
                    joint += lgamma(count + alpha[topic]) - of_alpha[topic]
                length, mass = length + count, mass + alpha[topic]
            joint += lgamma(mass) - lgamma(length + mass)
    return joint


def learn_alpha(layout: Layout, state: State, alpha: np.ndarray) -> np.ndarray:
    """A few steps of Minka's fixed point (2000, eq. 55). A topic that never has a rival keeps its alpha.

    It counts in tokens. Light weights would pass for documents that hardly differ, and alpha would soar.
    """
    from scipy.special import digamma

    grid = layout.grid
    documents = np.repeat(np.arange(len(grid.n_allowed)), np.diff(grid.slot_starts))
    allowed = grid.n_allowed[documents]
    real = (np.arange(len(documents)) - grid.slot_starts[documents] < allowed) & (allowed > 1)
    documents, topics = documents[real], grid.slot_topics[real]
    token = np.einsum("i,i", grid.weights, grid.weights, dtype=np.float64) / max(grid.weights.sum(), 1) or 1
    counts, alpha = state.document_counts[real] / token, alpha / (token * layout.unit)
    lengths = np.bincount(documents, counts)[documents]
    for _ in range(_ALPHA_STEPS):
        mass = np.bincount(documents, alpha[topics])[documents]
        used = np.bincount(topics, digamma(counts + alpha[topics]) - digamma(alpha)[topics], len(alpha))
        offered = np.bincount(topics, digamma(lengths + mass) - digamma(mass), len(alpha))
        alpha = np.maximum(
            alpha * np.divide(used, offered, out=np.ones_like(alpha), where=offered > 0), _MIN_ALPHA
        )
    return alpha * (token * layout.unit)
