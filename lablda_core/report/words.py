"""The words that the explorer shows for each topic, and how alike topics are by their words."""

from collections.abc import Container
from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

WORD_BUDGET = 70_000  # words over all topics; with Plotly's 5 MB this keeps the file under 10 MB
SLIDER_STOPS = np.linspace(0, 1, 11)
PROFILE_WORDS = 150


def relevance(weights: np.ndarray, totals: np.ndarray, lambda_: np.ndarray) -> np.ndarray:
    """Sievert and Shirley's λ·log p(w|t) + (1 - λ)·log(p(w|t) / p(w)), less what is constant in a topic.

    λ stops short of 0, where all the words that only this topic has would tie.
    """
    return np.log(weights) - (1 - np.maximum(lambda_, 0.01)) * np.log(totals)


def topic_words(
    counts: csc_array, words: list[str], showable: np.ndarray, hidden: Container[int] = ()
) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """For each topic, the words that the slider can bring to the top; and the list they point into."""
    totals = np.asarray(counts.sum(axis=1)).ravel()
    allowance = max(5, WORD_BUDGET // counts.shape[1])
    shown = int(np.clip(allowance // 3, 5, 15))
    places: dict[int, int] = {}
    topics = []
    for topic in range(counts.shape[1]):
        rows, weights = _heaviest_first(counts, topic)
        kept = showable[rows] & (topic not in hidden)
        rows, weights = rows[kept], weights[kept]
        picked = _most_relevant(weights, totals[rows], shown)[:allowance]
        picked.sort()
        indices = [places.setdefault(row, len(places)) for row in rows[picked].tolist()]
        topics.append({"words": indices, "weights": _rounded(weights[picked])})
    used = list(places)
    return topics, {
        "words": [words[row] for row in used],
        "totals": _rounded(totals[used]),
        "words_shown": shown,
    }


def _heaviest_first(counts: csc_array, column: int) -> tuple[np.ndarray, np.ndarray]:
    span = slice(counts.indptr[column], counts.indptr[column + 1])
    rows, weights = counts.indices[span], counts.data[span]
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights > 0)]
    return rows[order], weights[order]


def _most_relevant(weights: np.ndarray, totals: np.ndarray, shown: int) -> np.ndarray:
    """The positions that reach the top `shown` at any stop of the slider, by their best place."""
    if len(weights) <= shown:
        return np.arange(len(weights))
    scores = -relevance(weights, totals, SLIDER_STOPS[:, None])
    top = np.argpartition(scores, shown, axis=1)[:, :shown]
    top = np.take_along_axis(top, np.take_along_axis(scores, top, axis=1).argsort(axis=1), axis=1)
    return np.array(list(dict.fromkeys(top.T.ravel().tolist())))


def _rounded(values: np.ndarray) -> list[float]:
    rounded = (float(f"{value:.4g}") for value in values.tolist())
    return [int(value) if value.is_integer() else value for value in rounded]


def profiles(counts: csc_array) -> csr_array:
    """A unit row for each column of `counts`, over its heaviest words. Their products are cosines."""
    columns = [
        [part[:PROFILE_WORDS] for part in _heaviest_first(counts, column)]
        for column in range(counts.shape[1])
    ]
    words, weights = (np.concatenate(parts) for parts in zip(*columns, strict=True))
    owners = np.repeat(np.arange(len(columns)), [len(rows) for rows, _ in columns])
    # Words that lead everywhere would make everything alike, so they count for less.
    values = np.sqrt(weights) * np.log1p(len(columns) / np.bincount(words)[words])
    values /= np.sqrt(np.bincount(owners, values**2))[owners]
    return csr_array((values.astype(np.float32), (owners, words)), shape=counts.shape[::-1])


def nearest(vectors: csr_array, most: int) -> list[list[tuple[int, float]]]:
    """Each row's most similar other rows, with their cosines."""
    found = []
    # In blocks, so that memory grows with the labels, not their square.
    for start in range(0, vectors.shape[0], 500):
        cosines = (vectors[start : start + 500] @ vectors.T).toarray()
        np.fill_diagonal(cosines[:, start:], 0)
        for row in cosines:
            best = np.argpartition(-row, min(most, len(row) - 1))[:most]
            near = [other for other in best[np.argsort(-row[best])] if row[other] >= 0.01]
            found.append([(int(other), round(float(row[other]), 2)) for other in near])
    return found
