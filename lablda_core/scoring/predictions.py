"""The predictions table: each document's chosen labels and its ranking, by name."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl
import pyarrow as pa
from scipy import sparse

from lablda_core.labels import LabelPlan
from lablda_core.scoring.decisions import NO_TEXT, REASONS, Decisions
from lablda_core.text.tokens import offsets_of


class Picks(NamedTuple):
    """Flat, document after document, the best label first."""

    chosen: np.ndarray
    n_chosen: np.ndarray  # [documents]
    ranked: np.ndarray
    scores: np.ndarray
    n_ranked: np.ndarray  # [documents]
    reasons: np.ndarray  # [documents]

    @classmethod
    def joined(cls, batches: list[Self]) -> Self:
        return cls(*map(np.concatenate, zip(*batches, strict=True)))

    def as_matrix(self, n_labels: int) -> sparse.csr_array:
        """Documents x labels: the scores of those that are ranked."""
        arrays = self.scores, self.ranked, offsets_of(self.n_ranked)
        return sparse.csr_array(arrays, shape=(len(self.n_ranked), n_labels), copy=True)


def pick(decisions: Decisions, top_k: int) -> Picks:
    """Keep of documents x labels only what the table shows. A label that scores 0 is not ranked."""
    scores, chosen, reasons = decisions
    count, documents = min(top_k, scores.shape[1]), np.arange(len(scores))
    if count <= 10:  # far quicker than sorting thousands of labels
        left, best = scores.copy(), np.empty((len(scores), count), np.int64)
        for place in range(count):
            best[:, place] = left.argmax(axis=1)
            left[documents, best[:, place]] = -1
    else:
        best = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    rows, labels = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
    best_scores = np.take_along_axis(scores, best, axis=1)
    is_ranked = best_scores > 0
    return Picks(
        labels[np.lexsort((-scores[rows, labels], rows))],
        np.bincount(rows, minlength=len(scores)),
        best[is_ranked],
        best_scores[is_ranked],
        is_ranked.sum(axis=1),
        reasons,
    )


def predictions_table(rows: pl.DataFrame, batches: list[Picks], plan: LabelPlan) -> pl.DataFrame:
    """`rows` (with `has_text`) and their `labels`, `ranking`, `reason`, `score` and `names`."""
    picks = Picks.joined(batches)
    labels, given = pl.Series(plan.labels, dtype=pl.String), offsets_of(picks.n_chosen)
    ranking = pl.DataFrame({"label": labels.gather(picks.ranked), "score": picks.scores}).to_struct()
    reasons = pl.Series([*REASONS, None]).gather(picks.reasons)
    table = rows.with_columns(
        labels=as_lists(labels.gather(picks.chosen), given),
        ranking=(ranked := as_lists(ranking, offsets_of(picks.n_ranked))),
        reason=pl.when("has_text").then(reasons).otherwise(pl.lit(NO_TEXT)),
        score=ranked.list.first().struct["score"],
    ).drop("has_text")
    if not plan.has_names:
        return table
    return table.with_columns(names=as_lists(pl.Series(plan.names).gather(picks.chosen), given))


def as_lists(values: pl.Series, offsets: np.ndarray) -> pl.Series:
    return pl.Series(pa.LargeListArray.from_arrays(offsets, values.to_arrow()))
