"""The rows of a CSV file, read by Python's csv module, which can say on which line a file goes wrong."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lablda_core.corpus import limits
from lablda_core.corpus.formats.rows import filled
from lablda_core.corpus.reading import Layout
from lablda_core.errors import InputError
from lablda_core.settings.source import Quote

_NO_SEPARATOR = "\x1f"
_ROWS_REMEMBERED = 2000
_QUOTE_ADVICE = "Correct it, or add --quote none if quotes are plain characters in this file"


class QuoteError(InputError):
    """A fault that the file would not have if its quotes were plain characters."""


def reader(lines: Iterable[str], separator: str | None, quote: Quote, **dialect: Any) -> Any:
    csv.field_size_limit(limits.BATCH_BYTES + limits.MAX_LINE_CHARACTERS)
    dialect |= (
        {"quotechar": "'"} if quote == "single" else {"quoting": csv.QUOTE_NONE} if quote == "none" else {}
    )
    return csv.reader(lines, delimiter=separator or _NO_SEPARATOR, **dialect)


def data_rows(
    lines: Iterable[str], layout: Layout, header: list[str], skipped: int, note: Callable[[str], None]
) -> Iterator[list[str]]:
    """The rows below the first `skipped` that hold something, each as wide as the header."""
    last_line, width = "", len(header)
    # Files that were joined end to end repeat their header.
    repeated_header = header if skipped and width > 1 else None
    padded = width > 1 and all(name.startswith(" ") for name in header[1:] if name)
    watched = ((last_line := line) for line in lines)
    rows = reader(watched, layout.separator, layout.quote, strict=True, skipinitialspace=padded)
    checks = _RowChecks(layout, width)
    start = 1
    try:
        for row in rows:
            line, start = start, rows.line_num + 1
            if not "".join(row).strip():
                if row == [""] and width == 1 and not skipped:  # an empty text, written as ""
                    yield row
            elif skipped:
                skipped -= 1
            elif row == ["```"]:  # the end of a table that was copied from Markdown
                continue
            elif len(row) != width:
                yield checks.fitted(row, line, ended=last_line.endswith(("\n", "\r")))
            elif row != repeated_header:
                if line < _ROWS_REMEMBERED or start > line + 1:
                    checks.see(row, line, start - 1)
                yield row
    except csv.Error as error:
        if "end of data" in str(error) or "field limit" in str(error):
            fault = f"a quote in the row on line {start} is never closed, so the file may be cut short"
            raise QuoteError(f"{fault}. {_QUOTE_ADVICE}.") from None
        fault = f"line {rows.line_num} has a stray quote, which inside a quoted field is written twice"
        raise QuoteError(f"{fault}. {_QUOTE_ADVICE}.") from None
    checks.finish(note)


class _RowChecks:
    """Finds what the csv module takes in silence: rows that a quote joined, or that a line break parted."""

    def __init__(self, layout: Layout, width: int) -> None:
        self.layout, self.width = layout, width
        self.values: set[tuple[int, str]] = set()  # the first rows' short cells, each with its column
        self.joined: list[tuple[int, int, list[tuple[int, str]]]] = []
        self.short: list[int] = []
        self.last_short: list[str] = []

    def see(self, row: list[str], first: int, last: int) -> None:
        if first < _ROWS_REMEMBERED:
            self.values.update(_shaped(column, cell) for column, cell in enumerate(row) if 0 < len(cell) < 60)
        separator = self.layout.separator
        if first == last or self.layout.quote or not separator or len(self.joined) > _ROWS_REMEMBERED:
            return
        quoted = next((column for column, cell in enumerate(row) if "\n" in cell or "\r" in cell))
        if row[quoted].splitlines()[0].count(separator) != self.width - 1 - quoted:
            return
        lines = [line.split(separator) for line in separator.join(row).splitlines() if line]
        if len(lines) > 1 and all(len(cells) == self.width for cells in lines):
            # The cells that would belong to other columns, had the quote not taken them in.
            taken = [
                _shaped(column, cell)
                for line, cells in enumerate(lines)
                for column, cell in enumerate(cells)
                if (column > quoted and line < len(lines) - 1) or (column < quoted and line > 0)
            ]
            self.joined.append((first, last, taken))

    def fitted(self, row: list[str], line: int, ended: bool) -> list[str]:
        if filled(row[self.width :]):
            raise InputError(
                f"line {line} has {len(row)} fields where the header has {self.width}. "
                "Put quotes around fields that hold the separator, or check --separator and --quote."
            )
        if len(row) < self.width:
            if not ended:
                raise InputError(f"it stops in the middle of the row on line {line}. Export it again, whole.")
            completes = self.short[-1:] == [line - 1] and len(self.last_short) + len(row) - 1 == self.width
            if completes and (" " in row[0]) != (" " in self.last_short[0]):
                raise InputError(
                    f"lines {line - 1} and {line} look like one row with a line break in it. "
                    "Put quotes around that field."
                )
            self.short.append(line)
            self.last_short = row
        return (row + [""] * self.width)[: self.width]

    def finish(self, note: Callable[[str], None]) -> None:
        for first, last, taken in self.joined:
            if taken and sum(cell in self.values for cell in taken) >= len(taken) / 2:
                raise QuoteError(
                    f"a quote on line {first} makes one row of lines {first} to {last}, which look like rows "
                    f"of their own. {_QUOTE_ADVICE}, or --quote double if the row is right."
                )
        if self.short:
            more = f", as do {len(self.short) - 1:,} more" if self.short[1:] else ""
            note(
                f"line {self.short[0]} has too few fields{more}. The rest were taken as empty; "
                "if a text goes on in the next line, put quotes around it."
            )


def _shaped(column: int, cell: str) -> tuple[int, str]:
    """Ids and dates differ from row to row, but only in their digits."""
    return column, re.sub(r"\d+", "0", cell)
