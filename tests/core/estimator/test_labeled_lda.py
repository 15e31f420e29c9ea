import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer

from lablda_core import LabeledLDA, LabldaError, generate_corpus

TEXTS = ["rocket orbit launch", "goal match striker", "orbit satellite rocket", "striker goal keeper"]
LABELS = ["space", "football", "space", "football"]


@pytest.fixture(scope="module")
def documents():
    return generate_corpus(700, 12, 500, document_length=40, eta=0.05).documents


def test_a_tiny_corpus_runs():
    model = LabeledLDA(topics_per_label=2, background_topics=1).fit(TEXTS, LABELS)
    assert model.classes_.tolist() == ["football", "space"]
    assert model.predict(["a rocket", "what a goal"]).tolist() == ["space", "football"]
    assert model.topic_names_ == ["football #1", "football #2", "space #1", "space #2", "(background)"]
    np.testing.assert_allclose(model.transform(TEXTS).sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(model.components_.sum(axis=1), 1, rtol=1e-5)
    assert "rocket" in model._repr_html_()


def test_a_document_with_no_known_words_gets_no_labels_unless_it_must_have_one():
    new = ["zzz", "", None, "rocket"]
    assert LabeledLDA().fit(TEXTS, LABELS).predict(new).tolist() == [*["football"] * 3, "space"]
    model = LabeledLDA().fit(TEXTS, [[label] for label in LABELS])
    assert model.predict(new) == [[], [], [], ["space"]]
    assert not model.decision_function(new)[:3].any()
    assert model.decision_function([]).shape == (0, 2)


@pytest.mark.parametrize(
    "container", [tuple, iter, np.array, pl.Series, lambda items: pd.Series(items, [9, 3, 5, 1])]
)
def test_any_column_will_do(container):
    model = LabeledLDA().fit(container(TEXTS), container(LABELS))
    assert model.predict(container(TEXTS)).tolist() == LABELS


def test_texts_tokens_and_counts_give_the_same_scores(documents):
    texts, labels = documents["text"].to_list(), documents["labels"].list.first()
    tokens, counts = [text.split() for text in texts], CountVectorizer().fit_transform(texts)
    scores = [
        LabeledLDA(scorer="topics", validation_fraction=0).fit(form, labels).decision_function(form)
        for form in (texts, tokens, counts)
    ]
    np.testing.assert_allclose(scores[1], scores[0], atol=1e-4)
    np.testing.assert_allclose(scores[2], scores[0], atol=1e-4)


def test_predictions_come_in_the_labels_form(documents):
    texts, lists = documents["text"], documents["labels"].to_list()
    numbers = [[int(label[-2:]) for label in own] for own in lists]  # 10 sorts before 9 as text
    matrix = np.pad(
        MultiLabelBinarizer().fit_transform(numbers), [(0, 0), (0, 1)]
    )  # the last label is unused
    by_number, by_matrix = (LabeledLDA().fit(texts, form) for form in (numbers, sparse.csr_array(matrix)))
    assert by_number.classes_.tolist() == list(range(12))
    assert by_number.score(texts, numbers) > 0.9
    assert [np.flatnonzero(row).tolist() for row in by_matrix.predict(texts)] == by_number.predict(texts)
    assert by_matrix.decision_function(texts).shape == matrix.shape
    assert set(by_number.explain(texts[:1], numbers[:1])["label"]) == set(numbers[0])


@pytest.mark.parametrize("options", [{}, {"scorer": "blend"}, {"inference": "gibbs", "topics_per_label": 2}])
def test_scores_depend_neither_on_threads_nor_on_the_batch(documents, options):
    texts = documents["text"]
    one, three = (LabeledLDA(n_jobs=n, **options).fit(texts, documents["labels"]) for n in (1, 3))
    scores = one.decision_function(texts)
    np.testing.assert_array_equal(three.decision_function(texts.reverse())[::-1], scores)
    for row in (0, 17, 600):
        np.testing.assert_array_equal(three.decision_function([texts[row]])[0], scores[row])


def test_unlabelled_documents_train_only_on_request():
    texts, labels = [*TEXTS, "rocket orbit comet"], [*LABELS, None]
    assert "comet" not in LabeledLDA().fit(texts, labels).vocabulary_
    assert LabeledLDA(train_unlabelled=True).fit(texts, labels).transform(["comet"]).any()


def test_it_works_with_scikit_learns_tools(documents):
    texts, labels = documents["text"].to_list(), documents["labels"].list.first().to_numpy()
    quick = LabeledLDA(validation_fraction=0, n_sweeps=10)
    search = GridSearchCV(quick, {"topics_per_label": [1, 2]}, cv=2, error_score="raise").fit(texts, labels)
    assert search.best_score_ > 0.5
    assert make_pipeline(clone(quick), LogisticRegression()).fit(texts, labels).score(texts, labels) > 0.5
    assert make_pipeline(CountVectorizer(), clone(quick)).fit(texts, labels).score(texts, labels) > 0.5
    copy = pickle.loads(pickle.dumps(search.best_estimator_))
    np.testing.assert_array_equal(copy.transform(texts), search.best_estimator_.transform(texts))
    with pytest.raises(NotFittedError):
        quick.predict(texts)


@pytest.mark.parametrize(
    ("options", "texts", "labels", "message"),
    [
        ({}, TEXTS, LABELS[:3], "4 documents, and labels for 3"),
        ({}, "one string", LABELS, "as a list or one column"),
        ({}, TEXTS, ["a"] * 4, "at least two"),
        ({}, TEXTS, ["a", 1, "a", 1], "all strings or all numbers"),
        ({}, [*TEXTS[:3], ["goal"]], LABELS, "all strings, all lists"),
        ({}, [[1, 2], [3]] * 2, LABELS, "matrix of word counts"),
        ({}, sparse.csr_array(np.full((4, 3), 0.5)), LABELS, "whole word counts"),
        ({}, [""] * 4, LABELS, "No words are left"),
        ({"min_df": 2}, sparse.eye_array(4), LABELS, "need texts or tokens"),
        ({"eta": 1e-50}, TEXTS, LABELS, "eta"),
        ({"alpha": -1}, TEXTS, LABELS, "alpha"),
        ({"alpha": [1, 2, 3]}, TEXTS, LABELS, "one per topic"),
        ({"topics_per_label": {"golf": 2}}, TEXTS, LABELS, "'golf'"),
    ],
)
def test_bad_input_gets_one_clear_line(options, texts, labels, message):
    with pytest.raises(LabldaError, match=message):
        LabeledLDA(**options).fit(texts, labels)


@pytest.mark.parametrize("form", [list, pd.DataFrame])
def test_rows_of_0_and_1_are_a_matrix(form):
    rows = [[0, 1], [1, 0], [0, 1], [1, 0]]
    model = LabeledLDA().fit(TEXTS, form(rows))
    assert model.predict(TEXTS).tolist() == rows
    assert model.score(TEXTS, form(rows)) == 1


def test_unlabelled_documents_are_not_scored():
    assert LabeledLDA().fit(TEXTS, LABELS).score(TEXTS, [*LABELS[:2], None, None]) == 1


def test_words_that_say_nothing_give_the_commonest_label():
    assert LabeledLDA().fit([["x", "a"], ["x", "b"], ["x", "b"]], list("pqq")).predict([["x"]]) == ["q"]
