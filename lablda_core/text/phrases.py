"""Pairs of neighbouring words that act as one, found by normalised pointwise mutual information."""

from collections.abc import Iterable

import numpy as np
import polars as pl

MIN_OCCURRENCES = 5
MIN_NPMI = 0.5


def _pairs(words: np.ndarray, offsets: np.ndarray, n_words: int) -> np.ndarray:
    """Each token with the next as one number, or -1 at a dropped word or a document's end."""
    pairs = np.full(len(words), -1, np.int64)
    both_known = (words[:-1] >= 0) & (words[1:] >= 0)
    pairs[:-1] = np.where(both_known, words[:-1].astype(np.int64) * n_words + words[1:], -1)
    pairs[offsets[offsets > 0] - 1] = -1
    return pairs


def find_phrases(shards: Iterable[tuple[np.ndarray, np.ndarray]], occurrences: np.ndarray) -> np.ndarray:
    """Sorted pairs, as `first * n_words + second`, from shards of (word numbers, document offsets)."""
    counted = pl.DataFrame(schema={"pair": pl.Int64, "count": pl.UInt32})
    for words, offsets in shards:
        pairs = _pairs(words, offsets, len(occurrences))
        counted = pl.concat([counted, pl.Series("pair", pairs[pairs >= 0]).value_counts()])
        counted = counted.group_by("pair").sum()
    pairs, pair_counts = counted.filter(pl.col("count") >= MIN_OCCURRENCES).sort("pair").to_numpy().T
    first, second = np.divmod(pairs, len(occurrences))
    joint, alone = pair_counts / occurrences.sum(), occurrences / occurrences.sum()
    npmi = np.log(joint / (alone[first] * alone[second])) / -np.log(joint)
    return pairs[(npmi >= MIN_NPMI) & (first != second)]


def join_phrases(words: np.ndarray, offsets: np.ndarray, phrases: np.ndarray, n_words: int) -> np.ndarray:
    """`words` with each phrase's first token numbered `n_words + its place`, and its second dropped."""
    pairs = _pairs(words, offsets, n_words)
    place = np.searchsorted(phrases, pairs).clip(max=len(phrases) - 1)
    matches = phrases[place] == pairs
    # Where phrases overlap, every other one is taken: "new york" and "stock exchange", not "york stock".
    position = np.arange(len(pairs))
    matches &= (position - np.maximum.accumulate(np.where(matches, -1, position))) % 2 == 1
    joined = np.where(matches, n_words + place, words).astype(np.int32)
    joined[1:][matches[:-1]] = -1
    return joined
