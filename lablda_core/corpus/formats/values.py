"""Python values of mixed types, from JSON, pandas or nested columns, as columns of text."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from types import NoneType
from typing import Any

import polars as pl

from lablda_core.corpus import limits, names
from lablda_core.corpus.cells import WORDS, names_in
from lablda_core.corpus.formats.rows import column_names
from lablda_core.corpus.formats.table import Request
from lablda_core.errors import InputError

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # what is left of an emoji that an export cut in two
_NESTED_LEVELS = 3  # deeper objects are reached by a path

Columns = Mapping[str, pl.Series | list[Any]]


def table_of(columns: Columns, wanted: Sequence[str]) -> pl.DataFrame:
    """A column for each key inside objects too, such as `meta.tags`, and one for each path in `wanted`."""
    flat: dict[str, pl.Series] = {}
    for name, values in columns.items():
        flat |= {name: values} if isinstance(values, pl.Series) else _flattened(name, values, _NESTED_LEVELS)
        _check_keys(len(flat))
    for path in wanted:
        if not names.find(path, flat) and (found := _follow(path, columns)) is not None:
            flat[path] = _column_of(found)
    return pl.DataFrame(flat)


def by_key(records: Sequence[dict[str, Any]]) -> dict[str, list[Any]]:
    """Each key's value in every record. The work follows the values that are there."""
    columns: dict[str, list[Any]] = {}
    for row, record in enumerate(records):
        for key, value in record.items():
            if key not in columns:
                columns[key] = [None] * len(records)
                _check_keys(len(columns))
            columns[key][row] = value
    return columns


def _check_keys(number: int) -> None:
    if number > limits.MAX_JSON_KEYS:
        raise InputError(
            f"its records have more than {limits.MAX_JSON_KEYS:,} different keys. Keep those that matter."
        )


def roots_of(path: str, columns: Sequence[str]) -> list[str]:
    """The columns that a path may start from."""
    return [name for name in columns if name in re.findall(r'\w+|(?<=")[^"]+(?=")', path)]


def frame_batches(frame: Any, request: Request, rows: int | None = None) -> Iterator[pl.DataFrame]:
    """A Polars or pandas frame, a batch at a time."""
    rows = rows or limits.BATCH_ROWS
    if isinstance(frame, pl.DataFrame):
        for batch in frame.iter_slices(rows) if frame.height else [frame]:
            yield table_of({column.name: _unless_nested(column) for column in batch}, request.columns)
        return
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    header = column_names(list(map(str, frame.columns)))
    for start in range(0, max(len(frame), 1), rows):
        cells = frame.iloc[start : start + rows].astype(object)
        columns = cells.where(cells.notna(), None).to_numpy().T.tolist()
        yield table_of(dict(zip(header, columns, strict=True)), request.columns)


def _unless_nested(column: pl.Series) -> pl.Series | list[Any]:
    column = column.arr.to_list() if column.dtype == pl.Array else column
    is_nested = column.dtype == pl.Struct or (column.dtype == pl.List and column.explode().dtype.is_nested())
    return column.to_list() if is_nested or column.dtype == pl.Object else column


def _flattened(name: str, values: list[Any], levels: int) -> dict[str, pl.Series]:
    columns = {name: _column_of(values)}
    if levels and dict in map(type, values):
        for key, inner in by_key([value if isinstance(value, dict) else {} for value in values]).items():
            columns |= _flattened(f"{name}.{key}", inner, levels - 1)
            _check_keys(len(columns))
    return columns


def _follow(path: str, columns: Columns) -> list[Any] | None:
    """Each row's value at a JMESPath, or None if that is no path into these columns."""
    roots = roots_of(path, list(columns))
    if not roots or not re.search(r"[.[(|&]", path):
        return None

    import jmespath

    from lablda_core.corpus.formats.paths import OPTIONS

    try:
        expression = jmespath.compile(path)
        rows = zip(*(_as_list(columns[root]) for root in roots), strict=True)
        found = [expression.search(dict(zip(roots, row, strict=True)), OPTIONS) for row in rows]
    except jmespath.exceptions.ParseError:
        return None
    except (jmespath.exceptions.JMESPathError, TypeError) as error:
        raise InputError(f"the path {path!r} does not fit its values: {str(error)[:200]}.") from None
    # A filter may find nothing in some rows. Plain keys that lead nowhere are not there.
    return None if re.fullmatch(r"[\w.]+", path) and all(value is None for value in found) else found


def _as_list(values: pl.Series | list[Any]) -> list[Any]:
    return values.to_list() if isinstance(values, pl.Series) else list(map(_plain, values))


def _column_of(values: list[Any]) -> pl.Series:
    """Lists of strings if every value is a list or an object; else strings, with any lists written out."""
    if set(map(type, values)) <= {str, NoneType}:
        with suppress(UnicodeError):  # Most columns are so plain.
            return pl.Series(values, dtype=pl.String)
    cells = list(map(_cell, values))
    kinds = set(map(type, cells))
    if list in kinds and str not in kinds:
        return pl.Series(cells, dtype=WORDS)
    written = [json.dumps(cell) if isinstance(cell, list) else cell for cell in cells]
    return pl.Series(written, dtype=pl.String)


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    return sorted(value, key=str) if isinstance(value, set | frozenset) else value


def _cell(value: Any) -> str | list[str | None] | None:
    value = _plain(value)
    if not isinstance(value, list | tuple | dict):
        return _text(value)
    is_flat = not isinstance(value, dict) and not any(isinstance(item, list | tuple | dict) for item in value)
    return list(map(_text, value if is_flat else names_in(value)))


def _text(value: Any) -> str | None:
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, bytes):
        with suppress(UnicodeError):
            return value.decode()
        return value.hex()  # as a UUID is often stored
    if value is None:
        return None
    text = str(value)
    return text if text.isascii() else _HALF_CHARACTER.sub("\ufffd", text)
