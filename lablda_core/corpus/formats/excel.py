"""Excel and OpenDocument workbooks, with every cell read as text."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl

from lablda_core.corpus import limits
from lablda_core.corpus.columns import listed
from lablda_core.corpus.decoding import seekable
from lablda_core.corpus.formats.rows import HEADER_ROWS, column_names, filled, find_header, string_tables
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings

Rows = list[tuple[str, ...]]


def read(path: Path, settings: SourceSettings) -> Iterator[pl.DataFrame]:
    import fastexcel

    with seekable(path) as plain:
        if zipfile.is_zipfile(plain):
            with zipfile.ZipFile(plain) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            limits.check_expansion(path.stat().st_size, unpacked)
            limits.check_unstreamed(unpacked)
        try:
            rows = _data_sheet(fastexcel.read_excel(plain.read_bytes()), settings)
        except fastexcel.FastExcelError:
            raise InputError("it is damaged, locked or no workbook. Save it again as .xlsx or CSV.") from None
    place = 0 if settings.headerless else find_header(rows[:HEADER_ROWS], settings)[0]
    yield from string_tables(
        rows[0 if settings.headerless else place + 1 :], column_names(rows[place], settings)
    )


def _data_sheet(workbook: Any, settings: SourceSettings) -> Rows:
    """The rows of the sheet that was asked for, or else of the one whose header has most known names."""
    names = workbook.sheet_names
    if settings.sheet and settings.sheet not in names:
        raise InputError(f"there is no sheet {settings.sheet!r}. The sheets are: {listed(names)}.")
    sheets = {
        name: rows for name in names if settings.sheet in (None, name) and (rows := _rows(workbook, name))
    }
    if not sheets:
        raise InputError("it is empty.")
    scores = {name: find_header(rows[:HEADER_ROWS], settings)[1] for name, rows in sheets.items()}
    best = [name for name, score in scores.items() if score == max(scores.values())]
    if len(best) > 1 and scores[best[0]]:
        raise InputError(f"several sheets hold documents. Choose with --sheet from: {listed(best)}.")
    return max((sheets[name] for name in best), key=len)


def _rows(workbook: Any, name: str) -> Rows:
    cells = workbook.load_sheet(name, header_row=None, dtypes="string").to_polars().fill_null("")
    return list(filter(filled, cells.rows()))
