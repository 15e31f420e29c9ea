"""CSV and TSV, read by Python's csv module, which can say on which line a file goes wrong."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from lablda_core.corpus import limits
from lablda_core.corpus.decoding import Encoding, read_lines
from lablda_core.corpus.formats.rows import (
    HEADER_ROWS,
    batches,
    column_names,
    filled,
    find_header,
    string_tables,
)
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings

_SEPARATORS = ",\t;|"
_LINES_FOR_LAYOUT = 1000
_NO_SEPARATOR = "\x1f"  # for a table of one column, whose commas belong to the text


def known_names_in_header(lines: Sequence[str], settings: SourceSettings) -> int:
    """0 unless a file of unknown kind has a header with a name for text, over rows of its width."""
    separator, header, place, score = _find_layout(lines, settings)
    below = _first_rows(lines, separator)[place + 1 : place + 4]
    is_table = len(header) > 1 and all(len(row) == len(header) for row in below)
    return score if is_table and (below or place == 0) else 0


def read(path: Path, encoding: Encoding, settings: SourceSettings) -> Iterator[pl.DataFrame]:
    first_lines = next(batches(islice(read_lines(path, encoding), _LINES_FOR_LAYOUT), len))
    separator, header, place, _ = _find_layout(first_lines, settings)
    padded = len(header) > 1 and all(name.startswith(" ") for name in header[1:] if name)
    dialect = {"delimiter": separator if len(header) > 1 else _NO_SEPARATOR, "skipinitialspace": padded}
    # Many programs write TSV with no quoting at all, so that a quote is just a character.
    if separator == "\t" and not _quotes_pair_up(read_lines(path, encoding), dialect):
        dialect["quoting"] = csv.QUOTE_NONE
    skipped = 0 if settings.headerless else place + 1
    rows = _data_rows(read_lines(path, encoding), dialect, header, skipped)
    yield from string_tables(rows, column_names(header, settings))


def _reader(lines: Iterable[str], **dialect: Any) -> Any:
    csv.field_size_limit(limits.BATCH_BYTES + limits.MAX_LINE_CHARACTERS)
    return csv.reader(lines, **dialect)


def _first_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    return list(islice(filter(filled, _reader(lines, delimiter=separator)), HEADER_ROWS))


def _find_layout(lines: Sequence[str], settings: SourceSettings) -> tuple[str, list[str], int, int]:
    """The separator, the header, its place among non-blank rows, and its count of known names."""
    candidates = []
    for separator in settings.separator or _SEPARATORS:
        rows = _first_rows(lines, separator)
        if not rows:
            raise InputError("it is empty.")
        place, score = (0, 0) if settings.headerless else find_header(rows, settings)
        width = len(rows[place])
        even_rows = sum(len(row) == width for row in rows) if width > 1 else 0
        if not score and len(rows[0]) > 1 and sum(len(row) == len(rows[0]) for row in rows) > even_rows:
            place, even_rows = 0, sum(len(row) == len(rows[0]) for row in rows)
        candidates.append(((score, even_rows), (separator, rows[place], place, score)))
    return max(candidates, key=lambda candidate: candidate[0])[1]


def _quotes_pair_up(lines: Iterable[str], dialect: dict[str, Any]) -> bool:
    with suppress(csv.Error):
        for _ in _reader(lines, strict=True, **dialect):
            pass
        return True
    return False


def _data_rows(
    lines: Iterable[str], dialect: dict[str, Any], header: list[str], skipped: int
) -> Iterator[list[str]]:
    """The rows below the first `skipped` that hold something, each as wide as the header."""
    last_line = ""
    width = len(header)
    # Files that were joined end to end repeat their header.
    repeated_header = header if skipped and width > 1 else None
    reader = _reader(((last_line := line) for line in lines), strict=True, **dialect)
    start = 1
    try:
        for row in reader:
            line, start = start, reader.line_num + 1
            if not "".join(row).strip():
                if row == [""] and width == 1 and not skipped:  # an empty text, written as ""
                    yield row
            elif skipped:
                skipped -= 1
            elif len(row) != width:
                yield _fitted(row, width, line, ended=last_line.endswith(("\n", "\r")))
            elif row != repeated_header:
                yield row
    except csv.Error as error:
        if "end of data" in str(error) or "field limit" in str(error):
            fault = f"a quote in the row on line {start} is never closed, so the file may be cut short"
            raise InputError(f"{fault}. Export it again.") from None
        raise InputError(
            f'line {reader.line_num} has a stray quote. Inside a quoted field, write a quote twice ("").'
        ) from None


def _fitted(row: list[str], width: int, line: int, ended: bool) -> list[str]:
    if filled(row[width:]):
        raise InputError(
            f"line {line} has {len(row)} fields where the header has {width}. "
            "Put quotes around fields that hold the separator, or check --separator."
        )
    if len(row) < width and not ended:
        raise InputError(f"it stops in the middle of the row on line {line}. Export it again, whole.")
    return (row + [""] * width)[:width]
