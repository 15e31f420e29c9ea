"""What went in? The documents, their labels, and what became of both."""

from typing import Any

import numpy as np
import polars as pl

from lablda_core.corpus.observations import SAMPLED_WORDS
from lablda_core.report.page import Section
from lablda_core.report.results import Results

MOST_BARS = 20
MOST_ROWS = 100  # the tables beside the report hold the rest


def gather(results: Results) -> Section:
    plan = results.tagger.plan
    largest = results.per_label.sort("train_documents", "label", descending=[True, False]).head(MOST_BARS)
    lengths = results.documents.filter(pl.col("words") > 0).select("words").collect()["words"].to_numpy()
    tags = plan.tags.filter(pl.col("documents") > 0)
    merges = _merges(tags)
    has_tail = len(tags) > MOST_BARS
    content = {
        "how_read": _how_read(results),
        "plan": plan.summary,
        "labels_drawn": len(largest),
        "median_length": np.median(lengths),
        "set_aside": _grouped(results.set_aside, "id", "split", "reason"),
        "duplicate_ids": _duplicate_ids(results),
        "merges": merges.head(MOST_ROWS).to_dicts(),
        "merge_count": len(merges),
        "pruned": _grouped(tags.filter(~pl.col("kept")), "raw", "reason"),
        "suggestions": plan.suggestions.head(MOST_ROWS).to_dicts(),
        "suggestion_count": len(plan.suggestions),
    }
    figures = {
        "label_sizes": {
            "names": largest["label"].to_list(),
            "documents": largest["train_documents"].to_list(),
        },
        "lengths": _length_bins(lengths),
        "cooccurrence": _cooccurrence(results, largest["label"].head(15).to_list()),
        "long_tail": has_tail
        and {"before": _by_rank(tags["documents"]), "after": _by_rank(results.per_label["train_documents"])},
    }
    return Section(content, figures)


def square_of_counts(pairs: pl.DataFrame, names: list[str]) -> list[list[int]]:
    """How often each two of `names` stand in a row of `pairs`, which has two columns."""
    first, second = pairs.columns
    among = pairs.filter(pl.col(first).is_in(names), pl.col(second).is_in(names))
    counts = {
        (row, column): number for row, column, number in among.group_by(first, second).len().iter_rows()
    }
    return [[counts.get((row, column), 0) for column in names] for row in names]


def _how_read(results: Results) -> dict[str, Any] | None:
    """Notes name files, and the samples quote documents, so a report without text has neither."""
    told = results.run.get("how_read")
    if not told or results.show_text:
        return told
    return {
        "lines": {title: line for title, line in told["lines"].items() if title != SAMPLED_WORDS},
        "notes": [],
    }


def _grouped(rows: pl.DataFrame, example: str, *keys: str) -> list[dict[str, Any]]:
    groups = rows.group_by(keys).agg(number=pl.len(), examples=pl.col(example).head(6))
    return groups.sort("number", *keys, descending=[True] + [False] * len(keys)).to_dicts()


def _merges(tags: pl.DataFrame) -> pl.DataFrame:
    """A row for each label that took in other spellings, which are grouped by the reason."""
    merged = tags.filter("kept", pl.col("raw") != pl.col("name"))
    reasons = merged.group_by("name", "label_documents", "reason", maintain_order=True).agg("raw")
    return (
        reasons.group_by("name", "label_documents")
        .agg(ways=pl.struct("raw", pl.col("reason").str.strip_prefix("merged: ")).head(10))
        .sort("label_documents", "name", descending=[True, False])
    )


def _duplicate_ids(results: Results) -> list[str]:
    if not (results.show_text and results.metrics["duplicate_ids"]):
        return []
    repeated = results.documents.select("id").filter(pl.col("id").is_duplicated())
    return repeated.unique(maintain_order=True).head(6).collect()["id"].to_list()


def _length_bins(lengths: np.ndarray) -> dict[str, Any]:
    """Even bins for lengths that are all alike; otherwise bins that widen, since lengths span magnitudes."""
    longest = int(lengths.max())
    if even := longest <= 5 * np.median(lengths):
        step = next(
            size for power in range(9) for size in np.array([1, 2, 5]) * 10**power if 25 * size >= longest
        )
        edges = np.arange(0, longest + step + 1, step)
    else:
        edges = np.unique(np.outer(10 ** np.arange(9), [1, 1.5, 2, 3, 5, 7]).astype(np.int64))
    counts = np.histogram(lengths, edges)[0]
    first, last = np.flatnonzero(counts)[[0, -1]]
    return {
        "edges": edges[first : last + 2].tolist(),
        "documents": counts[first : last + 1].tolist(),
        "even": bool(even),
    }


def _by_rank(documents: pl.Series) -> dict[str, list[int]]:
    """A falling curve, by the two ends of each of its flat stretches."""
    ranked = documents.sort(descending=True).to_frame("documents").with_row_index("rank", offset=1)
    corners = ranked.filter(pl.col("documents").is_first_distinct() | pl.col("documents").is_last_distinct())
    return corners.to_dict(as_series=False)


def _cooccurrence(results: Results, names: list[str]) -> dict[str, Any] | None:
    several = results.documents.filter(pl.col("split") == "train", pl.col("true_labels").list.len() > 1)
    shown = pl.col("true_labels").list.filter(pl.element().is_in(names))
    pairs = (
        several.select(a=shown, b=shown)
        .explode("a")
        .explode("b")
        .filter(pl.col("a") != pl.col("b"))
        .collect()
    )
    if pairs.is_empty():
        return None
    counts = np.array(square_of_counts(pairs, names))
    order = [0]
    while others := [place for place in range(len(names)) if place not in order]:
        # Each label follows those that it occurs with most, so that groups show as blocks.
        order.append(others[counts[np.ix_(order[-3:], others)].sum(axis=0).argmax()])
    names = [names[place] for place in order]
    sizes = dict(results.per_label.select("label", "train_documents").iter_rows())
    return {
        "names": names,
        "counts": counts[np.ix_(order, order)].tolist(),
        "totals": [sizes[name] for name in names],
    }
