"""The documents that Python callers hand over: texts, lists of tokens, or a matrix of counts."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import polars as pl
import pyarrow as pa
from scipy import sparse

from lablda_core.errors import InputError
from lablda_core.text.vocabulary import Vocabulary

_TOKEN_LISTS = pa.large_list(pa.large_string())
_EXPECTED = "Documents must be all strings, all lists of strings, or a sparse matrix of word counts."


def is_matrix(given: Any) -> bool:
    return sparse.issparse(given) or (
        isinstance(given, np.ndarray) and given.ndim == 2 and given.dtype.kind in "biuf"
    )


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


def as_column(documents: Any) -> pl.Series | pa.LargeListArray:
    """Texts as a Polars column, or token lists as an Arrow one. A missing document is an empty one."""
    if isinstance(documents, pl.Series) and documents.dtype in (pl.String, pl.List(pl.String)):
        return documents.fill_null("" if documents.dtype == pl.String else [])
    items = one_each(documents, "documents")
    kinds = {isinstance(item, str) for item in items if isinstance(item, Iterable)}
    try:
        if kinds == {False}:
            return pa.array(items, _TOKEN_LISTS, from_pandas=True)
        return pl.Series(pa.array(items, pa.large_string(), from_pandas=True)).fill_null("")
    except (pa.ArrowException, UnicodeError) as error:
        raise InputError(f"{_EXPECTED} ({error})") from None


def as_counts(matrix: Any) -> sparse.csr_array:
    """A copy of a documents x words matrix, in the form that the kernels trust."""
    counts = sparse.csr_array(matrix, dtype=np.float32, copy=True)
    counts.check_format(full_check=True)
    counts.sum_duplicates()
    counts.eliminate_zeros()
    if not ((counts.data > 0) & (counts.data < 2**24) & (counts.data == np.rint(counts.data))).all():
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
