"""How was it made? The trace, the settings, the stages, and the versions before this one."""

from typing import Any

import polars as pl

from lablda_core.report.page import Section
from lablda_core.report.quality import headline_metrics
from lablda_core.report.results import Results

MOST_VERSIONS = 100
MOST_CHANGES = 30
MOST_TRACE_POINTS = 500


def gather(results: Results) -> Section:
    versions = [*results.history, results.run][-MOST_VERSIONS:]
    used = results.tagger.settings.model_dump(mode="json")
    settings = results.run["settings"] | used  # The model's own settings have its choices filled in.
    content = {
        "settings": {name: value for name, value in sorted(settings.items()) if value not in (None, [], ())},
        "stages": _stages(results.run["stages"]),
        "versions": versions[::-1],
        "changes": _changes(results),
    }
    return Section(content, {"trace": _trace(results), "history": _history(results, versions)})


def _stages(stages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """One row a stage, although some run once for each input file."""
    if not stages:
        return []
    runs = pl.DataFrame(stages, schema={"name": pl.String, "cached": pl.Boolean, "seconds": pl.Float64})
    return (
        runs.group_by("name", maintain_order=True).agg(pl.sum("cached", "seconds"), runs=pl.len()).to_dicts()
    )


def _trace(results: Results) -> dict[str, list[float]] | None:
    trace = results.tagger.topics.trace
    if len(trace) < 2:
        return None
    points = [*trace[: -1 : 1 + len(trace) // MOST_TRACE_POINTS], trace[-1]]
    return {"sweeps": [sweep for sweep, _ in points], "values": [round(value, 5) for _, value in points]}


def _history(results: Results, versions: list[dict[str, Any]]) -> dict[str, Any] | None:
    scored = [version for version in versions if version["metrics"]]
    if len(scored) < 2:
        return None
    series = [
        {"name": name, "values": [version["metrics"].get(key) for version in scored]}
        for key, (name, _) in headline_metrics(results).items()
    ]
    return {"versions": [version["version"] for version in scored], "series": series}


def _changes(results: Results) -> dict[str, Any] | None:
    changes = results.run.get("changes")
    if not changes:
        return None
    schema = pl.Schema({"label": pl.String(), "entered": pl.List(pl.String), "left": pl.List(pl.String)})
    words = pl.DataFrame(changes["top_words"], schema=schema).with_columns(
        results.only_showable(pl.col("entered", "left"))
    )
    moved = pl.col("entered").list.len() + pl.col("left").list.len()
    words = words.filter(moved > 0).sort(moved, descending=True, maintain_order=True)
    return changes | {"top_words": words.head(MOST_CHANGES).to_dicts()}
