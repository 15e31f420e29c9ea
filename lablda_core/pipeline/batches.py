"""Look over the documents that a scheduled run has tagged for the first time, and keep a log of them."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lablda_core.analysis.drift import BatchFigures, new_words
from lablda_core.files import atomic_path, discard_own, own_file, read_json, write_json
from lablda_core.pipeline.stages.infer import Tags
from lablda_core.pipeline.stages.ingest import Shards
from lablda_core.report.batch import render_batch
from lablda_core.report.subjects import new_subjects
from lablda_core.review.sheet import Review
from lablda_core.settings import Settings
from lablda_core.tables import evenly, read_table, write_table
from lablda_core.workspace.versions import Version, VersionStore

_KEPT = 200  # batches, in the log and as pages
_MOST_READ = 20_000  # documents whose text is read, for new words and for review
_NEW_WORDS = 40


def report_batch(
    store: VersionStore, version: Version, shards: Shards, tags: Tags, rows: np.ndarray, settings: Settings
) -> dict[str, Any]:
    """Write the report of these `rows` of the shards. Returns their record, with `report` and `review`."""
    tagger, log = version.files.load(), store.models / "batches.json"
    earlier = read_json(log) if log.exists() else []
    table = pl.concat(read_table(each.table) for each in tags.pieces())
    figures = BatchFigures.of(table[rows], tagger)
    record: dict[str, Any] = {
        "number": earlier[-1]["number"] + 1 if earlier else 1,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "version": version.number,
        "min_precision": settings.min_precision,
        "documents": len(rows),
        "outcomes": figures.outcomes,
        "first_choices": figures.first_choices,
        "drift": figures.drift(tagger),
    }

    page = store.batch_report(record["number"])
    words, sheet, read = [], None, evenly(rows, _MOST_READ)
    documents = cache(lambda: shards.take(shards.columns("has_text")[read]))
    subjects = new_subjects(tagger, documents(), settings.report_text) if record["drift"] else None
    if settings.report_text:
        words, review = (
            new_words(documents(), tagger, _NEW_WORDS),
            Review(tagger, bool(settings.min_precision)),
        )
        review.add(table[read], documents()["text"])
        if review.doubtful:
            write_table([review.sheet()], sheet := _sheet_beside(page), own_file)
    with atomic_path(page) as unfinished:
        html = render_batch(
            store.name, record, earlier, tagger, words=words, subjects=subjects, review=sheet and sheet.name
        )
        unfinished.write_bytes(html.encode())

    write_json(log, [*earlier, record][-_KEPT:])
    for old in earlier[: max(len(earlier) + 1 - _KEPT, 0)]:
        _remove(store.batch_report(old["number"]))
    return record | {"report": str(page), "review": sheet and str(sheet)}


def _remove(page: Path) -> None:
    """A sheet that someone has filled in stays."""
    page.unlink(missing_ok=True)
    discard_own(_sheet_beside(page))


def _sheet_beside(page: Path) -> Path:
    return page.with_name(f"{page.stem}-review.xlsx")
