"""Which doubtful documents are most worth a person's time."""

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.text.bags import count_words, with_values
from lablda_core.text.tokeniser import tokenise
from lablda_core.text.vocabulary import Vocabulary, places_in

_CHARACTERS = 1000  # of a text, by which it is compared with others
_NEAR_REPEAT = 0.85  # a cosine


def most_useful(texts: pl.Series, doubts: np.ndarray, vocabulary: Vocabulary, most: int) -> list[int]:
    """Rows, each the one with the most doubt that is least like any before it. Near repeats are left out."""
    words = _word_sets(texts, vocabulary)
    by_word, likeness = words.T.tocsr(), np.zeros(len(texts))
    is_left, chosen = np.ones(len(texts), bool), list[int]()
    while len(chosen) < most and is_left.any():
        best = int(np.where(is_left, doubts * (1 - likeness), -1).argmax())
        chosen.append(best)
        own = slice(words.indptr[best], words.indptr[best + 1])
        np.maximum(likeness, words.data[own] @ by_word[words.indices[own]], out=likeness)
        is_left &= likeness < _NEAR_REPEAT
        is_left[best] = False
    return chosen


def _word_sets(texts: pl.Series, vocabulary: Vocabulary) -> sparse.csr_array:
    """Rows of length 1. Words that the model lacks count too: unfamiliar texts are made of them."""
    tokens = tokenise(texts.str.head(_CHARACTERS), vocabulary.token_settings)
    terms = vocabulary.rules.apply(tokens.words)
    distinct = terms.drop_nulls().unique(maintain_order=True)
    counts = count_words(tokens.ids, tokens.offsets, places_in(distinct, terms), len(distinct))
    sizes = np.diff(counts.indptr)
    return with_values(counts, np.repeat(sizes, sizes) ** -0.5)
