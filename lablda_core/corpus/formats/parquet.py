"""Parquet, a few pages of the wanted columns at a time."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from lablda_core.corpus import limits, names
from lablda_core.corpus.decoding import seekable
from lablda_core.corpus.formats.table import Request
from lablda_core.corpus.formats.values import roots_of, table_of
from lablda_core.errors import InputError

_BUFFER_BYTES = 1 << 20
_PLAIN_TYPES = ("string", "binary", "int", "uint", "bool", "double", "float", "null")


def read(path: Path, request: Request) -> Iterator[pl.DataFrame]:
    """A column that is not read is there all the same, and empty."""
    try:
        with (
            seekable(path) as plain,
            pq.ParquetFile(plain, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file,
        ):
            schema = file.schema_arrow
            wanted, class_names = _wanted(schema, request), _class_names(file)
            batches = file.iter_batches(_batch_rows(file, wanted), columns=wanted, use_threads=False)
            for batch in batches if file.metadata.num_rows else [schema.empty_table()]:
                columns = {
                    name: _values(batch[name], class_names.get(name))
                    if name in wanted
                    else _empty(len(batch))
                    for name in schema.names
                }
                yield table_of(columns, request.columns)
    except (pa.ArrowException, OSError, UnicodeError, KeyError) as error:
        if getattr(error, "errno", None):  # the disk's fault, not the file's
            raise
        raise InputError("it is cut short or damaged as a Parquet file. Export or copy it again.") from None


def _wanted(schema: pa.Schema, request: Request) -> list[str]:
    wanted = {field.name for field in schema if request.every_column and _may_be_words(field.type)}
    for name in request.columns:
        wanted.update(names.with_repeats(name, schema.names) or roots_of(name, schema.names))
    return [name for name in schema.names if name in wanted]


def _batch_rows(file: pq.ParquetFile, wanted: list[str]) -> int:
    inside = tuple(f"{name}." for name in wanted)
    leaves = [number for number, leaf in enumerate(file.schema) if f"{leaf.path}.".startswith(inside)]
    groups = map(file.metadata.row_group, range(file.num_row_groups))
    sizes = (
        sum(g.column(leaf).total_uncompressed_size for leaf in leaves) // max(g.num_rows, 1) for g in groups
    )
    return max(1, min(limits.BATCH_ROWS, limits.BATCH_BYTES // max(1, *sizes, 1)))


def _is_plain(kind: pa.DataType) -> bool:
    """Whether it is text or numbers, or lists of them, which Polars is sure to take."""
    if hasattr(kind, "value_type") and not pa.types.is_fixed_size_list(kind):
        return not pa.types.is_nested(kind.value_type) and _is_plain(kind.value_type)
    return str(kind).removeprefix("large_").startswith(_PLAIN_TYPES)


def _may_be_words(kind: pa.DataType) -> bool:
    """Images, times and amounts are neither text nor labels, and nor are the values inside a map."""
    if kind.num_fields:
        inner = (kind.field(number).type for number in range(kind.num_fields))
        return not pa.types.is_map(kind) and any(map(_may_be_words, inner))
    return _is_plain(kind) and "binary" not in str(kind)


def _values(column: pa.Array, class_names: list[str] | None) -> pl.Series | list[Any]:
    if not _is_plain(column.type):
        return _as_python(column)
    values = pl.Series(column)
    if class_names is None:
        return values
    named = pl.element().replace_strict(range(len(class_names)), class_names, default=None)
    if values.dtype == pl.List:
        return values.list.eval(named)
    return values.implode().list.eval(named).explode(empty_as_null=False)


def _as_python(column: pa.Array) -> list[Any]:
    if not pa.types.is_struct(column.type):
        return column.to_pylist(maps_as_pydicts="lossy")
    # Field by field, since one may be of a type that Python lacks.
    fields = {
        each.name: _as_python(column.field(each.name)) for each in column.type if _may_be_words(each.type)
    }
    is_there = column.is_valid().to_pylist()
    return [
        {name: fields[name][row] for name in fields} if there else None for row, there in enumerate(is_there)
    ]


def _empty(rows: int) -> pl.Series:
    return pl.repeat(None, rows, dtype=pl.String, eager=True)


def _class_names(file: pq.ParquetFile) -> dict[str, list[str]]:
    """Hugging Face datasets stores a label as its place in a list of names, and no label as -1."""
    found, schema = {}, file.schema_arrow
    with suppress(ValueError, KeyError, TypeError, AttributeError):
        for name, feature in json.loads(file.metadata.metadata[b"huggingface"])["info"]["features"].items():
            feature = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
            if feature.get("_type") == "ClassLabel" and "int" in str(schema.field(name).type):
                found[name] = list(map(str, feature["names"]))
    return found
