"""Callers' labels, which may be numbers, lists or a 0/1 matrix, and predictions in the same form."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, pairwise
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
import polars as pl
import pyarrow as pa
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from lablda_core.errors import InputError
from lablda_core.estimator.documents import one_each
from lablda_core.scoring.predictions import as_lists
from lablda_core.text.tokens import offsets_of


@dataclass(frozen=True)
class Classes:
    values: list[Any]  # sorted, or a matrix's columns, as the caller gave them; the model knows them by `str`
    form: Literal["one", "lists", "matrix"]

    @classmethod
    def learn(cls, labels: Any) -> tuple[Self, pl.Series]:
        """The classes, and each document's labels by name."""
        if labels is None:
            raise InputError("Training requires y to be passed, but the target y is None.")
        rows = _rows(labels)
        columns = _columns(labels, rows.shape[1]) if _is_indicator_matrix(rows) else None
        flat, offsets, form = _flatten(rows, columns)
        try:
            values = sorted(_plain(label) for label in set(flat) if _is_label(label))
        except (TypeError, pa.ArrowException):
            raise InputError("Labels must be all strings or all numbers.") from None
        if len(values) < 2:
            raise InputError(
                f"A model needs at least two different labels, and there is {len(values)} class."
            )
        if sum(isinstance(value, float) and not value.is_integer() for value in values) > len(flat) / 2:
            raise InputError("Unknown label type: these are continuous numbers, most of which occur once.")
        classes = cls(columns or values, form)
        return classes, classes._named(flat, offsets)

    def named(self, labels: Any) -> pl.Series:
        rows, columns = _rows(labels, self.form == "matrix"), None
        if _is_indicator_matrix(rows):
            columns = _columns(labels, rows.shape[1])
            if self.form == "matrix" and set(columns) != set(self.values):  # so they count by position
                columns = self.values + columns[len(self.values) :]
        return self._named(*_flatten(rows, columns)[:2])

    def _named(self, flat: list[Any], offsets: np.ndarray) -> pl.Series:
        names = {label: str(label) for label in set(flat) if _is_label(label)}
        names |= {value: str(value) for value in self.values}  # 1 and 1.0 are one label
        return as_lists(pl.Series(list(map(names.get, flat)), dtype=pl.String), offsets).list.drop_nulls()

    def answers(self, chosen: sparse.csr_array) -> Any:
        """Documents x classes, as the matrix or the lists that the labels came in."""
        if self.form == "matrix":
            return chosen.toarray().astype(np.int64)
        given = [self.values[place] for place in chosen.indices]
        return [given[first:last] for first, last in pairwise(chosen.indptr.tolist())]


def _rows(labels: Any, lists_may_be_matrix: bool = True) -> Any:
    """A matrix or a list. Lists of 0 and 1 that are all as long stand for a matrix."""
    if hasattr(labels, "columns") or (hasattr(labels, "__array__") and not isinstance(labels, Iterable)):
        labels = np.asarray(labels)
    if isinstance(labels, np.ndarray) and labels.shape[1:] == (1,):
        labels = column_or_1d(labels, warn=True)
    if _is_indicator_matrix(labels):
        return labels
    rows = one_each(labels, "labels")
    is_matrix = (
        lists_may_be_matrix
        and all(isinstance(row, list | tuple | np.ndarray) and len(row) == len(rows[0]) > 1 for row in rows)
        and all(isinstance(value, Real | np.bool_) and value in (0, 1) for value in chain(*rows))
    )
    return np.array(rows) if rows and is_matrix else rows


def _is_indicator_matrix(rows: Any) -> bool:
    is_array = isinstance(rows, np.ndarray) and rows.ndim == 2 and rows.dtype.kind in "biuf"
    return is_array or sparse.issparse(rows)


def _columns(labels: Any, width: int) -> list[Any]:
    """A frame's names for its columns, or else their numbers."""
    names = list(getattr(labels, "columns", range(width)))
    if len(set(map(str, names))) < width:
        raise InputError("Each column of labels needs a name of its own.")
    return names if all(isinstance(name, int) for name in names) else list(map(str, names))


def _flatten(rows: Any, columns: list[Any] | None) -> tuple[list[Any], np.ndarray, Any]:
    """Every document's labels end to end, the offsets that part them, and the form that they came in."""
    if columns is not None:
        is_set = sparse.csr_array(rows) != 0
        if (sparse.csr_array(rows) != is_set).nnz:
            raise InputError("A matrix of labels must hold only 0 and 1, with a column for each label.")
        return [columns[place] for place in is_set.indices], is_set.indptr.astype(np.int64), "matrix"
    several = {
        kind
        for kind in set(map(type, rows))
        if issubclass(kind, Iterable) and not issubclass(kind, str | bytes)
    }
    lists = [item if type(item) in several else [item] for item in rows]
    offsets = offsets_of(np.fromiter(map(len, lists), np.int64))
    return list(chain.from_iterable(lists)), offsets, "lists" if several else "one"


def _is_label(value: Any) -> bool:
    """None, NaN, pandas's NA and the empty string all say that there is none."""
    return value != "" if isinstance(value, str) else bool(pa.scalar(value, from_pandas=True).is_valid)


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    if not isinstance(value, str | int | float):
        raise TypeError(value)
    return value
