"""How was it made? The trace, the settings, the stages, and the versions before this one."""

import re
from typing import Any

import polars as pl

from lablda_core.report.page import Section
from lablda_core.report.quality import headline_metrics
from lablda_core.report.results import Results
from lablda_core.summary import summarise_model

MOST_VERSIONS = 100
MOST_CHANGES = 30
MOST_INPUTS = 50
MOST_TRACE_POINTS = 500


def gather(results: Results) -> Section:
    versions = [*results.history, results.run][-MOST_VERSIONS:]
    used = results.tagger.settings.model_dump(mode="json")  # with the model's own choices filled in
    settings = results.run["settings"] | used | {"report_text": results.show_text}
    content = {
        "command": _without_secrets(results.run["command"]),
        "summary": summarise_model(results.tagger, top_words=1),
        "settings": {
            name: _without_secrets(value) if isinstance(value, str) else value
            for name, value in sorted(settings.items())
            if value not in (None, [], ())
        },
        "inputs": results.run["inputs"][:MOST_INPUTS] if results.show_text else [],
        "stages": results.run["stages"],
        "versions": versions[::-1],
        "changes": _changes(results),
    }
    return Section(content, {"trace": _trace(results), "history": _history(results, versions)})


def _without_secrets(text: str) -> str:
    """Any address, such as a Dask scheduler's, loses its user, password and query."""
    return re.sub(r"(?<=://)(?:\S*@)?([^\s?#]*)(?:[?#]\S*[^\s'])?", r"\1", text)


def _trace(results: Results) -> dict[str, list[float]] | None:
    trace = results.tagger.topics.trace
    if len(trace) < 2:
        return None
    points = [*trace[: -1 : 1 + len(trace) // MOST_TRACE_POINTS], trace[-1]]
    return {"sweeps": [sweep for sweep, _ in points], "values": [round(value, 5) for _, value in points]}


def _history(results: Results, versions: list[dict[str, Any]]) -> dict[str, Any] | None:
    scored = [version for version in versions if version["metrics"].get("lrap") is not None]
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
    words = pl.DataFrame(changes["top_words"], schema=schema)
    words = words.with_columns(results.shown(pl.col("label"))).with_columns(
        results.only_showable("entered"), results.only_showable("left")
    )
    # The top words of rare labels change by chance, so the largest labels come first.
    words = (
        words.filter(pl.col("entered").list.len() + pl.col("left").list.len() > 0)
        .join(results.per_label.select("label", "train_documents"), on="label")
        .sort("train_documents", "label", descending=[True, False])
    )
    return changes | {"top_words": words.head(MOST_CHANGES).to_dicts()}
