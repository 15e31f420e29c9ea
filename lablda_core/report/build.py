"""The report stage: gather each section, then write the page with its metrics and tables beside it."""

import shutil
from dataclasses import replace
from typing import Any

import polars as pl

from lablda_core.pipeline.candidate import Candidate
from lablda_core.report import (
    examples,
    explorer,
    inputs,
    mistakes,
    provenance,
    quality,
    reliability,
    subjects,
    trends,
)
from lablda_core.report.findings import find_all
from lablda_core.report.page import render_page
from lablda_core.report.results import Results
from lablda_core.settings import ReportSettings
from lablda_core.tables import write_table
from lablda_core.workspace.versions import Report


def write_report(
    candidate: Candidate,
    run: dict[str, Any],
    history: list[dict[str, Any]],
    settings: ReportSettings,
    out: Report,
) -> pl.DataFrame | None:
    """`run` is the version's record, and `history` holds the earlier ones, oldest first.

    Returns the sheet of suspect labels, if there is one. People edit it, so it is no file of the report's.
    """
    results = Results(candidate, run, history, settings.report_text)
    tables = {
        "per_label": results.per_label,
        "topics": results.topics,
        "label_map": results.tagger.plan.table,
        "merge_suggestions": results.tagger.plan.suggestions,
        "set_aside": results.set_aside,
        "confused_pairs": results.confused_pairs,
        "suspect_labels": mistakes.suspects(results),
    }
    if measured := trends.measure(results):
        tables["trends"] = trends.as_table(measured)
    suspected = tables["suspect_labels"]
    sheet = mistakes.suspects_sheet(results) if settings.report_text and len(suspected) else None
    if results.tagger.plan.has_names:  # The tables are for programs, and keep the labels themselves.
        results = replace(results, by_name=True)
        measured = trends.measure(results)
    sections = {
        "quality": quality.gather(results),
        "reliability": reliability.gather(results),
        "inputs": inputs.gather(results),
        "explorer": explorer.gather(results),
        "subjects": subjects.gather(results),
        "trends": trends.gather(measured),
        "examples": examples.gather(results),
        "mistakes": mistakes.gather(results, suspected),
        "provenance": provenance.gather(results),
    }
    page = render_page(sections, results=results, findings=find_all(results), tables=list(tables))

    for name, table in tables.items():
        for suffix in (".parquet", ".csv") if settings.csv else (".parquet",):
            write_table([table], out.path / f"{name}{suffix}")
    shutil.copyfile(candidate.evaluation.metrics, out.metrics)
    out.page.write_bytes(page.encode())
    return sheet
