"""JSON Lines, which streams, and plain JSON. Numbers stay as they were typed."""

import json
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from lablda_core.corpus import limits, names
from lablda_core.corpus.decoding import read_lines, read_text
from lablda_core.corpus.formats.rows import batches
from lablda_core.corpus.formats.table import Request
from lablda_core.corpus.formats.values import by_key, table_of
from lablda_core.errors import InputError

Record = dict[str, Any]
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None, strict=False)
_MOST_IN_A_RECORD = 100  # objects in a list
_TOO_DEEP = "its JSON is nested hundreds of levels deep. Save one flat object per document."


def read(path: Path, encoding: str, request: Request) -> Iterator[pl.DataFrame]:
    records = (
        _line_records(path, encoding)
        if _is_json_lines(path, encoding)
        else _whole(path, encoding, request.columns)
    )
    for batch in batches(records, lambda sized: sized[1]):
        columns = by_key([record for record, _ in batch]) or {
            "(column 1)" if batch else "text": [None] * len(batch)
        }
        try:
            yield table_of(columns, request.columns)
        except RecursionError:
            raise InputError(_TOO_DEEP) from None


def _is_json_lines(path: Path, encoding: str) -> bool:
    if read_text(path, encoding, 1000).lstrip().startswith("["):
        return False
    lines = [line.strip() for line in islice(filter(str.strip, read_lines(path, encoding)), 2)]
    return len(lines) == 2 and lines[0].endswith("}") and lines[1].startswith("{")


def _line_records(path: Path, encoding: str) -> Iterator[tuple[Record, int]]:
    """Each record, with its size."""
    for number, line in enumerate(read_lines(path, encoding), start=1):
        if line.strip():
            yield _as_record(_parse(line.rstrip(), number)), len(line)


def _whole(path: Path, encoding: str, wanted: Sequence[str]) -> Iterator[tuple[Record, int]]:
    limits.check_unstreamed(path.stat().st_size)
    text = read_text(path, encoding, limits.MAX_UNSTREAMED_BYTES + 1)
    limits.check_unstreamed(len(text))
    records = _records_in(_parse(text, 1), wanted)
    return ((_as_record(record), len(text) // len(records)) for record in records)


def _parse(text: str, first_line: int) -> Any:
    try:
        return _DECODER.decode(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"line {first_line + error.lineno - 1}, column {error.colno} is not valid JSON ({error.msg}). "
            "Correct it, or export the file again if it was cut short."
        ) from None
    except RecursionError:
        raise InputError(_TOO_DEEP) from None


def _records_in(value: Any, wanted: Sequence[str]) -> list[Any]:
    """The records of a list, of a wrapper around one, of a table saved by column, or of a lone object."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [_as_record(None)]
    fields = list(value.values())
    if fields and all(isinstance(field, dict) for field in fields):
        if all(key.isdigit() for key in fields[0]):  # as pandas writes by default
            return [{name: column.get(key) for name, column in value.items()} for key in fields[0]]
        return [{"id": key} | record for key, record in value.items()]
    lists = [field for field in fields if isinstance(field, list)]
    wrapped = [field for field in lists if field and isinstance(field[0], dict)]
    if wrapped and not isinstance(value.get("text"), str):
        inner = max(wrapped, key=lambda records: (_likeness(records[0], wanted), len(records)))
        if _likeness(inner[0], wanted) >= _likeness(value, wanted) or len(inner) > _MOST_IN_A_RECORD:
            return inner
    if "tokens" not in value and len(lists) == len(fields) and len(set(map(len, lists))) == 1:
        return [dict(zip(value, row, strict=True)) for row in zip(*lists, strict=True)]
    return [value]


def _likeness(record: Record, wanted: Sequence[str]) -> tuple[int, int]:
    """To a document. A ticket has lists of labels and comments, and is not a wrapper around them."""
    keys = list(record)
    has_title = bool(names.likeliest("title", keys))
    return sum(bool(names.find(name, keys)) for name in wanted), names.header_score(keys, ()) + has_title


def _as_record(value: Any) -> Record:
    if isinstance(value, str):
        return {"text": value}
    if not isinstance(value, dict):
        raise InputError('each document must be a JSON object, such as {"text": "...", "labels": ["a"]}.')
    return value
