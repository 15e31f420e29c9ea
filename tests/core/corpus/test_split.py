import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.corpus import assign_split, limits
from lablda_core.corpus.split import text_fingerprints
from lablda_core.errors import InputError
from lablda_core.settings import SplitSettings

TEXTS = [f"text {number}" for number in range(2000)]


def splits(texts, labels=None, split=None, **settings):
    documents = pl.DataFrame(
        {
            "labels": pl.Series(labels or [["a", "b"]] * len(texts), dtype=pl.List(pl.String)),
            "split": pl.Series(split or [None] * len(texts), dtype=pl.String),
            "fingerprint": text_fingerprints(pl.Series(texts, dtype=pl.String)),
            "has_text": pl.Series([bool(text) for text in texts], dtype=pl.Boolean),
        }
    )
    return assign_split(documents, SplitSettings(**settings)).to_list()


def test_fingerprints_never_change_and_ignore_spacing():
    # `printf 'a b' | b2sum -l 64`
    assert text_fingerprints(pl.Series(["a b", " a\r\nb\n"])).to_list() == [0xBB37DEA5C027F928] * 2


@pytest.mark.parametrize("fraction", [0, 0.2, 0.5])
def test_the_share_held_out(fraction):
    assert splits(TEXTS, test_fraction=fraction).count("test") / len(TEXTS) == pytest.approx(
        fraction, abs=0.03
    )


@given(st.lists(st.sampled_from(TEXTS[:50])))
def test_a_text_keeps_its_side_as_the_corpus_grows(added):
    before = dict(zip(TEXTS[:50], splits(TEXTS[:50]), strict=True))
    grown = added + TEXTS[20:100]
    assert all(before.get(text, split) == split for text, split in zip(grown, splits(grown), strict=True))


def test_a_given_split_is_honoured_and_other_rows_train():
    split = ["test", "train", "train", None] + [None] * 50
    assert splits(["x", "x", "y", "z", *TEXTS[:50]], split=split) == ["test"] + ["train"] * 53


def test_a_row_without_a_side_follows_its_twin():
    assert splits(["x", "y", "x"], split=["test", "train", None]) == ["test", "train", "test"]
    assert set(splits(TEXTS[:50] * 2, split=["train"] * 50 + [None] * 50)) == {"train"}


def test_every_row_is_accounted_for():
    labels = [["a"], ["b"], [], ["a"]]
    assert splits(["x", "y", "z", ""], labels, test_fraction=0) == ["train", "train", "unlabelled", "dropped"]


@given(st.lists(st.sampled_from(TEXTS), min_size=2, max_size=2))
def test_a_tiny_corpus_still_trains(texts):
    assert splits(texts, [["a"], ["b"]], test_fraction=0.9) == ["train", "train"]


@pytest.mark.parametrize(
    "texts, labels, split, cause",
    [
        ([], None, None, "no documents"),
        (["", ""], None, None, "any text"),
        (["x", "y"], [[], []], None, "No document has a label"),
        (["x", "y", ""], [["a"], ["a"], ["b"]], None, "only one label, 'a'"),
        (["x", "y"], None, ["test", "test"], "--ignore-split"),
        (["x", "y"], [["a", "b"], ["c", "d"]], None, "4 different labels, past the limit of 3"),
    ],
)
def test_corpora_that_cannot_train(texts, labels, split, cause, monkeypatch):
    monkeypatch.setattr(limits, "MAX_LABELS", 3)
    with pytest.raises(InputError, match=cause):
        splits(texts, labels, split)
