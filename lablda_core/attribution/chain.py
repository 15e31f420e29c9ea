"""Credit each token to one of its document's labels, by a sticky Markov chain over them.

People stay on a subject for a while, and change it between sentences. The topic model says how well each
label explains a word; forward-backward (Rabiner 1989) lets a word's neighbours have their say.
"""

from typing import NamedTuple

import numpy as np

from lablda_core.compiled import kernel

_SWITCH_IN_SENTENCE = 0.003
_SWITCH_BETWEEN_SENTENCES = 0.1
_BALANCE, _BALANCE_ROUNDS = 0.17, 3
_FAR_SURER = 1.5
_OWN_PART = 0.55  # of a label's words; the rest are the corpus's at large
_OWN_COUNTS_KEPT = 0.02  # so that a label whose only document this is still has something to go on


class LabelWords(NamedTuple):
    starts: np.ndarray  # words x labels counts, as in a CSR matrix with sorted indices
    labels: np.ndarray
    counts: np.ndarray
    in_background: np.ndarray  # [words]
    common: np.ndarray  # [words] each word's probability in the whole corpus
    sizes: np.ndarray  # [labels]


class Text(NamedTuple):
    offsets: np.ndarray  # [documents + 1]
    words: np.ndarray  # [tokens] -1 where dropped or unknown
    own_weights: np.ndarray  # [tokens] the word's weight in this document
    opens_sentence: np.ndarray  # [tokens]
    label_starts: np.ndarray  # documents x labels, as in a CSR matrix
    labels: np.ndarray


class Credit(NamedTuple):
    """For each token."""

    labels: np.ndarray  # -1 if its document has no labels
    shares: np.ndarray  # the probability of that label
    evidence: np.ndarray  # log of how much likelier the word is under that label than at large


@kernel
def credit_tokens(text: Text, model: LabelWords, credit: Credit, first: int, last: int) -> None:
    for document in range(first, last):
        start, stop = text.offsets[document], text.offsets[document + 1]
        labels = text.labels[text.label_starts[document] : text.label_starts[document + 1]]
        if stop > start and len(labels):
            lifts = _lifts(text.words[start:stop], text.own_weights[start:stop], labels, model)
            posterior = _balanced(lifts, text.words[start:stop], text.opens_sentence[start:stop])
            for token, state in enumerate(_assign(posterior, lifts)):
                credit.labels[start + token] = labels[state]
                credit.shares[start + token] = posterior[token, state]
                credit.evidence[start + token] = np.log(lifts[token, state])


@kernel
def _lifts(words: np.ndarray, own_weights: np.ndarray, labels: np.ndarray, model: LabelWords) -> np.ndarray:
    """Tokens x labels: P(word | label) / P(word).

    If the counts hold all of the document, it was trained on. Its own part is then taken out, or its rare
    words would only repeat where the sampler happened to leave them.
    """
    lifts, own_parts = np.zeros((len(words), len(labels))), np.zeros(len(words))
    for token, word in enumerate(words):
        if word >= 0:
            held, end = model.in_background[word], model.starts[word + 1]
            pair = model.starts[word]
            for state, label in enumerate(labels):
                pair += np.searchsorted(model.labels[pair:end], label)
                if pair < end and model.labels[pair] == label:
                    lifts[token, state] = model.counts[pair]
                    held += model.counts[pair]
            own_parts[token] = own_weights[token] / (held + 1e-9)
    was_trained_on = own_parts.max() < 1.05
    for token, word in enumerate(words):
        kept = max(1 - own_parts[token], _OWN_COUNTS_KEPT) if was_trained_on else 1.0
        for state, label in enumerate(labels):
            if word >= 0:
                chance = kept * lifts[token, state] / model.sizes[label]
                lifts[token, state] = _OWN_PART * chance / model.common[word] + 1 - _OWN_PART
            else:
                lifts[token, state] = 1
    return lifts


@kernel
def _balanced(lifts: np.ndarray, words: np.ndarray, opens_sentence: np.ndarray) -> np.ndarray:
    """The posterior, with a head start on each word for labels that got less than an even part of the text.

    Every label of a document applies. Without this, a strong label takes a weak one's passage as well.
    """
    n_tokens, n_states = lifts.shape
    posterior = _forward_backward(lifts, opens_sentence)
    tilted, head_starts = lifts.copy(), np.zeros(n_states)
    for _ in range(_BALANCE_ROUNDS if n_states > 1 else 0):
        for state in range(n_states):
            part = posterior[:, state].mean() * n_states
            head_starts[state] = (head_starts[state] + _BALANCE * np.log(1.1 / (part + 0.1))) / 2
            odds = np.exp(head_starts[state])
            for token in range(n_tokens):
                tilted[token, state] = lifts[token, state] * (odds if words[token] >= 0 else 1.0)
        posterior = _forward_backward(tilted, opens_sentence)
    return posterior


@kernel
def _forward_backward(lifts: np.ndarray, opens_sentence: np.ndarray) -> np.ndarray:
    """Tokens x labels: the posterior. A switch goes to any label alike, so a step is linear in the labels."""
    n_tokens, n_states = lifts.shape
    posterior, belief = np.ones_like(lifts), np.empty(n_states)
    for backward in (False, True):
        belief[:] = 1 / n_states
        for step in range(n_tokens):
            token = n_tokens - 1 - step if backward else step
            between = opens_sentence[min(token + backward, n_tokens - 1)]
            switch = _SWITCH_BETWEEN_SENTENCES if between else _SWITCH_IN_SENTENCE
            mass = belief.sum()
            for state in range(n_states):
                prior = (1 - switch) * belief[state] / mass + switch / n_states
                belief[state] = prior * lifts[token, state]
                posterior[token, state] *= prior if backward else belief[state]
    for token in range(n_tokens):
        mass = posterior[token].sum()
        for state in range(n_states):
            posterior[token, state] /= mass
    return posterior


@kernel
def _assign(posterior: np.ndarray, lifts: np.ndarray) -> np.ndarray:
    """Each token's likeliest label. But a label may rest on a few words amid another's passage, which the
    chain passes over: if it won no token, or none nearly as telling as those, it takes their stretch.
    """
    n_tokens, n_states = posterior.shape
    states = np.empty(n_tokens, np.int64)
    surest = np.full(n_states, -1)
    for token in range(n_tokens):
        state = states[token] = posterior[token].argmax()
        if surest[state] < 0 or lifts[token, state] > lifts[surest[state], state]:
            surest[state] = token
    held = np.zeros(n_tokens, np.bool_)  # so that no label is left empty in turn
    for token in surest:
        if token >= 0:
            held[token] = True

    for state in range(n_states if n_states > 1 else 0):
        start, stop = _best_stretch(lifts, states, held, state)
        if stop > start and (
            surest[state] < 0 or lifts[start:stop, state].max() > _FAR_SURER * lifts[surest[state], state]
        ):
            for token in range(start, stop):
                states[token], held[token] = state, True
    return states


@kernel
def _best_stretch(lifts: np.ndarray, states: np.ndarray, held: np.ndarray, state: int) -> tuple[int, int]:
    """The run of free tokens that favours `state` most over the labels that they have."""
    best, best_start, best_stop, gain, start = -np.inf, 0, 0, 0.0, 0
    for token in range(len(states)):
        if gain <= 0 or held[token]:
            gain, start = 0.0, token
        if not held[token]:
            # Half its rival's lift: a word that says nothing for either must not win.
            gain += np.log(lifts[token, state]) - 0.5 * np.log(max(lifts[token, states[token]], 1.0)) - 0.1
            if gain > best:
                best, best_start, best_stop = gain, start, token + 1
    return best_start, best_stop
