"""CSV and TSV: a file's separator, quotes and header."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lablda_core.corpus.decoding import read_lines
from lablda_core.corpus.formats.csv_rows import QuoteError, data_rows, reader
from lablda_core.corpus.formats.rows import (
    HEADER_ROWS,
    batches,
    column_names,
    filled,
    find_header,
    string_tables,
)
from lablda_core.corpus.formats.table import Request, Table
from lablda_core.corpus.reading import Layout
from lablda_core.errors import InputError
from lablda_core.settings.source import Quote, SourceSettings

_SEPARATORS = "\t;|,"  # Of those that fit equally well, commas are the likeliest to be part of the text.
_LINES_FOR_LAYOUT = 1000


class Header(NamedTuple):
    separator: str
    cells: list[str]
    place: int  # among the rows that are not blank
    score: int  # its count of known names


def known_names_in_header(lines: Sequence[str], separators: str | None, wanted: Sequence[str]) -> int:
    """0 unless a file of unknown kind has a header with a name for text, over rows of its width."""
    header = _find_header(lines, separators or _SEPARATORS, wanted)
    below = _first_rows(lines, header.separator)[header.place + 1 : header.place + 4]
    is_table = len(header.cells) > 1 and all(len(row) == len(header.cells) for row in below)
    return header.score if is_table and (below or header.place == 0) else 0


def open_table(
    path: Path, encoding: str, settings: SourceSettings, usual: Layout, wanted: Sequence[str]
) -> Table:
    lines = next(batches(islice(read_lines(path, encoding), _LINES_FOR_LAYOUT), len))
    separators = settings.separator or (usual.separator or "") + _SEPARATORS
    quote = settings.quote or _find_quote(lines, separators, usual)
    header = _find_header(lines, separators, wanted, quote)
    if headerless := settings.headerless or (usual.headerless and not header.score):
        header = _find_header(lines, separators, wanted, quote, headerless)
    separator = header.separator if len(header.cells) > 1 else None  # a lone column keeps its commas
    layout = Layout(format="csv", encoding=encoding, separator=separator, quote=quote, headerless=headerless)

    def rows(layout: Layout, request: Request) -> Iterator[list[str]]:
        skipped = 0 if headerless else header.place + 1
        return data_rows(read_lines(path, encoding), layout, header.cells, skipped, request.note)

    # Many programs write TSV with no quoting at all, so that a quote is just a character.
    if not quote and (separator == "\t" or usual.quote == "none"):
        try:
            all(rows(layout, Request()))
        except QuoteError:
            layout = layout.changed(quote="none")

    def tables(request: Request) -> Iterator[pl.DataFrame]:
        return string_tables(rows(layout, request), column_names(header.cells, headerless))

    return Table(layout, tables)


def _find_quote(lines: Sequence[str], separators: str, usual: Layout) -> Quote:
    """Single quotes stand around every name of the header, or are usual and open more fields here."""
    opening = re.findall(rf"""(?:^|[{re.escape(separators)}])(['"])""", "".join(lines), re.MULTILINE)
    in_header = lines and re.fullmatch(r"'[^']*'(.'[^']*')+\s*", lines[0])
    if in_header or (usual.quote == "single" and opening.count("'") >= opening.count('"')):
        return "single"
    return "double" if usual.quote == "double" else None


def _first_rows(lines: Sequence[str], separator: str, quote: Quote = None) -> list[list[str]]:
    return list(islice(filter(filled, reader(lines, separator, quote)), HEADER_ROWS))


def _find_header(
    lines: Sequence[str],
    separators: str,
    wanted: Sequence[str],
    quote: Quote = None,
    headerless: bool = False,
) -> Header:
    candidates = []
    for separator in separators:
        rows = _first_rows(lines, separator, quote)
        if not rows:
            raise InputError("it is empty.")
        place, score = (0, 0) if headerless else find_header(rows, wanted)
        width = len(rows[place])
        even_rows = sum(len(row) == width for row in rows) if width > 1 else 0
        if not score and len(rows[0]) > 1 and sum(len(row) == len(rows[0]) for row in rows) > even_rows:
            place, even_rows = 0, sum(len(row) == len(rows[0]) for row in rows)
        candidates.append(((score, even_rows), Header(separator, rows[place], place, score)))
    return max(candidates, key=lambda candidate: candidate[0])[1]
