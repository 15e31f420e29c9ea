"""The documents that Python callers hand over: texts, lists of tokens, or a matrix of counts."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from numbers import Number
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_non_negative, validate_data

from lablda_core.errors import InputError
from lablda_core.settings import TokenSettings
from lablda_core.text.tokeniser import Documents, tokenise
from lablda_core.text.tokens import TOKEN_LISTS, Tokens
from lablda_core.text.vocabulary import Vocabulary


def is_matrix(given: Any) -> bool:
    """Whether these are rows of numbers, in any container, rather than texts or lists of tokens."""
    if isinstance(given, list | tuple):
        first = given[0] if given else None
        return isinstance(first, list | tuple | np.ndarray) and len(first) > 0 and _is_number(first[0])
    if not hasattr(given, "__array__") or hasattr(given, "to_list") or hasattr(given, "to_pylist"):
        return sparse.issparse(given)
    array = np.asarray(given)
    if array.dtype == object:
        return array.ndim == 2 and array.size > 0 and _is_number(array[-1, -1])
    return array.dtype.kind in "biufc" and (array.ndim > 1 or array.size > 0)


def _is_number(value: Any) -> bool:
    return isinstance(value, Number | np.bool_) and value == value  # NaN stands for a missing token


def one_each(given: Any, name: str) -> list[Any]:
    """The items of a list, array, series or generator."""
    if (
        isinstance(given, str | bytes | Mapping)
        or hasattr(given, "columns")
        or not isinstance(given, Iterable)
    ):
        raise InputError(f"Give the {name} as a list or one column, with an item for each document.")
    for method in ("to_list", "tolist", "to_pylist"):
        if hasattr(given, method):
            return list(getattr(given, method)())
    return list(given)


def as_column(documents: Any) -> Documents:
    """Texts as a Polars column; Python's token lists stay as they are. A missing document is an empty one."""
    if isinstance(documents, pl.Series) and documents.dtype in (pl.String, pl.List(pl.String)):
        return documents.fill_null("" if documents.dtype == pl.String else [])
    items = one_each(documents, "documents")
    kinds = {issubclass(kind, str | bytes) for kind in set(map(type, items)) if issubclass(kind, Iterable)}
    if kinds == {False}:
        return items
    with _only_strings():
        return pl.Series(pa.array(items, pa.large_string(), from_pandas=True)).fill_null("")


def as_tokens(
    documents: Any, settings: TokenSettings, threads: int | None
) -> tuple[Tokens, Callable[[], pl.Series]]:
    """The tokens, and how to get the texts, which for token lists takes time."""
    column = as_column(documents)
    with _only_strings():
        return tokenise(column, settings, threads), cache(lambda: as_frame(column)["text"])


def as_frame(documents: Any) -> pl.DataFrame:
    """The columns of a corpus frame that hold the documents."""
    column = as_column(documents)
    if isinstance(column, list):
        with _only_strings():
            column = pl.Series(pa.array(column, TOKEN_LISTS, from_pandas=True))
    if column.dtype == pl.String:
        return column.to_frame("text")
    tokens = column.fill_null([]).list.drop_nulls()
    return pl.DataFrame({"text": tokens.list.join(" "), "tokens": tokens})


@contextmanager
def _only_strings() -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, UnicodeError) as error:
        expected = "Documents must be all strings, all lists of strings, or a sparse matrix of word counts"
        raise InputError(f"{expected} ({error}).") from None


def as_counts(model: BaseEstimator, matrix: Any, fitting: bool) -> sparse.csr_array:
    """A copy of a documents x words matrix, in the form that the kernels trust."""
    try:
        least = int(fitting)
        matrix = validate_data(model, matrix, reset=fitting, accept_sparse="csr", ensure_min_samples=least)
        check_non_negative(matrix, type(model).__name__)
    except ValueError as error:
        raise InputError(f"Cannot read the documents as a matrix of word counts: {error}") from None
    counts = sparse.csr_array(matrix, dtype=np.float32, copy=True)
    counts.check_format(full_check=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    if not ((counts.data < 2**24) & (counts.data == np.rint(counts.data))).all():
        raise InputError(
            "A matrix must hold whole word counts, as CountVectorizer gives; term_weight weighs them."
        )
    counts.indices, counts.indptr = sparse.safely_cast_index_arrays(counts, np.int32)
    return counts


def column_vocabulary(n_words: int, words: Iterable[str] | None) -> Vocabulary:
    """For a matrix: its columns' names, or else their numbers."""
    names = pl.int_range(n_words, eager=True) if words is None else pl.Series(one_each(words, "words"))
    if len(names) != n_words or names.n_unique() != n_words:
        raise InputError(f"words must name each of the matrix's {n_words:,} columns once.")
    return Vocabulary(pl.DataFrame({"term": names, "word": names}).cast(pl.String))
