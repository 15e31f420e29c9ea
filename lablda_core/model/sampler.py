"""The collapsed Gibbs sampler, for Labeled LDA (Ramage et al. 2009) and PLDA (Ramage et al. 2011) alike.

Counts are integers, in units of a fraction of a token's weight, so they never drift.
"""

from typing import NamedTuple

import numpy as np

from lablda_core.compiled import kernel
from lablda_core.model.draws import draw, mix, uniform
from lablda_core.model.lanes import (
    LANES,
    cumulative_sum,
    floats,
    gather,
    load,
    one_hot,
    prefetch,
    store,
    total,
)

LOOK_AHEAD = 8


class Corpus(NamedTuple):
    """What is sampled. A document's *slots* are its allowed topics, padded to whole vectors."""

    words: np.ndarray  # [tokens]
    weights: np.ndarray  # [tokens]
    token_starts: np.ndarray  # [word groups, documents + 1]
    slot_topics: np.ndarray  # [slots]
    slot_starts: np.ndarray  # [documents + 1]
    n_allowed: np.ndarray  # [documents]
    rows: np.ndarray  # [words] where a word's counts lie in `State.word_counts`


class State(NamedTuple):
    """What sampling changes."""

    slots: np.ndarray  # [tokens] z, as a place among its document's slots
    document_counts: np.ndarray  # [slots] n_dk
    word_counts: np.ndarray  # [cells] n_wk
    topic_counts: np.ndarray  # [topics] n_k


class Priors(NamedTuple):
    """In the counts' units."""

    alpha: np.ndarray  # [topics]
    eta: np.ndarray  # [words]
    eta_sum: float


@kernel
def sample_block(
    corpus: Corpus, state: State, priors: Priors, group: int, first: int, last: int, seed: int, sweep: int
) -> None:
    """Redraw the topic of each token of one word group in documents `first` to `last`.

    With the token's own weight removed, over the document's allowed topics only:

        P(z = k) ∝ (n_wk + eta_w) / (n_k + Σ eta) · (n_dk + alpha_k)
    """
    words, weights, token_starts, slot_topics, slot_starts, n_allowed, rows = corpus
    slots, document_counts, word_counts, topic_counts = state
    key = mix(seed, sweep)
    room = len(topic_counts) + LANES
    alpha = np.empty(room, np.float32)
    elsewhere = np.empty(room, np.float32)  # n_k + Σ eta, less this document's part
    running = np.empty(room, np.float32)
    last_token = len(words) - 1

    for document in range(first, last):
        base, allowed = slot_starts[document], n_allowed[document]
        if allowed == 1:  # nothing to choose
            continue
        width = slot_starts[document + 1] - base
        store(alpha, width - LANES, floats(0))  # so padding has no chance
        store(elsewhere, width - LANES, floats(1))
        for slot in range(allowed):
            topic = slot_topics[base + slot]
            topic_counts[topic] -= document_counts[base + slot]
            alpha[slot], elsewhere[slot] = priors.alpha[topic], topic_counts[topic] + priors.eta_sum

        for token in range(token_starts[group, document], token_starts[group, document + 1]):
            ahead = rows[words[min(token + LOOK_AHEAD, last_token)]]
            prefetch(word_counts, ahead + slot_topics[base])
            prefetch(word_counts, ahead + slot_topics[base + allowed - 1])
            word, weight, old = words[token], weights[token], slots[token]
            row, eta = rows[word], floats(priors.eta[word])

            mass = floats(0)
            for lane in range(0, width, LANES):
                own = one_hot(old - lane, weight)
                in_document = load(document_counts, base + lane) - own
                store(document_counts, base + lane, in_document)
                n_dk, n_wk = (
                    floats(in_document),
                    floats(gather(word_counts, row, slot_topics, base + lane) - own),
                )
                chance = (n_wk + eta) * (n_dk + load(alpha, lane)) / (n_dk + load(elsewhere, lane))
                store(running, lane, mass + cumulative_sum(chance))
                mass = mass + total(chance)

            new = draw(running, allowed, mass * floats(uniform(key, token)))

            for lane in range(0, width, LANES):
                store(
                    document_counts,
                    base + lane,
                    load(document_counts, base + lane) + one_hot(new - lane, weight),
                )
            word_counts[row + slot_topics[base + old]] -= weight
            word_counts[row + slot_topics[base + new]] += weight
            slots[token] = new

        for slot in range(allowed):
            topic_counts[slot_topics[base + slot]] += document_counts[base + slot]


@kernel
def add_counts(corpus: Corpus, state: State) -> None:
    """Add every token, in the slot that it has, to the counts."""
    for starts in corpus.token_starts:
        for document in range(len(starts) - 1):
            for token in range(starts[document], starts[document + 1]):
                slot, weight = corpus.slot_starts[document] + state.slots[token], corpus.weights[token]
                topic = corpus.slot_topics[slot]
                state.document_counts[slot] += weight
                state.word_counts[corpus.rows[corpus.words[token]] + topic] += weight
                state.topic_counts[topic] += weight


@kernel
def random_slots(corpus: Corpus, seed: int) -> np.ndarray:
    """A start that spreads each document's tokens evenly over its allowed topics."""
    slots = np.empty(len(corpus.words), np.uint16)
    key = mix(seed, 0)
    for starts in corpus.token_starts:
        for document in range(len(starts) - 1):
            for token in range(starts[document], starts[document + 1]):
                slots[token] = mix(key, token) % np.uint64(corpus.n_allowed[document])
    return slots
