"""The joint log-likelihood of words and topics, and the alpha that raises it.

Both sum over each document's allowed topics only.
"""

from math import lgamma

import numpy as np

from lablda_core.compiled import kernel
from lablda_core.model.arrays import Corpus, State
from lablda_core.model.layout import Layout

_ALPHA_STEPS = 5
_MIN_ALPHA = 1e-4


def log_likelihood(layout: Layout, state: State, alpha: np.ndarray, eta: np.ndarray) -> float:
    """log p(w, z | labels), per unit of term weight."""
    table, unit = layout.table, layout.unit
    joint = _of_words(table.starts, table.topics, table.rows, state, eta, unit)
    joint += _of_documents(layout.corpus, state, alpha, unit)
    return float(joint / max(state.topic_counts.sum() * unit, unit))


@kernel
def _of_words(
    starts: np.ndarray, topics: np.ndarray, rows: np.ndarray, state: State, eta: np.ndarray, unit: float
) -> float:
    joint, eta_sum = 0.0, eta.sum()
    for size in state.topic_counts:
        joint += lgamma(eta_sum) - lgamma(size * unit + eta_sum)
    last_eta, of_eta = 1.0, 0.0
    for word in range(len(rows)):
        if eta[word] != last_eta:
            last_eta, of_eta = eta[word], lgamma(eta[word])
        for pair in range(starts[word], starts[word + 1]):
            count = state.word_counts[rows[word] + topics[pair]]
            if count:
                joint += lgamma(count * unit + last_eta) - of_eta
    return joint


@kernel
def _of_documents(corpus: Corpus, state: State, alpha: np.ndarray, unit: float) -> float:
    joint, of_alpha = 0.0, np.array([lgamma(value) for value in alpha])
    for document, allowed in enumerate(corpus.n_allowed):
        if allowed > 1:
            length, mass = 0.0, 0.0
            for slot in range(corpus.slot_starts[document], corpus.slot_starts[document] + allowed):
                topic, count = corpus.slot_topics[slot], state.document_counts[slot] * unit
                if count:
                    joint += lgamma(count + alpha[topic]) - of_alpha[topic]
                length, mass = length + count, mass + alpha[topic]
            joint += lgamma(mass) - lgamma(length + mass)
    return joint


def learn_alpha(layout: Layout, state: State, alpha: np.ndarray) -> np.ndarray:
    """A few steps of Minka's fixed point (2000, eq. 55). A topic that never has a rival keeps its alpha."""
    from scipy.special import digamma

    corpus = layout.corpus
    documents = np.repeat(np.arange(len(corpus.n_allowed)), np.diff(corpus.slot_starts))
    allowed = corpus.n_allowed[documents]
    real = (np.arange(len(documents)) - corpus.slot_starts[documents] < allowed) & (allowed > 1)
    documents, topics, counts = (
        documents[real],
        corpus.slot_topics[real],
        state.document_counts[real] * layout.unit,
    )
    lengths = np.bincount(documents, counts)[documents]
    for _ in range(_ALPHA_STEPS):
        mass = np.bincount(documents, alpha[topics])[documents]
        used = np.bincount(topics, digamma(counts + alpha[topics]) - digamma(alpha)[topics], len(alpha))
        offered = np.bincount(topics, digamma(lengths + mass) - digamma(mass), len(alpha))
        alpha = np.maximum(
            alpha * np.divide(used, offered, out=np.ones_like(alpha), where=offered > 0), _MIN_ALPHA
        )
    return alpha
