"""Topic shares of new documents, with the word distributions held fixed.

Each document is worked out alone, so its result depends neither on its batch nor on the threads.
"""

import numpy as np
from scipy import sparse

from lablda_core.compiled import kernel
from lablda_core.model.gibbs_inference import sample_shares
from lablda_core.model.lanes import LANES, aligned, first, floats, load, padded, store, total
from lablda_core.model.topics import Phi, Topics
from lablda_core.model.word_rows import add_row, dot_row, fetch_ahead, word_rows
from lablda_core.settings import ModelSettings

STEPS = 5  # the large prior makes each step shrink the error several times over


class Inference:
    def __init__(self, topics: Topics, settings: ModelSettings) -> None:
        self.settings = settings
        scale = 1 / (topics.sizes + topics.eta.sum())
        self.phi = Phi(word_rows(topics.counts), topics.eta.astype(np.float32), _pad(scale))
        self.alpha = _pad(topics.alpha)
        leaning = (topics.sizes + topics.eta.min()) ** 0.25  # gently toward the large topics
        self.prior = _pad(settings.inference_prior * leaning / leaning.sum())

    def shares(
        self, bags: sparse.csr_array, weighted: sparse.csr_array, allowed: np.ndarray | None = None
    ) -> np.ndarray:
        """Documents x topics: the part of a document's weight that each topic explains; 0 without words.

        Only the topics that are `allowed` to a document take part, and then always by the fixed point.
        """
        priors, n_topics = self.prior[None], self.phi.counts.n_columns
        if allowed is not None:
            priors = priors * np.pad(allowed, [(0, 0), (0, len(self.prior) - n_topics)])
            priors *= self.prior.sum() / priors.sum(axis=1, keepdims=True)
        if self.settings.inference == "gibbs" and allowed is None:
            shares = sample_shares(bags, weighted, self.phi, self.alpha, self.settings)
        else:
            shares = np.zeros((bags.shape[0], len(self.alpha)), np.float32)
            _fixed_point(weighted.indptr, weighted.indices, weighted.data, self.phi, priors, shares)
        # Words that every training document holds weigh nothing, and leave only the prior to go by.
        weightless = np.flatnonzero((np.diff(bags.indptr) > 0) & ~shares.any(axis=1))
        shares[weightless] = priors[weightless % len(priors)] / self.prior.sum()
        return shares[:, :n_topics]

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
def _fixed_point(
    starts: np.ndarray,
    words: np.ndarray,
    weights: np.ndarray,
    phi: Phi,
    priors: np.ndarray,
    shares: np.ndarray,
) -> None:
    """Repeat share_k = Σ_w x_w · phi_kw theta_k / Σ_j phi_jw theta_j; theta = share + prior, Σ x = 1."""
    counts, eta, scale = phi
    width = len(scale)
    scaled, credit = aligned(width), aligned(width)
    ratios = np.empty(len(words), np.float32)
    for document in range(len(shares)):
        entries, share = range(starts[document], starts[document + 1]), shares[document]
        prior = priors[document % len(priors)]  # one for all, or one each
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
