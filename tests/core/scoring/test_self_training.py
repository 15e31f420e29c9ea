import numpy as np
import polars as pl
import pytest

from lablda_core import LabeledLDA, generate_corpus
from lablda_core.scoring.self_training import does_no_harm


def ten_a_label(seed):
    corpus = generate_corpus(1500, 8, 3000, document_length=15, labels_per_document=1e-6, eta=0.1, seed=seed)
    is_kept = pl.int_range(pl.len()).over(pl.col("labels").list.first()) < 10
    return corpus, corpus.documents.with_columns(labels=pl.when(is_kept).then("labels").otherwise([]))


@pytest.mark.parametrize(("seed", "scorer"), [(0, "blend"), (1, "topics"), (2, "topics")])
def test_unlabelled_documents_help_when_labels_are_few(seed, scorer):
    corpus, documents = ten_a_label(seed)
    off, on = (
        LabeledLDA(scorer=scorer, train_unlabelled=flag).fit(*documents["text", "labels"])
        for flag in (False, True)
    )
    new = corpus.draw(1000, 1)["text", "labels"]
    assert on.score(*new) > off.score(*new) + 0.02
    assert on.summary()["labels"] == off.summary()["labels"]


@pytest.mark.parametrize("validated", [0, 0.15])
def test_strangers_take_over_no_label(validated):
    documents = generate_corpus(400, 12, 2000, document_length=30, seed=1).documents
    strangers = (
        generate_corpus(800, 3, 500, document_length=30, seed=2).documents["text"].str.replace_all("w", "x")
    )
    texts = [
        *documents["text"],
        *(strangers + " " + documents["text"].sample(800, with_replacement=True, seed=0).str.head(10)),
    ]
    model = LabeledLDA(scorer="topics", train_unlabelled=True, validation_fraction=validated).fit(
        texts, documents["labels"].to_list() + [[]] * 800
    )
    assert not any(word.startswith("x") for words in model.top_words(5).values() for word in words)


def test_a_gain_must_stand_out_from_the_noise():
    without = np.tile([0.5, 1.0], 50)
    assert does_no_harm(without, without) and does_no_harm(np.ones(100), without)
    assert not does_no_harm(without[::-1] + 0.01, without)
