"""The vector sampler against a slow, obvious one, on the grid that real corpora are sampled on.

Both take the same random numbers. The twin works in double precision, so a draw on the border of two topics
may go either way: there it follows the kernel, and everywhere else they must agree.
"""

import numpy as np
import pytest
from scipy import sparse

from lablda_core.model.arrays import random_slots
from lablda_core.model.layout import Layout, document_groups
from lablda_core.model.sweeps import count_state, sweep_locally
from lablda_core.model.weights import TermWeights

OPEN_AT_ONCE = 8
ROUNDING = 1e-5


def splitmix(key, counter):
    bits = (key + (counter + 1) * 0x9E3779B97F4A7C15) % 2**64
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
    return bits ^ bits >> 31


class Twin:
    def __init__(self, layout, slots, alpha, eta):
        self.grid = grid = layout.grid
        self.alpha, self.eta = alpha / layout.unit, eta / layout.unit
        self.allowed = [
            grid.slot_topics[at : at + n] for at, n in zip(grid.slot_starts, grid.n_allowed, strict=False)
        ]
        word_of_row = {row: word for word, row in enumerate(layout.table.rows)}
        self.words, self.weights = [word_of_row[row] for row in grid.rows], grid.weights.tolist()
        self.slots = slots.tolist()
        self.n_wk, self.n_dk = np.zeros((len(eta), len(alpha))), np.zeros((len(self.allowed), len(alpha)))
        for group in range(len(grid.token_starts)):
            for document in range(len(self.allowed)):
                for token in self.tokens(group, document):
                    topic = self.allowed[document][self.slots[token]]
                    self.n_wk[self.words[token], topic] += self.weights[token]
                    self.n_dk[document, topic] += self.weights[token]

    def tokens(self, group, document):
        return list(range(*self.grid.token_starts[group, document : document + 2]))

    def sweep(self, key, kernels_slots):
        n_groups = len(self.grid.token_starts)
        bounds = document_groups(self.grid, n_groups)
        for diagonal in range(n_groups):
            n_k = self.n_dk.sum(axis=0)
            for group in range(n_groups):
                own_n_k = n_k.copy()  # blocks of one diagonal do not see each other's totals
                documents = [d for d in range(bounds[group], bounds[group + 1]) if len(self.allowed[d]) > 1]
                for compact in (True, False):
                    alike = [d for d in documents if self.grid.runs[d]["compact"] == compact]
                    self.block(alike, (group + diagonal) % n_groups, own_n_k, key, kernels_slots)

    def block(self, waiting, word_group, n_k, key, kernels_slots):
        """Open documents take turns. Each sees the others' totals as they were when it was opened."""
        visits = []
        while waiting or visits:
            while waiting and len(visits) < OPEN_AT_ONCE:
                document = waiting.pop(0)
                before = self.n_dk[document].copy()
                visits.append((document, self.tokens(word_group, document), before, n_k - before))
            while all(left for _, left, _, _ in visits):
                turn = [(document, left.pop(0), elsewhere) for document, left, _, elsewhere in visits]
                chances = [self.chances(*each) for each in turn]
                for (document, token, _), own in zip(turn, chances, strict=True):
                    self.move(document, token, self.draw(own, splitmix(key, token), kernels_slots[token]))
            for place in reversed(range(len(visits))):
                document, left, before, _ = visits[place]
                if not left:
                    n_k += self.n_dk[document] - before
                    visits[place] = visits[-1]
                    visits.pop()

    def chances(self, document, token, elsewhere):
        topics, word = self.allowed[document], self.words[token]
        own = self.weights[token] * (np.arange(len(topics)) == self.slots[token])
        n_wk, n_dk = self.n_wk[word, topics] - own, self.n_dk[document, topics] - own
        return (
            (n_wk + self.eta[word])
            / (elsewhere[topics] + n_dk + self.eta.sum())
            * (n_dk + self.alpha[topics])
        )

    def draw(self, chances, bits, kernels_slot):
        borders, point = np.cumsum(chances)[:-1] / chances.sum(), (bits >> 40) / 2**24
        first, last = np.searchsorted(borders, [point - ROUNDING, point + ROUNDING])
        return int(np.clip(kernels_slot, first, last))

    def move(self, document, token, slot):
        for sign, topic in zip((-1, 1), self.allowed[document][[self.slots[token], slot]], strict=True):
            self.n_wk[self.words[token], topic] += sign * self.weights[token]
            self.n_dk[document, topic] += sign * self.weights[token]
        self.slots[token] = slot


@pytest.mark.parametrize(("seed", "n_groups", "weight"), [(0, 2, "one"), (1, 4, "tfidf"), (2, 2, "pmi")])
def test_the_threaded_grid_draws_what_its_slow_twin_draws(seed, n_groups, weight):
    random = np.random.default_rng(seed)
    bags = sparse.csr_array(random.poisson(0.4, (120, 50)), dtype=np.float32)
    targets = random.random((120, 14)) < 0.2
    targets = sparse.csr_array(targets | ~targets.any(axis=1, keepdims=True))
    topic_labels = np.repeat([*range(14), -1], [*random.integers(1, 4, 14), seed])
    layout = Layout.build(bags, targets, topic_labels, TermWeights.fit(bags, weight), n_groups)
    grid = layout.grid
    assert 0 < grid.runs["compact"].mean() < 1 and grid.n_allowed.max() > 16  # both of the kernel's forms
    alpha, eta = random.uniform(0.05, 0.5, len(topic_labels)), random.uniform(0.01, 0.1, 50)
    state = count_state(layout, random_slots(grid, seed))
    twin = Twin(layout, state.slots, alpha, eta)

    for sweep in range(3):
        before = state.slots.tolist()
        sweep_locally(grid, state, layout.priors(alpha, eta), seed, range(sweep, sweep + 1), threads=2)
        twin.sweep(splitmix(seed, sweep), state.slots)
        assert twin.slots == state.slots.tolist() != before

    np.testing.assert_allclose(layout.table.matrix_from(state.word_counts, 1).toarray(), twin.n_wk, rtol=1e-6)
    np.testing.assert_array_equal(state.topic_counts, twin.n_dk.sum(axis=0))
