"""Two ways to fit a linear model to documents x features. Each gives features x labels, and a bias."""

import numpy as np
from scipy import sparse

from lablda_core.compiled import in_threads, inline, kernel
from lablda_core.model.draws import mix
from lablda_core.model.lanes import LANES, aligned, count_at_most, floats, load, maximum, store

_SOFTMAX_STEPS, _FEWEST_EPOCHS, _MOST_EPOCHS = 100_000, 6, 25
_LEARNING_RATE, _HEAD_START = 2.5, 4.0
# The SVM skips a document once all its dual variables are this small, but for one more look.
_SLACK, _RECHECK_EPOCH = 0.015, 2


def fit_svm(
    features: sparse.csr_array,
    targets: sparse.csr_array,
    cost: float,
    epochs: int,
    negligible: float,
    seed: int,
    threads: int | None,
) -> tuple[sparse.csr_array, np.ndarray]:
    """Each label against the rest, with squared hinge loss. No row of `features` may be longer than 1.

    It is liblinear's method, but for a vector of labels at once, and without its shared random state.
    """
    by_label, arrays = targets.tocsc(), (features.indptr, features.indices, features.data)

    def fit_block(start: int) -> sparse.csr_array:
        block = by_label[:, start : start + LANES].toarray()
        signs = np.full((len(block), LANES), -1, np.float32)
        signs[:, : block.shape[1]][block] = 1
        weights = _descend(*arrays, signs.ravel(), features.shape[1], cost, epochs, seed)
        return _without_small(weights.reshape(-1, LANES), block.shape[1], negligible)

    weights = sparse.hstack(in_threads(fit_block, range(0, targets.shape[1], LANES), threads), format="csr")
    return weights[:-1], weights[[-1]].toarray()[0]


def fit_softmax(
    features: sparse.csr_array, targets: sparse.csr_array, negligible: float, seed: int
) -> sparse.csr_array:
    """For one label a document. It has no bias."""
    shape = (features.shape[1], targets.shape[1])
    arrays = (features.indptr, features.indices, features.data)
    weights = _descend_with_dropout(*arrays, targets.indices, *shape, seed)
    return _without_small(weights.reshape(shape[0], -1), shape[1], negligible)


def _without_small(weights: np.ndarray, n_labels: int, negligible: float) -> sparse.csr_array:
    """Small weights are most of the matrix, and none of its accuracy."""
    return sparse.csr_array(_large_entries(weights, n_labels, negligible), (len(weights), n_labels))


@kernel
def _large_entries(
    weights: np.ndarray, n_labels: int, negligible: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    room = 1
    for weight in weights.ravel():
        room += abs(weight) >= negligible
    values, labels = np.empty(room, np.float32), np.empty(room, np.int32)
    starts, size = np.zeros(len(weights) + 1, np.int32), 0
    for row in range(len(weights)):
        for label in range(n_labels):
            values[size], labels[size] = weights[row, label], label
            size += abs(weights[row, label]) >= negligible
        starts[row + 1] = size
    return values[:size], labels[:size], starts


@inline
def _shuffle(order: np.ndarray, key: np.uint64) -> None:
    for place in range(len(order)):
        other = np.int64(mix(key, place) % np.uint64(place + 1))
        order[place], order[other] = order[other], order[place]


@inline
def _random_half(first: int, last: int, key: np.uint64, chosen: np.ndarray) -> int:
    """Put about half of the numbers from `first` to `last` in `chosen`, and say how many."""
    size = 0
    for start in range(first, last, 64):
        bits = mix(key, start)
        for number in range(start, min(start + 64, last)):
            chosen[size] = number
            size += int(bits & np.uint64(1) > 0)
            bits >>= np.uint64(1)
    return size


@kernel
def _descend(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    signs: np.ndarray,
    n_features: int,
    cost: float,
    epochs: int,
    seed: int,
) -> np.ndarray:
    """Dual coordinate descent (Hsieh et al. 2008), one label a lane. The last row of weights is the bias."""
    weights, duals = aligned((n_features + 1) * LANES), np.zeros(len(signs), np.float32)
    weights[:] = 0
    bias, diagonal = n_features * LANES, 0.5 / cost
    order, is_settled = np.arange(len(starts) - 1), np.zeros(len(starts) - 1, np.bool_)
    for epoch in range(epochs):
        _shuffle(order, mix(seed, epoch))
        for document in order:
            if is_settled[document] and epoch != _RECHECK_EPOCH:
                continue
            margin = load(weights, bias)
            for entry in range(starts[document], starts[document + 1]):
                margin = margin + load(weights, columns[entry] * LANES) * floats(values[entry])
            sign, dual = load(signs, document * LANES), load(duals, document * LANES)
            gradient = sign * margin - floats(1) + dual * floats(diagonal)
            new = maximum(dual - gradient / floats(2 + diagonal), floats(0))  # |x|² is 1, and the bias adds 1
            is_settled[document] = count_at_most(maximum(new, dual), floats(_SLACK)) == LANES
            if is_settled[document]:
                continue
            store(duals, document * LANES, new)
            step = (new - dual) * sign
            store(weights, bias, load(weights, bias) + step)
            for entry in range(starts[document], starts[document + 1]):
                row = columns[entry] * LANES
                store(weights, row, load(weights, row) + step * floats(values[entry]))
    return weights


@kernel
def _descend_with_dropout(
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    labels: np.ndarray,
    n_features: int,
    n_labels: int,
    seed: int,
) -> np.ndarray:
    """Stochastic gradient descent on a softmax. Each step sees a random half of the document's features
    (Wager et al. 2013), and the wrong labels get a head start, so that no few features decide a label.
    """
    width, order = -(-n_labels // LANES) * LANES, np.arange(len(labels))
    weights, logits = aligned(n_features * width), aligned(width)
    weights[:] = 0
    seen = np.empty(np.diff(starts).max() + 1, np.int64)
    epochs = min(max(_SOFTMAX_STEPS // len(labels), _FEWEST_EPOCHS), _MOST_EPOCHS)
    for epoch in range(epochs):
        key = mix(seed, epoch)
        _shuffle(order, key)
        for place, document in enumerate(order):
            n_seen = _random_half(starts[document], starts[document + 1], ~key, seen)
            logits[:] = 0
            for entry in seen[:n_seen]:
                row, value = columns[entry] * width, floats(2 * values[entry])
                for lane in range(0, width, LANES):
                    store(logits, lane, load(logits, lane) + load(weights, row + lane) * value)

            logits[labels[document]] -= _HEAD_START
            highest, total = logits[:n_labels].max(), np.float32(0)
            for label in range(n_labels):
                logits[label] = np.exp(logits[label] - highest) if logits[label] > highest - 12 else 0
                total += logits[label]
            logits[labels[document]] -= total
            if logits[labels[document]] > -0.002 * total:
                continue
            step = -2 * _LEARNING_RATE * (1 - (epoch + place / len(order)) / epochs) / total
            for entry in seen[:n_seen]:
                row, value = columns[entry] * width, floats(step * values[entry])
                for lane in range(0, width, LANES):
                    store(weights, row + lane, load(weights, row + lane) + load(logits, lane) * value)
    return weights
