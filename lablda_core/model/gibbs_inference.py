"""Topic shares of new documents by Gibbs sampling, with the word distributions held fixed."""

from typing import NamedTuple

import numpy as np
from numpy import uint64
from scipy import sparse

from lablda_core.compiled import kernel
from lablda_core.model.draws import draw, mix, uniform
from lablda_core.model.lanes import LANES, aligned, cumulative_sum, floats, last_lane, load, one_hot, store
from lablda_core.model.topics import Phi
from lablda_core.model.word_rows import add_row
from lablda_core.settings import ModelSettings
from lablda_core.text.tokens import offsets_of

_AT_ONCE = 8  # documents of about one length take turns, as in training; here they share nothing
_WHOLE = 2**30  # a document's weight, in the units that it is counted in


class _Tokens(NamedTuple):
    starts: np.ndarray
    words: np.ndarray
    weights: np.ndarray
    units: np.ndarray  # [documents] the weight that a count of 1 stands for
    order: np.ndarray  # the documents that have weight, the longest first


def sample_shares(
    bags: sparse.csr_array, weighted: sparse.csr_array, phi: Phi, alpha: np.ndarray, settings: ModelSettings
) -> np.ndarray:
    """Documents x padded topics."""
    copies, units = bags.data.astype(np.int64), weighted.sum(axis=1, dtype=np.float64) / _WHOLE
    each = weighted.data / bags.data / np.repeat(np.where(units > 0, units, 1), np.diff(bags.indptr))
    starts = offsets_of(copies)[bags.indptr]
    order = np.argsort(-np.diff(starts))
    words, weights = bags.indices.repeat(copies), each.astype(np.int32).repeat(copies)
    tokens = _Tokens(starts, words, weights, units, order[units[order] > 0])
    sums = np.zeros((bags.shape[0], len(alpha)), np.float32)
    _sample(tokens, phi, alpha, settings.burn_in, settings.inference_sweeps, settings.seed, sums)
    return sums / np.maximum(sums.sum(axis=1, keepdims=True), 1)


@kernel
def _sample(
    tokens: _Tokens, phi: Phi, alpha: np.ndarray, burn_in: int, averaged: int, seed: int, sums: np.ndarray
) -> None:
    """Draw P(z = k) ∝ phi_kw · (n_dk + alpha_k), and add up n_dk after burn-in.

    The first sweep leaves n_dk out, so that no topic wins by coming first.
    """
    starts, words, weights, units, order = tokens
    rows, eta, scale = phi
    width, n_topics = len(scale), uint64(rows.n_columns)
    in_word, running = aligned(width), aligned(width * _AT_ONCE)
    n_dk = aligned(width * _AT_ONCE).view(np.int32)
    topics, keys = np.full(len(words), -1, np.int32), np.empty(_AT_ONCE, uint64)

    for first in range(0, len(order), _AT_ONCE):
        documents = order[first : first + _AT_ONCE]
        begins, own_units = starts[documents], units[documents]
        lengths = starts[documents + 1] - begins
        n_dk[:], keys[:] = 0, mix(seed, 0)
        for place in range(len(documents)):  # the draws follow from the words, not from the document's place
            for known in words[begins[place] : begins[place] + lengths[place]]:
                keys[place] = mix(keys[place], known)

        for sweep in range(burn_in + averaged):
            n_open = len(documents)
            for turn in range(lengths[0]):
                while lengths[n_open - 1] <= turn:
                    n_open -= 1
                for place in range(uint64(n_open)):
                    token, at = uint64(begins[place] + turn), np.int64(place) * width
                    word, weight, old = uint64(words[token]), weights[token], topics[token]
                    for lane in range(0, width, LANES):
                        store(in_word, lane, floats(eta[word]))
                    add_row(rows, word, np.float32(1), in_word)
                    mass, unit = floats(0), floats(own_units[place] * (sweep > 0))
                    for lane in range(0, width, LANES):
                        others = load(n_dk, at + lane) - one_hot(old - lane, weight)
                        store(n_dk, at + lane, others)
                        in_document = floats(others) * unit + load(alpha, lane)
                        partial = mass + cumulative_sum(load(in_word, lane) * load(scale, lane) * in_document)
                        store(running, at + lane, partial)
                        mass = last_lane(partial)
                for place in range(uint64(n_open)):
                    token, at = uint64(begins[place] + turn), np.int64(place) * width
                    fraction = uniform(keys[place], sweep * lengths[place] + turn)
                    new = np.int64(draw(running, uint64(at), uint64(width), n_topics, fraction))
                    for lane in range(0, width, LANES):
                        store(n_dk, at + lane, load(n_dk, at + lane) + one_hot(new - lane, weights[token]))
                    topics[token] = new
            for place in range(len(documents) if sweep >= burn_in else 0):
                for topic in range(width):
                    sums[documents[place], topic] += n_dk[place * width + topic]
