from collections import Counter
from itertools import product
from math import lgamma

import numpy as np
import pytest
from scipy import sparse

from lablda_core.model.arrays import random_slots
from lablda_core.model.layout import Layout
from lablda_core.model.likelihood import log_likelihood
from lablda_core.model.sweeps import count_state, sweep_locally
from lablda_core.model.weights import TermWeights


def lay_out(bags, targets, topic_labels, weight="one", n_groups=None):
    bags = sparse.csr_array(bags, dtype=np.float32)
    targets = sparse.csr_array(targets, dtype=bool)
    return Layout.build(bags, targets, np.array(topic_labels), TermWeights.fit(bags, weight), n_groups)


def words_of_tokens(layout):
    by_row = {row: word for word, row in enumerate(layout.table.rows)}
    return np.array([by_row[row] for row in layout.grid.rows])


def documents_of_tokens(corpus):
    numbers = np.arange(len(corpus.n_allowed))
    return np.concatenate([np.repeat(numbers, np.diff(starts)) for starts in corpus.token_starts])


def topics_of_tokens(corpus, slots):
    return corpus.slot_topics[corpus.slot_starts[documents_of_tokens(corpus)] + slots]


def log_joint(words, documents, topics, allowed, alpha, eta):
    """The textbook formula, for p(w, z | labels)."""

    def log_beta(values):
        return sum(map(lgamma, values)) - lgamma(sum(values))

    joint = 0.0
    for topic in range(len(alpha)):
        joint += log_beta(eta + np.bincount(words[topics == topic], minlength=len(eta))) - log_beta(eta)
    for document, own in enumerate(allowed):
        counts = np.bincount(topics[documents == document], minlength=len(alpha))
        joint += log_beta((alpha + counts)[own]) - log_beta(alpha[own])
    return joint


TINY_PLDA = {
    "bags": [[2, 0, 0], [0, 1, 1], [0, 0, 1]],
    "targets": [[1, 0, 1], [1, 0, 0], [0, 1, 0]],
    "topic_labels": [0, 0, 1, 2, -1],
    "allowed": [[0, 1, 3, 4], [0, 1, 4], [2, 4]],
}
WIDER_THAN_A_VECTOR = {
    "bags": [[1, 1, 0], [0, 0, 0], [0, 0, 0]],
    "targets": [[1, 0, 1], [0, 1, 0], [0, 1, 0]],
    "topic_labels": [0] * 9 + [1] + [2] * 9,
    "allowed": [[*range(9), *range(10, 19)], [9], [9]],
}


@pytest.mark.parametrize("case", [TINY_PLDA, WIDER_THAN_A_VECTOR])
def test_frequencies_match_the_exact_posterior(case):
    layout = lay_out(case["bags"], case["targets"], case["topic_labels"])
    corpus, allowed = layout.grid, case["allowed"]
    alpha, eta = np.resize([0.3, 0.8, 0.5, 1.2, 0.2], len(case["topic_labels"])), np.array([0.2, 0.6, 0.35])
    documents = documents_of_tokens(corpus)
    states = list(product(*(allowed[document] for document in documents)))
    exact = np.exp(
        [log_joint(words_of_tokens(layout), documents, np.array(z), allowed, alpha, eta) for z in states]
    )
    exact /= exact.sum()

    state, priors, seen = (
        count_state(layout, random_slots(corpus, 0)),
        layout.priors(alpha, eta),
        Counter(),
    )
    bases, draws = corpus.slot_starts[documents], 40_000
    for sweep in range(draws):
        sweep_locally(corpus, state, priors, 0, range(sweep, sweep + 1), threads=1)
        seen[tuple(corpus.slot_topics[bases + state.slots].tolist())] += 1

    assert set(seen) <= set(states)
    observed = np.array([seen[z] for z in states]) / draws
    # Chi-square for each state is near 1 for independent draws, and a little more for a chain.
    assert draws * ((observed - exact) ** 2 / exact).mean() < 1.6


def test_log_likelihood_is_the_textbook_joint():
    layout = lay_out(TINY_PLDA["bags"], TINY_PLDA["targets"], TINY_PLDA["topic_labels"])
    corpus, alpha, eta = layout.grid, np.linspace(0.1, 1, 5), np.array([0.2, 0.6, 0.35])
    for seed in range(5):
        state = count_state(layout, random_slots(corpus, seed))
        topics = topics_of_tokens(corpus, state.slots)
        joint = log_joint(
            words_of_tokens(layout), documents_of_tokens(corpus), topics, TINY_PLDA["allowed"], alpha, eta
        )
        assert log_likelihood(layout, state, alpha, eta) == pytest.approx(joint / len(topics))


def test_allowed_topics_need_not_be_contiguous():
    layout = lay_out([[300, 300], [1, 0]], [[1, 0, 1], [0, 1, 0]], np.repeat([0, 1, 2], 3))
    state = count_state(layout, np.zeros(601, np.uint16))
    sweep_locally(layout.grid, state, layout.priors(np.full(9, 500.0), np.full(2, 500.0)), 0, range(3))
    assert set(topics_of_tokens(layout.grid, state.slots)[:600]) == {0, 1, 2, 6, 7, 8}


@pytest.mark.parametrize("seed", range(12))
def test_tokens_stay_in_allowed_topics_and_counts_are_conserved(seed):
    random = np.random.default_rng(seed)
    n_documents, n_words, n_labels = random.integers(2, 40, 3)
    bags = random.poisson(0.7, (n_documents, n_words))
    targets = random.random((n_documents, n_labels)) < 0.15
    targets[~targets.any(axis=1)] = True
    topic_labels = np.repeat([*range(n_labels), -1], [*random.integers(1, 5, n_labels), seed % 3])
    weight = ["one", "idf", "pmi", "tfidf"][seed % 4]
    layout = lay_out(bags, targets, topic_labels, weight, n_groups=[1, 2, 4][seed % 3])
    corpus = layout.grid
    state = count_state(layout, random_slots(corpus, seed))
    priors = layout.priors(np.full(len(topic_labels), 0.1), np.full(n_words, 0.01))
    sweep_locally(corpus, state, priors, seed, range(5))

    documents, topics = documents_of_tokens(corpus), topics_of_tokens(corpus, state.slots)
    owners = topic_labels[topics]
    assert (targets[documents, owners] | (owners == -1)).all()
    for kept, recounted in zip(state, count_state(layout, state.slots), strict=True):
        np.testing.assert_array_equal(kept, recounted)
    dense = np.zeros((n_words, len(topic_labels)))
    np.add.at(dense, (words_of_tokens(layout), topics), corpus.weights * layout.unit)
    np.testing.assert_allclose(
        layout.table.matrix_from(state.word_counts, layout.unit).toarray(), dense, rtol=1e-6
    )
    floats = sparse.csr_array(bags, dtype=np.float32)
    np.testing.assert_allclose(
        dense.sum(axis=1), TermWeights.fit(floats, weight).apply(floats).sum(axis=0), atol=0.02
    )


def test_the_grid_reaches_the_serial_likelihood(planted):
    corpus, examples = planted(600, 6, 500, topics_per_label=2, background_topics=2, alpha=0.3, eta=0.05)
    alpha, eta = np.full(14, 0.3), np.full(500, 0.05)

    def reached(n_groups, seed):
        layout = lay_out(examples.counts, examples.targets, corpus.topic_labels, n_groups=n_groups)
        state = count_state(layout, random_slots(layout.grid, seed))
        sweep_locally(layout.grid, state, layout.priors(alpha, eta), seed, range(100))
        return log_likelihood(layout, state, alpha, eta)

    serial, grid = (np.array([reached(n_groups, seed) for seed in range(6)]) for n_groups in (1, 4))
    assert abs(np.median(grid) - np.median(serial)) <= np.ptp(serial)
