"""Excel and OpenDocument workbooks, with every cell read as text."""

import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from lablda_core.corpus import limits
from lablda_core.corpus.decoding import seekable
from lablda_core.corpus.formats.rows import HEADER_ROWS, column_names, filled, find_header, string_tables
from lablda_core.corpus.formats.table import Table
from lablda_core.corpus.names import listed
from lablda_core.corpus.reading import Layout
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings

Rows = list[tuple[str, ...]]


def open_table(path: Path, settings: SourceSettings, usual: Layout, wanted: Sequence[str]) -> Table:
    import fastexcel

    with seekable(path) as plain:
        if zipfile.is_zipfile(plain):
            with zipfile.ZipFile(plain) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            limits.check_expansion(path.stat().st_size, unpacked)
            limits.check_unstreamed(unpacked)
        try:
            workbook = fastexcel.read_excel(plain.read_bytes())
            sheet = settings.sheet or (usual.sheet if usual.sheet in workbook.sheet_names else None)
            rows = _data_sheet(workbook, sheet, wanted)
        except fastexcel.FastExcelError:
            raise InputError("it is damaged, locked or no workbook. Save it again as .xlsx or CSV.") from None
    place, score = find_header(rows[:HEADER_ROWS], wanted)
    headerless = settings.headerless or (usual.headerless and not score)
    header, below = (rows[0], rows) if headerless else (rows[place], rows[place + 1 :])
    layout = Layout(format="excel", sheet=sheet, headerless=headerless)
    return Table(layout, lambda _: string_tables(below, column_names(header, headerless)))


def _data_sheet(workbook: Any, sheet: str | None, wanted: Sequence[str]) -> Rows:
    """The rows of the sheet that was asked for, or else of the one whose header has most known names."""
    names = workbook.sheet_names
    if sheet and sheet not in names:
        raise InputError(f"there is no sheet {sheet!r}. The sheets are: {listed(names)}.")
    sheets = {name: rows for name in names if sheet in (None, name) and (rows := _rows(workbook, name))}
    if not sheets:
        raise InputError("it is empty.")
    scores = {name: find_header(rows[:HEADER_ROWS], wanted)[1] for name, rows in sheets.items()}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]]:
        raise InputError(f"several sheets hold documents. Choose with --sheet from: {listed(best)}.")
    return max((sheets[name] for name in best), key=len)


def _rows(workbook: Any, name: str) -> Rows:
    cells = workbook.load_sheet(name, header_row=None, dtypes="string").to_polars().fill_null("")
    return list(filter(filled, cells.rows()))
