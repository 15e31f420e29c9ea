"""Topic shares of new documents, with the word distributions held fixed.

Each document is worked out alone, so its result depends neither on its batch nor on the threads.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from lablda_core.compiled import kernel
from lablda_core.model.draws import draw, mix, uniform
from lablda_core.model.lanes import LANES, cumulative_sum, first, floats, load, one_hot, padded, store, total
from lablda_core.model.topics import Topics
from lablda_core.model.word_rows import WordRows, add_row, dot_row, fetch_ahead, word_rows
from lablda_core.settings import ModelSettings

STEPS = 5  # the large prior makes each step shrink the error several times over


class Phi(NamedTuple):
    """phi_kw = (n_wk + eta_w) · scale_k, never multiplied out: most n_wk are 0."""

    counts: WordRows
    eta: np.ndarray
    scale: np.ndarray  # padded with zeros


class Documents(NamedTuple):
    starts: np.ndarray
    words: np.ndarray
    counts: np.ndarray
    weights: np.ndarray


class Inference:
    def __init__(self, topics: Topics, settings: ModelSettings) -> None:
        self.settings = settings
        scale = 1 / (topics.sizes + topics.eta.sum())
        self.phi = Phi(word_rows(topics.counts), topics.eta.astype(np.float32), _pad(scale))
        self.alpha = _pad(topics.alpha)
        leaning = (topics.sizes + topics.eta.min()) ** 0.25  # gently toward the large topics
        self.prior = _pad(settings.inference_prior * leaning / leaning.sum())

    def shares(self, bags: sparse.csr_array, weighted: sparse.csr_array) -> np.ndarray:
        """Documents x topics: the part of a document's weight that each topic explains. 0 if it has none."""
        settings = self.settings
        documents = Documents(bags.indptr, bags.indices, bags.data, weighted.data)
        shares = np.zeros((bags.shape[0], len(self.alpha)), np.float32)
        if settings.inference == "gibbs":
            _gibbs(
                documents,
                self.phi,
                self.alpha,
                settings.burn_in,
                settings.inference_sweeps,
                settings.seed,
                shares,
            )
        else:
            _fixed_point(documents, self.phi, self.prior, shares)
        return shares[:, : self.phi.counts.n_columns]

    def chances(self, shares: np.ndarray, bags: sparse.csr_array) -> np.ndarray:
        """P(word | its document's shares), for each entry of `bags`."""
        wide = np.pad(shares, [(0, 0), (0, len(self.phi.scale) - shares.shape[1])])
        return _chances(bags.indptr, bags.indices, self.phi, wide * self.phi.scale)


@kernel
def _chances(starts: np.ndarray, words: np.ndarray, phi: Phi, scaled: np.ndarray) -> np.ndarray:
    chances = np.empty(len(words), np.float32)
    for document, row in enumerate(scaled):
        scaled_sum = row.sum()
        for entry in range(starts[document], starts[document + 1]):
            chances[entry] = dot_row(phi.counts, words[entry], row) + phi.eta[words[entry]] * scaled_sum
    return chances


def _pad(values: np.ndarray) -> np.ndarray:
    return np.pad(values.astype(np.float32), (0, padded(len(values)) - len(values)))


@kernel
def _fixed_point(documents: Documents, phi: Phi, prior: np.ndarray, shares: np.ndarray) -> None:
    """Repeat share_k = Σ_w x_w · phi_kw theta_k / Σ_j phi_jw theta_j; theta = share + prior, Σ x = 1."""
    starts, words, _, weights = documents
    counts, eta, scale = phi
    width = len(scale)
    scaled, credit = np.empty(width, np.float32), np.empty(width, np.float32)
    ratios = np.empty(len(words), np.float32)
    for document in range(len(shares)):
        entries, share = range(starts[document], starts[document + 1]), shares[document]
        weight = weights[starts[document] : starts[document + 1]].sum()
        for step in range(STEPS if weight > 0 else 0):
            sums = floats(0)
            for lane in range(0, width, LANES):
                store(scaled, lane, (load(share, lane) + load(prior, lane)) * load(scale, lane))
                store(credit, lane, floats(0))
                sums = sums + load(scaled, lane)
            scaled_sum, eta_credit = first(total(sums)), np.float32(0)
            for entry in entries:
                if step == 0:
                    fetch_ahead(counts, words, entry)
                chance = dot_row(counts, words[entry], scaled) + eta[words[entry]] * scaled_sum
                ratios[entry] = weights[entry] / (weight * chance)
            for entry in entries:
                add_row(counts, words[entry], ratios[entry], credit)
                eta_credit += ratios[entry] * eta[words[entry]]
            for lane in range(0, width, LANES):
                store(share, lane, load(scaled, lane) * (load(credit, lane) + floats(eta_credit)))


@kernel
def _gibbs(
    documents: Documents,
    phi: Phi,
    alpha: np.ndarray,
    burn_in: int,
    averaged: int,
    seed: int,
    shares: np.ndarray,
) -> None:
    """Draw P(z = k) ∝ phi_kw · (n_dk + alpha_k), and average n_dk after burn-in.

    The chain starts from the prior-free draw P(z = k) ∝ phi_kw, so that no topic wins by coming first.
    """
    starts, words, counts, weights = documents
    rows, eta, scale = phi
    width, n_topics = len(scale), rows.n_columns
    in_word, running = np.empty(width, np.float32), np.empty(width, np.float32)
    in_document = np.empty(width, np.int32)
    for document in range(len(shares)):
        entries, share = range(starts[document], starts[document + 1]), shares[document]
        key, length, weight = mix(seed, 0), 0, 0.0
        for entry in entries:  # the draws follow from the words, not from the document's place
            key, length, weight = mix(key, words[entry]), length + int(counts[entry]), weight + weights[entry]
        if weight == 0:
            continue
        unit = weight / 2**30
        topics = np.full(length, -1, np.int32)
        in_document[:] = 0
        for sweep in range(burn_in + averaged):
            token, pull = 0, floats(unit if sweep else 0.0)
            for entry in entries:
                each = int(weights[entry] / counts[entry] / unit)
                for lane in range(0, width, LANES):
                    store(in_word, lane, floats(eta[words[entry]]))
                add_row(rows, words[entry], np.float32(1), in_word)
                for _ in range(int(counts[entry])):
                    mass = floats(0)
                    for lane in range(0, width, LANES):
                        others = load(in_document, lane) - one_hot(topics[token] - lane, each)
                        store(in_document, lane, others)
                        chance = (
                            load(in_word, lane)
                            * load(scale, lane)
                            * (floats(others) * pull + load(alpha, lane))
                        )
                        store(running, lane, mass + cumulative_sum(chance))
                        mass = mass + total(chance)
                    new = draw(
                        running,
                        np.uint64(0),
                        np.uint64(width),
                        np.uint64(n_topics),
                        uniform(key, sweep * length + token),
                    )
                    for lane in range(0, width, LANES):
                        store(
                            in_document, lane, load(in_document, lane) + one_hot(np.int64(new) - lane, each)
                        )
                    topics[token] = new
                    token += 1
            if sweep >= burn_in:
                for topic in range(n_topics):
                    share[topic] += in_document[topic]
        share /= share.sum()
