"""Can the tags be acted on? Precision against coverage, and scores against how often they are right."""

from typing import Any

import numpy as np
import polars as pl

from lablda_core.report.page import Section
from lablda_core.report.results import Results
from lablda_core.scoring.decisions import UNFAMILIAR, UNSURE

_PRECISIONS = (0.8, 0.9, 0.95, 0.99)
_FEWEST_TAGS = 10  # behind a point of a chart
_POINTS = 100


def gather(results: Results) -> Section:
    tested = results.tested
    ranked = (
        tested.with_row_index("document")
        .select("document", "true_labels", "ranking", "reason", "best")
        .explode("ranking")
        .unnest("ranking")
        .with_columns(
            right=pl.col("true_labels").list.contains(pl.col("label")),
            is_best=pl.col("label") == pl.col("best"),
        )
    )
    # The tags of a run without --min-precision, whatever this one asked for.
    tagger, documents = results.tagger, results.metrics["scored_documents"]
    threshold = np.inf if tagger.single_label else tagger.calibrations[tagger.settings.scorer].threshold
    tags = ranked.filter(
        pl.col("reason").is_null() | (pl.col("reason") == UNSURE),
        pl.col("is_best") | (pl.col("score") >= threshold),
    ).sort("score", descending=True, maintain_order=True)
    if len(tags) < 2 * _FEWEST_TAGS:
        return Section({"offers": []})
    offers = [_offer(tags, documents, asked, tagger.threshold_for(asked)) for asked in _PRECISIONS]
    content = {
        "offers": offers if tagger.confidence else [],
        "unfamiliar": len(tested.filter(reason=UNFAMILIAR)) / documents,
    }
    return Section(content, {"precision_by_coverage": _curve(tags, documents), "reliability": _bands(ranked)})


def _offer(tags: pl.DataFrame, documents: int, asked: float, threshold: float) -> dict[str, Any]:
    kept = tags.filter(pl.col("score") >= threshold)
    return {
        "asked": asked,
        "threshold": threshold if threshold <= 1 else None,
        "precision": kept["right"].mean(),
        "coverage": kept["is_best"].sum() / documents,
    }


def _curve(tags: pl.DataFrame, documents: int) -> dict[str, list[float]]:
    curve = tags.select(
        "score",
        precision=pl.col("right").cum_sum() / pl.int_range(1, pl.len() + 1),
        coverage=pl.col("is_best").cum_sum() / documents,
    )
    points = np.unique(np.linspace(_FEWEST_TAGS, len(tags), _POINTS).astype(int)) - 1
    return curve[points].cast(pl.Float64).select(pl.all().round(4)).to_dict(as_series=False)


def _bands(ranked: pl.DataFrame) -> dict[str, list[float]]:
    bands = ranked.group_by(band=(pl.col("score") * 10).floor().clip(0, 9)).agg(
        pl.col("score").cast(pl.Float64).mean().round(4), pl.col("right").mean().round(4), tags=pl.len()
    )
    return bands.filter(pl.col("tags") >= _FEWEST_TAGS).sort("band").drop("band").to_dict(as_series=False)
