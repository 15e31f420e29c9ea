"""What a cell holds: a list as some program writes it, an object that names labels, or a yes or no."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

import polars as pl

from lablda_core.errors import InputError
from lablda_core.labels.usage import NONE_OF_THESE

WORDS = pl.List(pl.String)
YES = ["1", "1.0", "true", "yes", "x"]
NO = ["0", "0.0", "false", "no", ""]
BITS = ["0", "1", "0.0", "1.0"]

_NAME_FIELDS = ("name", "label", "display_name", "title", "tag", "uri", "value")  # of a label as an object
_NUMBER = re.compile(r"\d+(\.\d*)?(e[-+]?\d+)?")
_ANGLED = re.compile(r"(?:<[^<>]+>\s*)+")
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
_ITEM = re.compile(rf"{_QUOTED}|[^,\s][^,]*")
# Commas are optional, because NumPy prints arrays without them. It may also wrap each item in its type.
_QUOTED_ITEMS = re.compile(rf"(?:[\s,]*+(?:u|np\.str_\()?{_QUOTED}\)?)*+[\s,]*")
_CALL = re.compile(
    r"""(?:c|list|set|frozenset|array)\((?P<inside>[\d"'[{].*?|)(?:, dtype=[^,]+)?\)|character\(0\)""",
    re.DOTALL,
)
_OPENING = re.compile(r"""(?:[\[{]+|c\()\s*["']""")


def written_list(cell: str) -> list[str] | None:
    """The items of a list or object that JSON, Python, NumPy, R or PostgreSQL wrote, or of `<a><b>`."""
    if _ANGLED.fullmatch(cell) and cell != "<NA>":
        return re.findall("<([^<>]+)>", cell)
    if call := _CALL.fullmatch(cell):
        inside = call["inside"] or ""
        cell = inside if inside.startswith(("[", "{")) else f"[{inside}]"
    brackets, inside = cell[:1] + cell[-1:], cell[1:-1]
    if brackets in ("[]", "{}", "()") and _QUOTED_ITEMS.fullmatch(inside):
        return [_unquote(item) for item in re.findall(_QUOTED, inside)]
    if brackets in ("[]", "{}"):
        if not re.search(r"[][{}]|^\s*:", re.sub(_QUOTED, "", inside)):
            if re.fullmatch(r"[\d.\s]+", inside):
                return inside.split()
            return [_unquote(item) for item in _ITEM.findall(inside) if item.strip() not in ("null", "None")]
        if (value := _literal(cell)) is not None:
            return names_in(value)
    if _OPENING.match(cell):
        raise InputError(f"{cell[:60]!r} starts as a list does, but is cut short or mistyped. Correct it.")
    return None


def names_in(value: Any) -> list[str]:
    """The labels in a nested value, such as `[{"name": "bug"}]`, `{"bug": 1}` or `{"choices": ["bug"]}`."""
    if isinstance(value, list | tuple):
        return [name for item in value if not _is_span(item) for name in names_in(item)]
    if not isinstance(value, dict):
        return [] if value is None else [str(value)]
    scores = {str(key): _as_score(score) for key, score in value.items() if score is not None}
    if None not in scores.values() and list(scores) != ["id"]:
        is_all_zeros = len(scores) > 1 and not any(scores.values())
        return [key for key, score in scores.items() if (score or 0) >= 0.5] + [NONE_OF_THESE] * is_all_zeros
    if len(value) == 1 and isinstance(only := next(iter(value.values())), list | dict):
        return names_in(only)
    if scores.get("value", scores.get("score")) == 0:
        return []
    return names_in(next((value[field] for field in _NAME_FIELDS if value.get(field) is not None), None))


def _as_score(value: Any) -> float | None:
    text = str(value).lower() if isinstance(value, str | int | float) else ""
    return float(text) if _NUMBER.fullmatch(text) else {"true": 1, "false": 0}.get(text)


def _is_span(item: Any) -> bool:
    """As `[0, 4, "PERSON"]`, which labels some words and not the document."""
    return isinstance(item, list | tuple) and len(item) > 2 and str(item[0]).isdigit()


def as_marks(column: pl.Series) -> pl.Series:
    unnamed = column.alias("")  # Polars takes a name such as ^a$ for a pattern
    return unnamed.cast(pl.String).fill_null("").str.strip_chars().str.to_lowercase()


def is_bit_vectors(column: pl.Series) -> bool:
    """Whether cells such as `[0, 1, 1]` mark labels by their places, and do not list the labels 0 and 1."""
    vectors = set()
    for cell in column.drop_nulls().unique().to_list():
        items = cell if isinstance(cell, list) else written_list(str(cell).strip()) if cell != "" else []
        if items is None or not set(map(str, items)) <= set(BITS):
            return False
        vectors |= {tuple(items)} - {()}
    lengths = set(map(len, vectors))
    return len(lengths) == 1 and (min(lengths) > 2 or (min(lengths) == 2 and len(vectors) > 1))


def _unquote(item: str) -> str:
    if not re.fullmatch(_QUOTED, item):
        return item
    return (_literal(item) if "\\" in item else None) or item[1:-1]


def _literal(text: str) -> Any:
    for parse in (json.loads, ast.literal_eval):
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            return parse(text)
    return None
