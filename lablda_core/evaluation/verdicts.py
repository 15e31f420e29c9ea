"""What a scorer made of test documents: the ranks of their true labels, and the labels that it chose."""

from typing import NamedTuple

import numpy as np
import polars as pl

from lablda_core.evaluation.ranking import true_ranks
from lablda_core.scoring.predictions import as_lists
from lablda_core.text.tokens import offsets_of


class Verdicts(NamedTuple):
    """Flat, document after document."""

    ranks: np.ndarray
    n_true: np.ndarray
    chosen: np.ndarray
    n_chosen: np.ndarray


def judge(truth: np.ndarray, scores: np.ndarray, chosen: np.ndarray) -> Verdicts:
    """From three arrays of documents x labels."""
    ranks, offsets = true_ranks(truth, scores)
    return Verdicts(ranks, np.diff(offsets), np.flatnonzero(chosen) % chosen.shape[1], chosen.sum(axis=1))


def verdict_table(batches: list[Verdicts]) -> pl.DataFrame:
    """One row a document, with the lists `ranks` and `chosen`."""
    nothing = [np.empty(0, np.int64)] * len(Verdicts._fields)
    ranks, n_true, chosen, n_chosen = map(np.concatenate, zip(nothing, *batches, strict=True))
    return pl.DataFrame(
        {
            "ranks": as_lists(pl.Series(ranks), offsets_of(n_true)),
            "chosen": as_lists(pl.Series(chosen), offsets_of(n_chosen)),
        }
    )


def flattened(lists: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """The values of a column of lists, and the offsets that part them."""
    return lists.explode(empty_as_null=False).to_numpy(), offsets_of(lists.list.len().to_numpy())
