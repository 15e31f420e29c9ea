"""What a scorer made of test documents: the ranks of their true labels, and the labels that it chose."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.evaluation.ranking import average_precisions, true_ranks
from lablda_core.scoring.examples import label_matrix
from lablda_core.scoring.predictions import as_lists
from lablda_core.text.tokens import offsets_of


class Truth(NamedTuple):
    """Documents' true labels. One that the model lacks cannot be ranked, and counts as a miss."""

    targets: sparse.csr_array  # documents x the model's labels
    n_true: np.ndarray  # [documents] with those that the model lacks

    @classmethod
    def of(cls, labels: pl.Series, known: list[str]) -> Self:
        return cls(label_matrix(labels, known), labels.list.len().to_numpy())

    def take(self, rows: slice | np.ndarray) -> "Truth":
        return Truth(self.targets[rows], self.n_true[rows])


class Verdicts(NamedTuple):
    """Flat, document after document."""

    ranks: np.ndarray
    n_ranks: np.ndarray
    chosen: np.ndarray
    n_chosen: np.ndarray
    n_true: np.ndarray


def judge(truth: Truth, scores: np.ndarray, chosen: np.ndarray) -> Verdicts:
    """`scores` and `chosen` are documents x labels."""
    ranks, offsets = true_ranks(truth.targets.toarray(), scores)
    labels = np.flatnonzero(chosen) % chosen.shape[1]
    return Verdicts(ranks, np.diff(offsets), labels, chosen.sum(axis=1), truth.n_true)


def verdict_table(batches: list[Verdicts]) -> pl.DataFrame:
    """One row a document: the lists `ranks` and `chosen`, whether it `hit` first, and `average_precision`."""
    nothing = [np.empty(0, np.int64)] * len(Verdicts._fields)
    ranks, n_ranks, chosen, n_chosen, n_true = map(np.concatenate, zip(nothing, *batches, strict=True))
    offsets = offsets_of(n_ranks)
    return pl.DataFrame(
        {
            "ranks": as_lists(pl.Series(ranks), offsets),
            "chosen": as_lists(pl.Series(chosen), offsets_of(n_chosen)),
            "average_precision": average_precisions(ranks, offsets) * (n_ranks / n_true),
        }
    ).with_columns(hit=pl.col("ranks").list.contains(1))


def flattened(lists: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """The values of a column of lists, and the offsets that part them."""
    return lists.explode(empty_as_null=False).to_numpy(), offsets_of(lists.list.len().to_numpy())
