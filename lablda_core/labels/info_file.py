"""Read the table of --label-info."""

import logging
from pathlib import Path

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.faults import faults_of
from lablda_core.corpus.formats import open_table
from lablda_core.corpus.formats.table import Request
from lablda_core.corpus.reading import EMPTY_LABELS, Reading
from lablda_core.errors import InputError
from lablda_core.labels.info import LabelInfo
from lablda_core.settings import SourceSettings

log = logging.getLogger(__name__)

_MOST_ROWS = 200_000
_LONGEST = {"label": 10_000, "name": 300, "description": 5000, "broader": 10_000}
# The headings that each column may have, the likeliest first. A heading serves only the first that takes it.
_HEADINGS = {
    "label": ("code", "uri", "notation", "labelid", "label", "tag", "category", "class", "id", "name"),
    "name": ("name", "displayname", "labelname", "preflabel", "title", "label"),
    "description": ("description", "definition", "scopenote", "desc"),
    "broader": ("broader", "broaderlabel", "parent", "parentlabel", "parentid", "parentcode"),
}


def read_label_info(path: Path | None) -> dict[str, LabelInfo]:
    """By each label as the file spells it."""
    if path is None:
        return {}
    found: dict[str, LabelInfo] = {}
    with faults_of(str(path)):
        for label, *cells in _columns(_read_table(path)).iter_rows():
            info = LabelInfo(*cells)
            if label is None and any(info):
                raise InputError(f"the row of {next(filter(None, info))[:60]!r} has no label.")
            if label is not None and found.setdefault(label, info) != info:
                raise InputError(f"{label!r} has two rows that differ. Keep one, with one broader label.")
        if not found:
            raise InputError("it lists no labels.")
    return found


def _read_table(path: Path) -> pl.DataFrame:
    # The reader finds the header, below any title, by the columns that it expects.
    expected = Reading(text_columns=tuple(heading for each in _HEADINGS.values() for heading in each))
    request = Request(every_column=True, note=lambda line: log.warning("%s: %s", path.name, line))
    frames, rows = [], 0
    for frame in open_table(path, path.name, SourceSettings(), expected).batches(request):
        frames.append(frame)
        if (rows := rows + len(frame)) > _MOST_ROWS:
            raise InputError(f"it is past the limit of {_MOST_ROWS:,} labels.")
    return pl.concat(frames, how="diagonal_relaxed")


def _columns(table: pl.DataFrame) -> pl.DataFrame:
    left = {names.key(column): column for column in reversed(table.columns)}
    has_name = any(heading in left for heading in _HEADINGS["name"][:-1])
    chosen: dict[str, str | None] = {}
    for role, headings in _HEADINGS.items():
        # Beside a name, `label` is the label itself. Beside only a code, it is that code's name.
        order = ("label", *headings) if role == "label" and has_name else headings
        chosen[role] = next((left.pop(heading) for heading in order if heading in left), None)
    if not chosen["label"] or not any(chosen[role] for role in LabelInfo._fields):
        raise InputError(
            "it needs a column `label`, and any of `name`, `description` and `broader`; "
            f"it has {names.listed(table.columns)}."
        )
    empty = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    return pl.DataFrame(
        {role: _cells(table[column], role) if column else empty for role, column in chosen.items()}
    )


def _cells(column: pl.Series, role: str) -> pl.Series:
    if column.dtype == pl.List:
        if (column.list.len() > 1).any():
            raise InputError(f"its column {column.name!r} has several values for one label. Keep one.")
        column = column.list.first()
    cells = column.cast(pl.String).str.strip_chars().str.head(_LONGEST[role])
    return cells.replace(["", *EMPTY_LABELS], None)
