"""Where does it fail? Confusions, confident mistakes, and labels in the data that may be wrong."""

from typing import Any

import polars as pl

from lablda_core.report.inputs import square_of_counts
from lablda_core.report.page import Section
from lablda_core.report.results import Results
from lablda_core.report.wording import excerpt
from lablda_core.review.sheet import MOST_ROWS, as_sheet

MOST_IN_MATRIX = 24
DOCUMENTS_SHOWN = 5
CONFIDENT = 0.8


def gather(results: Results, suspected: pl.DataFrame) -> Section:
    wrong = _varied(_surest_first(results.mistaken.filter(split="test")))
    doubted = _disagreements(results).join(wrong, on="fingerprint", how="anti", maintain_order="left")
    matrix = _confusion_matrix(results) if results.metrics["single_label"] else None
    content = {
        "pairs": results.confused_pairs.head(10).to_dicts(),
        "confident": _quoted(results, wrong),
        "suspects": _quoted(results, _varied(doubted)),
        "suspect_count": len(suspected),
    }
    return Section(content, {"confusion": matrix, "f1_by_size": not results.tested.is_empty()})


def suspects(results: Results) -> pl.DataFrame:
    """The documents whose labels are most worth checking, first."""
    return _disagreements(results).select(
        "id", "split", labels="true_labels", suggested="best", score="score"
    )


def suspects_sheet(results: Results) -> pl.DataFrame:
    """The same with their texts, for a person to fill in and give to `run --corrections`."""
    documents = results.with_text(_disagreements(results).head(MOST_ROWS))
    return as_sheet(
        documents, pl.col("true_labels").alias("so_far"), pl.col("best").alias("suggested"), "score", "split"
    )


def _disagreements(results: Results) -> pl.DataFrame:
    """Training documents come first: there the model objects although it was taught the given label."""
    sure = results.mistaken.filter(pl.col("score") >= CONFIDENT)
    return _surest_first(sure).sort(pl.col("split") != "train", maintain_order=True)


def _surest_first(documents: pl.DataFrame) -> pl.DataFrame:
    return documents.sort("score", descending=True, maintain_order=True)


def _varied(documents: pl.DataFrame) -> pl.DataFrame:
    """The first few, passing over repeats of one wrong tag while there are others near the top."""
    near_top = documents.head(4 * DOCUMENTS_SHOWN).with_row_index("place")
    chosen = near_top.sort(~pl.col("best").is_first_distinct(), "place").head(DOCUMENTS_SHOWN)
    return chosen.sort("place").drop("place")


def _quoted(results: Results, documents: pl.DataFrame) -> list[dict[str, Any]]:
    return [row | {"text": excerpt(row["text"], 280)} for row in results.with_text(documents).to_dicts()]


def _confusion_matrix(results: Results) -> dict[str, Any] | None:
    pairs = results.tested.select(pl.col("true_labels").list.first().alias("label"), "best")
    if pairs.is_empty():
        return None
    names = results.tagger.labels
    if len(names) > MOST_IN_MATRIX:
        # Keep the labels of the worst pairs, each beside the one it is taken for.
        confused = [
            name
            for pair in results.confused_pairs.select("label", "taken_for").head(200).iter_rows()
            for name in pair
        ]
        names = list(dict.fromkeys(confused + names))[:MOST_IN_MATRIX]
    totals = dict(pairs["label"].value_counts().iter_rows())
    return {
        "names": names,
        "counts": square_of_counts(pairs.filter(~results.are_kin(pl.col("label"), pl.col("best"))), names),
        "totals": [totals.get(name, 0) for name in names],
    }
