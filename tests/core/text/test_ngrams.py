from collections import Counter

import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.settings import TokenSettings
from lablda_core.text.ngrams import NGramVocabulary, hash_ngrams
from lablda_core.text.tokeniser import tokenise_with_symbols

NONE = np.empty(0, np.uint64)


def tokens_of(texts, characters=1000, **settings):
    return tokenise_with_symbols(pl.Series(texts, dtype=pl.String), TokenSettings(**settings), characters)


def slow_ngrams(words):
    found = Counter(("word", word) for word in words)
    found.update(
        ("pair", *sorted([word, other])) for at, word in enumerate(words) for other in words[at + 1 : at + 4]
    )
    padded = [f" {word} " for word in words]
    found.update(
        ("piece", word[at : at + size])
        for word in padded
        for size in (2, 3, 4)
        for at in range(len(word) - size + 1)
    )
    return found


@given(st.lists(st.lists(st.text("abcéя", min_size=1, max_size=6), max_size=8), min_size=1, max_size=5))
def test_counts_equal_those_of_a_slow_twin(documents):
    vocabulary, counts = NGramVocabulary.learn(
        hash_ngrams(tokens_of(list(map(" ".join, documents))), NONE), 10**6
    )
    slow = list(map(slow_ngrams, documents))
    products = [[sum(one[key] * other[key] for key in one) for other in slow] for one in slow]
    np.testing.assert_array_equal((counts @ counts.T).toarray(), products)
    assert vocabulary.first_piece == len({key for each in slow for key in each if key[0] != "piece"})


def test_function_words_symbols_and_emoji_are_words():
    tokens = tokens_of(["<b>Is it</b> FREE?! 😀 Nothing more"], characters=17, strip_html=True)
    assert tokens.words[tokens.ids].to_list() == ["is", "it", "free", "?", "!", "😀"]


def test_past_the_limit_the_rarest_go():
    found = hash_ngrams(tokens_of(["red", "red", "blue"]), NONE)
    vocabulary, counts = NGramVocabulary.learn(found, 12)
    assert counts.sum(axis=1).tolist() == [10, 10, 0]
    assert (vocabulary.count(found) != counts).nnz == 0
