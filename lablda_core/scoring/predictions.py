"""The predictions table: each document's chosen labels and its ranking, by name."""

from typing import NamedTuple

import numpy as np
import polars as pl
import pyarrow as pa

from lablda_core.labels import LabelPlan
from lablda_core.text.tokens import offsets_of

NO_TEXT = "no text"
NO_KNOWN_WORDS = "no known words"


class Picks(NamedTuple):
    """Flat, document after document, the best label first."""

    chosen: np.ndarray
    n_chosen: np.ndarray  # [documents]
    ranked: np.ndarray
    scores: np.ndarray
    n_ranked: np.ndarray  # [documents]


def pick(scores: np.ndarray, chosen: np.ndarray, top_k: int) -> Picks:
    """Keep of documents x labels only what the table shows."""
    count, documents = min(top_k, scores.shape[1]), np.arange(len(scores))
    if count <= 10:  # far quicker than sorting thousands of labels
        left, best = scores.copy(), np.empty((len(scores), count), np.int64)
        for place in range(count):
            best[:, place] = left.argmax(axis=1)
            left[documents, best[:, place]] = -1
    else:
        best = np.argsort(-scores, axis=1, kind="stable")[:, :count]
    rows, labels = np.divmod(np.flatnonzero(chosen), chosen.shape[1])
    n_chosen = np.bincount(rows, minlength=len(scores))
    tagged = n_chosen > 0
    return Picks(
        labels[np.lexsort((-scores[rows, labels], rows))],
        n_chosen,
        best[tagged].ravel(),
        np.take_along_axis(scores, best, axis=1)[tagged].ravel(),
        tagged * count,
    )


def predictions_table(rows: pl.DataFrame, batches: list[Picks], plan: LabelPlan) -> pl.DataFrame:
    """`rows` (with `has_text`) and their `labels`, `ranking`, `reason` if they got none, and `names`."""
    picks, names = (
        Picks(*map(np.concatenate, zip(*batches, strict=True))),
        pl.Series(plan.labels, dtype=pl.String),
    )
    ranking = pl.DataFrame({"label": names.gather(picks.ranked), "score": picks.scores}).to_struct()
    untagged = pl.Series(picks.n_chosen == 0)
    table = rows.with_columns(
        labels=as_lists(names.gather(picks.chosen), offsets_of(picks.n_chosen)),
        ranking=as_lists(ranking, offsets_of(picks.n_ranked)),
        reason=pl.when(~pl.col("has_text")).then(pl.lit(NO_TEXT)).when(untagged).then(pl.lit(NO_KNOWN_WORDS)),
    ).drop("has_text")
    if not plan.has_names:
        return table
    return table.with_columns(
        names=as_lists(pl.Series(plan.names).gather(picks.chosen), offsets_of(picks.n_chosen))
    )


def as_lists(values: pl.Series, offsets: np.ndarray) -> pl.Series:
    return pl.Series(pa.LargeListArray.from_arrays(offsets, values.to_arrow()))
