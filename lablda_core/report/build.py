"""The report stage: gather each section, then write the page with its metrics and tables beside it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from lablda_core.files import atomic_path
from lablda_core.report import examples, explorer, inputs, mistakes, provenance, quality
from lablda_core.report.findings import find_all
from lablda_core.report.page import render_page
from lablda_core.report.results import Results
from lablda_core.settings import ReportSettings
from lablda_core.tables import write_table

if TYPE_CHECKING:
    from lablda_core.stages.prepared import Prepared


def write_report(
    prepared: "Prepared",
    model: Path,
    inferred: Path,
    evaluated: Path,
    run: dict[str, Any],
    history: list[dict[str, Any]],
    settings: ReportSettings,
    out: Path,
) -> None:
    """Fill `out` from the folders of the earlier stages. `history` holds earlier runs, oldest first."""
    results = Results(prepared.shards, model, inferred, evaluated, run, history, settings.report_text)
    tables = {
        "per_label": results.per_label,
        "topics": results.topics,
        "label_map": results.tagger.plan.table,
        "merge_suggestions": results.tagger.plan.suggestions,
        "set_aside": results.set_aside,
        "confused_pairs": results.confused_pairs,
        "suspect_labels": mistakes.suspects(results),
    }
    sections = {
        "quality": quality.gather(results),
        "inputs": inputs.gather(results),
        "explorer": explorer.gather(results),
        "examples": examples.gather(results),
        "mistakes": mistakes.gather(results, tables["suspect_labels"]),
        "provenance": provenance.gather(results),
    }
    page = render_page(sections, results=results, findings=find_all(results), tables=list(tables))

    for name, table in tables.items():
        for suffix in (".parquet", ".csv") if settings.csv else (".parquet",):
            write_table([table], out / f"{name}{suffix}")
    for name, content in (
        ("metrics.json", (evaluated / "metrics.json").read_bytes()),
        ("report.html", page.encode()),
    ):
        with atomic_path(out / name) as unfinished:
            unfinished.write_bytes(content)
