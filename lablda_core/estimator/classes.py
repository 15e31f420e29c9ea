"""Callers' labels, which may be numbers, lists or a 0/1 matrix, and predictions in the same form."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Literal, Self

import numpy as np
import polars as pl
import pyarrow as pa
from scipy import sparse

from lablda_core.errors import InputError
from lablda_core.estimator.documents import is_matrix, one_each


@dataclass(frozen=True)
class Classes:
    values: list[Any]  # sorted, as the caller gave them; the model knows them by `str`
    form: Literal["one", "lists", "matrix"]

    @classmethod
    def learn(cls, labels: Any) -> tuple[Self, pl.Series]:
        """The classes, and each document's labels by name."""
        lists, form = _as_lists(labels)
        try:
            values = sorted({label for own in lists for label in own})
        except TypeError:
            raise InputError("Labels must be all strings or all numbers.") from None
        if len(values) < 2:
            raise InputError(f"A model needs at least two different labels, and there are {len(values)}.")
        names = {value: str(value) for value in values}  # 1 and 1.0 are one label
        values = list(range(labels.shape[1])) if form == "matrix" else values
        return cls(values, form), _column([[names[label] for label in own] for own in lists])

    def named(self, labels: Any) -> pl.Series:
        names = {value: str(value) for value in self.values}
        return _column([[names.get(label) or str(label) for label in own] for own in _as_lists(labels)[0]])

    def answers(self, chosen: sparse.csr_array) -> Any:
        """Documents x classes, in the form that the labels came in."""
        if self.form == "matrix":
            return chosen.toarray().astype(np.int64)
        given = [self.values[place] for place in chosen.indices]
        lists = [given[first:last] for first, last in pairwise(chosen.indptr.tolist())]
        if self.form == "lists":
            return lists
        return np.array([own[0] if own else None for own in lists], None if all(lists) else object)


def _as_lists(labels: Any) -> tuple[list[list[Any]], Any]:
    if is_matrix(labels) and labels.shape[1] > 1:
        marks = sparse.csr_array(labels) != 0
        if (sparse.csr_array(labels) != marks).nnz:
            raise InputError("A matrix of labels must hold only 0 and 1, with a column for each label.")
        return [marks.indices[first:last].tolist() for first, last in pairwise(marks.indptr)], "matrix"
    items = one_each(labels, "labels")
    several = [not isinstance(item, str | bytes) and isinstance(item, Iterable) for item in items]
    lists = [
        [
            label.item() if isinstance(label, np.generic) else label
            for label in (item if many else [item])
            if _is_label(label)
        ]
        for item, many in zip(items, several, strict=True)
    ]
    return lists, "lists" if any(several) else "one"


def _is_label(value: Any) -> bool:
    if isinstance(value, str):
        return value != ""
    return pa.scalar(value, from_pandas=True).is_valid if not isinstance(value, int) else True


def _column(lists: list[list[str]]) -> pl.Series:
    return pl.Series("labels", pa.array(lists, pa.large_list(pa.large_string())))
