import numpy as np
import polars as pl
import pytest

from lablda_core import LabeledLDA, generate_corpus
from lablda_core.analysis.drift import BatchFigures, new_words


@pytest.fixture(scope="module")
def planted():
    return generate_corpus(2000, n_labels=8, n_words=2000, document_length=15)


@pytest.fixture(scope="module")
def model(planted):
    return LabeledLDA().fit(*planted.documents["text", "labels"])


def drift(model, texts, precision=None):
    return BatchFigures.of(model.decide(texts, precision), model.tagger_).drift(model.tagger_)


@pytest.mark.parametrize("size", [1, 5, 50, 500, 5000])
def test_batches_like_the_training_documents_do_not_warn(planted, model, size):
    for batch in range(1, 6):
        assert drift(model, planted.draw(size, batch)["text"], [None, 0.99][batch % 2]) == []


def test_a_tenth_of_strangers_warns(planted, model):
    texts = planted.draw(500, batch=1)["text"].to_list()
    texts[:50] = [f"{text.split()[0]} pump valve motor gear axle spring lever" for text in texts[:50]]
    assert "are unfamiliar" in drift(model, texts)[0]
    assert new_words(pl.DataFrame({"text": [*texts, "pump once"]}), model.tagger_, 2) == [
        ("pump", 51),
        ("axle", 50),
    ]


def test_a_label_that_takes_over_is_named(planted, model):
    documents, label = (
        planted.draw(9000, batch=1),
        str(model.classes_[np.argmin(model.tagger_.label_documents)]),
    )
    texts = pl.concat([documents[:300], documents.filter(pl.col("labels") == [label])])["text"]
    assert drift(model, texts) == [f"The mix of labels has shifted towards {label!r}."]


def test_a_batch_of_empty_texts_does_not_warn(model):
    assert drift(model, [""] * 50) == []
