"""Python values of mixed types, from JSON or pandas, as columns of text."""

import json
import re
from collections.abc import Iterator
from typing import Any

import polars as pl

from lablda_core.corpus import limits
from lablda_core.corpus.columns import NAME_FIELDS
from lablda_core.corpus.formats.rows import column_names
from lablda_core.settings.source import SourceSettings

_HALF_CHARACTER = re.compile("[\ud800-\udfff]")  # what is left of an emoji that an export cut in two


def column_of(name: str, values: list[Any]) -> pl.Series:
    """Lists of strings if every value is a list; else strings, with any lists written out."""
    cells = [_cell(value) for value in values]
    kinds = set(map(type, cells))
    if list in kinds and str not in kinds:
        return pl.Series(name, cells, pl.List(pl.String))
    return pl.Series(
        name, [json.dumps(cell) if isinstance(cell, list) else cell for cell in cells], pl.String
    )


def frame_batches(frame: Any) -> Iterator[pl.DataFrame]:
    """A Polars or pandas frame, a batch at a time."""
    if isinstance(frame, pl.DataFrame):
        yield from frame.iter_slices(limits.BATCH_ROWS) if frame.height else [frame]
        return
    if frame.index.name is not None and frame.index.name not in frame.columns:
        frame = frame.reset_index()
    names = column_names(list(map(str, frame.columns)), SourceSettings())
    for start in range(0, max(len(frame), 1), limits.BATCH_ROWS):
        rows = frame.iloc[start : start + limits.BATCH_ROWS].astype(object)
        columns = rows.where(rows.notna(), None).to_numpy().T.tolist()
        yield pl.DataFrame([column_of(name, values) for name, values in zip(names, columns, strict=True)])


def _cell(value: Any) -> str | list[str | None] | None:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, set | frozenset):
        value = sorted(value, key=str)
    return list(map(_text, value)) if isinstance(value, list | tuple) else _text(value)


def _text(value: Any) -> str | None:
    if isinstance(value, dict):  # as in [{"name": "bug", "color": "red"}]
        value = next((value[field] for field in NAME_FIELDS if field in value), None)
    if isinstance(value, list):  # as in [[0, 4, "PERSON"]], which is no list of names
        return None
    if isinstance(value, float):
        return None if value != value else str(value).removesuffix(".0")
    if isinstance(value, bool):
        return str(value).lower()
    if value is None:
        return None
    text = str(value)
    return text if text.isascii() else _HALF_CHARACTER.sub("\ufffd", text)
