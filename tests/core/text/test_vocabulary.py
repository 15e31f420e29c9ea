from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.errors import InputError
from lablda_core.settings import TokenSettings, VocabularySettings
from lablda_core.text.phrases import join_phrases
from lablda_core.text.tokeniser import tokenise
from lablda_core.text.tokens import offsets_of
from lablda_core.text.vocabulary import Vocabulary, learn_vocabulary

FRUIT = ["apple apple apple pear", "pear plum", "pear plum fig"]
DOCUMENTS = st.lists(
    st.lists(st.sampled_from(["ant", "bee", "cat", "dog"]), max_size=12), min_size=1, max_size=8
)
RATES = [f"interest rates word{number} other{number}" for number in range(6)]


def tokens_of(documents):
    return tokenise(pl.Series([" ".join(words) for words in documents]), TokenSettings())


@pytest.mark.parametrize(
    "settings, words",
    [
        ({}, "apple pear plum fig"),
        ({"min_count": 3}, "apple pear"),
        ({"min_df": 2}, "pear plum"),
        ({"max_df": 0.7}, "apple plum fig"),
        ({"max_df": 0.7, "max_words": 2}, "apple plum"),
    ],
)
def test_filters(settings, words, learn):
    assert learn(FRUIT, **settings).words.to_list() == words.split()


@pytest.mark.parametrize(
    "texts, settings", [(FRUIT, {"min_df": 9}), (["...", ""], {"min_df": 2}), ([""], {})]
)
def test_no_words_left(texts, settings, learn):
    with pytest.raises(InputError, match="No words are left"):
        learn(texts, **settings)


@given(DOCUMENTS, DOCUMENTS)
def test_new_documents_are_counted_in_the_known_words(learn, training, new):
    vocabulary = learn(["ant", *map(" ".join, training)])
    counts = vocabulary.encode(tokens_of(new)).toarray()
    assert counts.tolist() == [[Counter(words)[word] for word in vocabulary.words] for words in new]
    total = sum(map(len, new))
    assert vocabulary.unknown_tokens(tokens_of(new)) == (total - counts.sum(), total)


@given(DOCUMENTS, DOCUMENTS)
def test_shards_and_their_order_do_not_matter(first, second):
    first = [*first, *[["elk", "fox"]] * 5]
    settings = VocabularySettings(phrases=True, min_df=2)

    def words(*shards):
        return learn_vocabulary(lambda: map(tokens_of, shards), TokenSettings(), settings).words.to_list()

    assert words(second, first) == words(first + second)


def test_the_stage_learns_from_training_documents_alone(run_stages):
    rows = [("apple", "a", "train"), ("pear", "b", "train"), ("plum", None, None)]
    frame = pl.DataFrame(
        rows + [("apple pear secret", "a", "test")] * 9, ["text", "labels", "split"], orient="row"
    )
    assert run_stages(frame, phrases=True).tagger.vocabulary.words.to_list() == ["apple", "pear"]


def test_a_phrase_replaces_its_words(learn, read_as):
    vocabulary = learn(RATES, phrases=True, language="english")
    assert read_as(vocabulary, "Interest rate; rates of interest") == ["interest rates", "rates", "interest"]
    counts = vocabulary.encode(tokens_of([["interest", "rates"], ["interest"], ["rates"]]))
    assert vocabulary.words.gather(counts.indices).to_list() == ["interest rates", "interest", "rates"]


@pytest.mark.parametrize(
    "texts", [RATES[:4], ["interest", "rates"] * 9, [text.replace(" rates", " of rates") for text in RATES]]
)
def test_no_phrase_is_rare_or_spans_documents_or_a_stop_word(texts, learn):
    assert not learn(texts, phrases=True, language="english").phrases.size


def test_overlapping_phrases_are_joined_from_the_left(learn, read_as):
    vocabulary = learn([f"new york stock exchange word{number}" for number in range(6)], phrases=True)
    assert read_as(vocabulary, "New York Stock Exchange") == ["new york", "stock exchange"]


@given(st.lists(st.lists(st.integers(-1, 2), max_size=9), max_size=4), st.sets(st.integers(0, 8), min_size=1))
def test_joining_phrases_equals_a_plain_loop(documents, phrases):
    phrases, expected = sorted(phrases), []
    for document in documents:
        left = list(document)
        while left:
            word = left.pop(0)
            if left and min(word, left[0]) >= 0 and 3 * word + left[0] in phrases:
                expected += [3 + phrases.index(3 * word + left.pop(0)), -1]
            else:
                expected.append(word)
    words = np.array([word for document in documents for word in document], np.int32)
    offsets = offsets_of(np.array(list(map(len, documents))))
    assert join_phrases(words, offsets, np.array(phrases), 3).tolist() == expected


def test_a_stored_vocabulary_reads_the_same(learn, read_as):
    vocabulary = learn(RATES, phrases=True, language="english", stop_words=["word1"])
    stored = Vocabulary.from_members(vocabulary.to_members())
    assert read_as(stored, "the interested rate word1 word2") == ["interest rates", "word2"]
