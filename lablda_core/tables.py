"""Read lablda's own tables, and write tables in the format that a file's name asks for."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl

from lablda_core.addresses import check_output
from lablda_core.errors import InputError
from lablda_core.files import atomic_path, check_replaceable

Placing = Callable[[Path], AbstractContextManager[Path]]

# A spreadsheet runs a cell as a formula if it starts with one of these, even after white space.
_FORMULA_START = r"(\s*[=+\-@＝＋－＠]|[\t\r])"
MOST_IN_A_CELL, _MOST_IN_A_SHEET = 32_767, 1_048_575  # Excel's characters, and rows below the header
_TEXT_WIDTH, _OTHER_WIDTH = 90, 22


def read_table(path: Path, *columns: str) -> pl.DataFrame:
    return pl.read_parquet(path, columns=list(columns) or None, glob=False, hive_partitioning=False)


def evenly(rows: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of `rows`, from all over the table."""
    return rows[np.linspace(0, len(rows), min(most, len(rows)), endpoint=False).astype(np.int64)]


def check_result_path(path: Path, *inputs: str | Path | None) -> None:
    """Refuse a path for a command's table that is one of its inputs, or a file that lablda did not write."""
    check_output(path, *inputs)
    check_table_path(path)
    check_replaceable(path)


def check_table_path(path: Path) -> None:
    """Refuse a path that `write_table` cannot write, so that callers can fail before doing any work."""
    if path.suffix.lower() not in _WRITERS:
        raise InputError(
            f"Cannot tell the format of {path.name!r}: end it with one of {', '.join(_WRITERS)}."
        )
    if path.is_dir():
        raise InputError(f"{path} is a folder: name a file to write.")


def write_table(frames: Iterable[pl.DataFrame], path: Path, place: Placing = atomic_path) -> None:
    """Stream frames of one schema to a .parquet, .csv, .tsv, .jsonl or .xlsx file, whole or not at all."""
    check_table_path(path)
    with place(path) as unfinished:
        _WRITERS[path.suffix.lower()](iter(frames), unfinished)


def _write_parquet(frames: Iterator[pl.DataFrame], path: Path) -> None:
    first = next(frames, pl.DataFrame())
    second = next(frames, None)
    if second is None:  # A small table need not wait for PyArrow's import.
        first.write_parquet(path)
        return

    import pyarrow.parquet as pq

    schema = first.head(0).to_arrow().schema
    with pq.ParquetWriter(path, schema, compression="zstd") as writer:
        for frame in chain([first, second], frames):
            writer.write_table(frame.to_arrow().cast(schema))


def _write_json_lines(frames: Iterator[pl.DataFrame], path: Path) -> None:
    with path.open("wb") as file:
        for frame in frames:
            frame.write_ndjson(file)


def _write_delimited(frames: Iterator[pl.DataFrame], path: Path, separator: str) -> None:
    with path.open("wb") as file:
        for position, frame in enumerate(frames):
            # Text is always quoted: some spreadsheets also split at semicolons, which would start a new cell.
            _as_cells(frame, _cell).write_csv(
                file, separator=separator, include_header=position == 0, quote_style="non_numeric"
            )


def _write_excel(frames: Iterator[pl.DataFrame], path: Path) -> None:
    """Text is written as text, and so is never a formula or a link."""
    from xlsxwriter import Workbook

    with path.open("wb") as file, Workbook(file, {"constant_memory": True}) as book:
        book.set_properties({"created": datetime(2000, 1, 1, tzinfo=UTC)})  # equal tables, equal files
        sheet, rows = book.add_worksheet(), 0
        # In a column of text, Excel keeps what is typed, such as 007 or 1-2.
        text = book.add_format({"num_format": "@", "text_wrap": True, "valign": "top"})
        number = book.add_format({"valign": "top"})
        sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
        sheet.freeze_panes(1, 0)
        for position, frame in enumerate(frames):
            if position == 0:
                for column, (name, dtype) in enumerate(frame.schema.items()):
                    width = _TEXT_WIDTH if name == "text" else _OTHER_WIDTH
                    sheet.set_column(column, column, width, number if dtype.is_numeric() else text)
                sheet.write_row(0, 0, frame.columns, book.add_format({"bold": True}))
            for row in _as_cells(frame, _excel_cell).iter_rows():
                rows += 1
                if sheet.write_row(rows, 0, row):
                    raise InputError(
                        f"Excel holds {_MOST_IN_A_SHEET:,} rows, and {MOST_IN_A_CELL:,} characters a cell. "
                        "Name a .csv or .parquet file."
                    )


def _as_cells(frame: pl.DataFrame, cell: Callable[[pl.Expr, pl.DataType], pl.Expr]) -> pl.DataFrame:
    columns = enumerate(frame.schema.items())
    return frame.select(cell(pl.nth(index), dtype).alias(name) for index, (name, dtype) in columns)


def _excel_cell(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    if dtype.is_float():
        return column.cast(pl.Float64).fill_nan(None).round(4)
    return column if dtype.is_numeric() or dtype == pl.Boolean else _readable(column, dtype).replace("", None)


def _cell(column: pl.Expr, dtype: pl.DataType) -> pl.Expr:
    """Numbers stay numbers. All else becomes text that a spreadsheet will not run."""
    if dtype.is_numeric() or dtype == pl.Boolean:
        return column
    return _readable(column, dtype).str.replace(f"^{_FORMULA_START}", "'${1}")


def unescaped(text: pl.Expr) -> pl.Expr:
    """Text as it was before it was written to a delimited file."""
    return text.str.replace(f"^'{_FORMULA_START}", "${1}")


def _readable(value: pl.Expr, dtype: object) -> pl.Expr:
    """A value as one string: a ranking, say, reads `space (0.91); autos (0.04)`."""
    if isinstance(dtype, pl.List):
        return value.list.eval(_readable(pl.element(), dtype.inner)).list.join("; ")
    if isinstance(dtype, pl.Struct):
        head, *rest = (_readable(value.struct.field(field.name), field.dtype) for field in dtype.fields)
        return (
            pl.format("{} ({})", head, pl.concat_str(rest, separator=", ", ignore_nulls=True))
            if rest
            else head
        )
    if dtype in (pl.Float32, pl.Float64):
        value = value.cast(pl.Float64).round(4)
    return value.cast(pl.String)


_WRITERS: dict[str, Callable[[Iterator[pl.DataFrame], Path], None]] = {
    ".parquet": _write_parquet,
    ".csv": partial(_write_delimited, separator=","),
    ".tsv": partial(_write_delimited, separator="\t"),
    ".jsonl": _write_json_lines,
    ".xlsx": _write_excel,
}
