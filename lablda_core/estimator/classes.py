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

from lablda_core.errors import InputError
from lablda_core.estimator.documents import is_matrix, one_each
from lablda_core.scoring.predictions import as_lists
from lablda_core.text.tokens import offsets_of


@dataclass(frozen=True)
class Classes:
    values: list[Any]  # sorted, as the caller gave them; the model knows them by `str`
    form: Literal["one", "lists", "matrix"]

    @classmethod
    def learn(cls, labels: Any) -> tuple[Self, pl.Series]:
        """The classes, and each document's labels by name."""
        labels = _as_matrix_if_marks(labels)
        flat, offsets, form = _flatten(labels)
        try:
            values = sorted(_plain(label) for label in set(flat) if _is_label(label))
        except TypeError:
            raise InputError("Labels must be all strings or all numbers.") from None
        if len(values) < 2:
            raise InputError(f"A model needs at least two different labels, and there are {len(values)}.")
        classes = cls(list(range(labels.shape[1])) if form == "matrix" else values, form)
        return classes, classes._named(flat, offsets)

    def named(self, labels: Any) -> pl.Series:
        return self._named(*_flatten(_as_matrix_if_marks(labels) if self.form == "matrix" else labels)[:2])

    def _named(self, flat: list[Any], offsets: np.ndarray) -> pl.Series:
        names = {label: str(label) for label in set(flat) if _is_label(label)}
        names |= {value: str(value) for value in self.values}  # 1 and 1.0 are one label
        return as_lists(pl.Series(list(map(names.get, flat)), dtype=pl.String), offsets).list.drop_nulls()

    def answers(self, chosen: sparse.csr_array) -> Any:
        """Documents x classes, in the form that the labels came in."""
        if self.form == "matrix":
            return chosen.toarray().astype(np.int64)
        given = [self.values[place] for place in chosen.indices]
        lists = [given[first:last] for first, last in pairwise(chosen.indptr.tolist())]
        if self.form == "lists":
            return lists
        return np.array([own[0] if own else None for own in lists], None if all(lists) else object)


def _as_matrix_if_marks(labels: Any) -> Any:
    """A frame, or lists of 0 and 1 that are all as long, stands for a matrix. One column is itself."""
    if hasattr(labels, "columns"):
        labels = labels.to_numpy()
    if isinstance(labels, np.ndarray) and labels.shape[1:] == (1,):
        return labels[:, 0]
    if is_matrix(labels):
        return labels
    rows = one_each(labels, "labels")
    alike = all(isinstance(row, list | tuple | np.ndarray) and len(row) == len(rows[0]) > 1 for row in rows)
    marks = (
        rows
        and alike
        and all(isinstance(value, Real | np.bool_) and value in (0, 1) for value in chain(*rows))
    )
    return np.array(rows) if marks else rows


def _flatten(labels: Any) -> tuple[list[Any], np.ndarray, Any]:
    """Every document's labels end to end, the offsets that part them, and the form that they came in."""
    if is_matrix(labels) and labels.shape[1] > 1:
        marks = sparse.csr_array(labels) != 0
        if (sparse.csr_array(labels) != marks).nnz:
            raise InputError("A matrix of labels must hold only 0 and 1, with a column for each label.")
        return marks.indices.tolist(), marks.indptr.astype(np.int64), "matrix"
    items = one_each(labels, "labels")
    several = {
        kind
        for kind in set(map(type, items))
        if issubclass(kind, Iterable) and not issubclass(kind, str | bytes)
    }
    lists = [item if type(item) in several else [item] for item in items]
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
