"""What the readers of rows share: batching, and finding a header."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import polars as pl

from lablda_core.corpus import limits
from lablda_core.corpus.names import header_score

Row = TypeVar("Row")
HEADER_ROWS = 50  # how far down a header may stand


def batches(rows: Iterable[Row], size_of: Callable[[Row], int]) -> Iterator[list[Row]]:
    """Lists of rows that fit in memory. With no rows, one empty list."""
    batch: list[Row] = []
    size = 0
    for row in rows:
        if len(batch) == limits.BATCH_ROWS or size >= limits.BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(row)
        size += size_of(row)
    yield batch


def string_tables(rows: Iterable[Sequence[str]], names: Sequence[str]) -> Iterator[pl.DataFrame]:
    # Python spends about 50 bytes on a cell before its first character.
    for batch in batches(rows, lambda row: sum(map(len, row)) + 50 * len(row)):
        yield pl.DataFrame(batch, schema=dict.fromkeys(names, pl.String), orient="row")


def filled(row: Sequence[str]) -> int:
    """How many of a row's cells hold something."""
    return sum(bool(cell.strip()) for cell in row)


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> tuple[int, int]:
    """The header's place among a table's first rows, below any titles, and how many known names it has."""
    widths = [filled(row) for row in rows]
    best_place, best_score = widths.index(max(widths)), 0
    for place, row in enumerate(rows):
        score = header_score(row, wanted)
        # Below a row as full as itself, one known word is likelier a value than a column's name.
        widest_above = max(widths[:place], default=0)
        below_a_title = place <= 2 and widest_above == 1
        if score > best_score and (score > 1 or widths[place] > widest_above or below_a_title):
            best_place, best_score = place, score
            if score > 1:
                break
    return best_place, best_score


def column_names(header: Sequence[str], headerless: bool = False) -> list[str]:
    """Names that are trimmed, never blank and all different."""
    if headerless:
        return [str(number) for number in range(1, len(header) + 1)]
    names, seen = [], Counter[str]()
    for number, cell in enumerate(header, start=1):
        name = cell.strip() or f"(column {number})"
        seen[name] += 1
        names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return names
