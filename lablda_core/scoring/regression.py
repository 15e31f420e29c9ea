"""Logistic regressions on a few features, by Newton's method, with a Gaussian prior of any centre.

A `table` is features x rows, and each row stands for `counts` rows like it.
"""

from collections.abc import Callable

import numpy as np

_MOST_STEPS, _MOST_HALVINGS = 30, 20
_TOLERANCE = 0.01  # of the log-likelihood

# From each row's logit: the loss, each row's expected count of true, and a way to get the Hessian.
_Model = Callable[[np.ndarray], tuple[float, np.ndarray, Callable[[], np.ndarray]]]


def fit_logistic(
    table: np.ndarray, truth: np.ndarray, counts: np.ndarray, prior: np.ndarray, penalty: np.ndarray
) -> tuple[np.ndarray, float]:
    """The weights and the bias, where each row is true or false by itself."""
    # Start where the prior's weights make about as many rows true as there are.
    bias = -np.quantile(prior @ table, 1 - truth.mean())
    table = np.vstack([table, np.ones(len(truth))])
    weights = fit_without_bias(table, truth, counts, np.append(prior, bias), np.append(penalty, 1e-3))
    return weights[:-1], weights[-1]


def fit_without_bias(
    table: np.ndarray, truth: np.ndarray, counts: np.ndarray, prior: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    def model(logits: np.ndarray) -> tuple[float, np.ndarray, Callable[[], np.ndarray]]:
        softplus = logits.clip(min=0) + np.log1p(np.exp(-np.abs(logits)))
        chances = np.exp(logits - softplus)
        loss = counts @ softplus - logits[truth].sum()
        return loss, counts * chances, lambda: table * (counts * chances * (1 - chances)) @ table.T

    return _minimise(model, table, truth, prior, penalty)


def fit_choice(
    table: np.ndarray,
    truth: np.ndarray,
    counts: np.ndarray,
    groups: np.ndarray,
    prior: np.ndarray,
    penalty: np.ndarray,
) -> tuple[np.ndarray, float]:
    """The same where one row of each group is true (a conditional logit). `groups` holds their first rows."""
    sizes, offsets = np.diff(groups, append=len(truth)), np.log(counts)

    def model(logits: np.ndarray) -> tuple[float, np.ndarray, Callable[[], np.ndarray]]:
        logits = logits + offsets
        logits -= np.maximum.reduceat(logits, groups).repeat(sizes)
        odds = np.exp(logits)
        totals = np.add.reduceat(odds, groups)
        chances = odds / totals.repeat(sizes)

        def hessian() -> np.ndarray:
            expected = table * chances
            means = np.add.reduceat(expected, groups, axis=1)
            return expected @ table.T - means @ means.T

        return np.log(totals).sum() - logits[truth].sum(), chances, hessian

    return _minimise(model, table, truth, prior, penalty), 0.0


def _minimise(
    model: _Model, table: np.ndarray, truth: np.ndarray, prior: np.ndarray, penalty: np.ndarray
) -> np.ndarray:
    weights, (loss, expected, hessian) = prior, model(prior @ table)
    for _ in range(_MOST_STEPS):
        gradient = table @ (expected - truth) + penalty * (weights - prior)
        step = np.linalg.solve(hessian() + np.diag(penalty), gradient)
        if step @ gradient < _TOLERANCE:
            break
        for _ in range(_MOST_HALVINGS):
            tried = weights - step
            new_loss, expected, hessian = model(tried @ table)
            new_loss += penalty @ (tried - prior) ** 2 / 2
            if new_loss < loss:
                break
            step /= 2
        weights, loss = tried, new_loss
    return weights
