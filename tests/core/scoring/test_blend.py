"""What the blend sees that the topic model does not, and that it sees it alike in any batch."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from lablda_core import LabeledLDA, generate_corpus, read_corpus
from lablda_core.model.dense import DenseMatrix
from lablda_core.scoring import ngrams
from lablda_core.scoring.regression import fit_choice, fit_logistic
from lablda_core.scoring.solvers import fit_softmax
from lablda_core.settings import Settings

THINGS = ["card", "refund", "transfer", "payment", "statement", "account"]


def asked(**templates):
    pairs = [(text.format(thing), label) for label, text in templates.items() for thing in THINGS]
    return tuple(zip(*pairs, strict=True))


@pytest.mark.parametrize(
    ("templates", "new"),
    [
        ({"a": "when is my {}", "b": "where is my {}"}, ["when is the card", "where is the card"]),
        ({"a": "my {} came!", "b": "my {} came?"}, ["a card came!", "a card came?"]),
        ({"a": "cancelling {}", "b": "activating {}"}, ["cancelation of card", "card activaton"]),
    ],
    ids=["function words", "punctuation", "word pieces"],
)
def test_the_default_reads_what_the_topic_model_drops(templates, new):
    assert LabeledLDA().fit(*asked(**templates)).predict(new).tolist() == ["a", "b"]
    assert len(set(LabeledLDA(scorer="topics").fit(*asked(**templates)).predict(new))) == 1


def test_texts_of_function_words_are_tagged_where_the_corpus_has_such():
    texts, _ = asked(banking="where is my {}")
    model = LabeledLDA().fit(
        [*texts, "who are you", "what are you", "who is this"], [["banking"]] * 6 + [["chat"]] * 3
    )
    assert model.predict(["who are you", "zzqx jjkw", ""]) == [["chat"], [], []]
    assert LabeledLDA().fit(*read_corpus()["text", "labels"]).predict(["who are you"]) == [[]]


@pytest.mark.parametrize("dropping", [{"stop_words": ["secretly"]}, {"max_df": 0.4}])
def test_a_word_that_the_user_drops_makes_no_ngrams(dropping):
    model = LabeledLDA(**dropping).fit(*asked(a="{} secretly", b="{}"))
    np.testing.assert_array_equal(*model.predict_proba(["card secretly", "card"]))


def test_training_texts_with_nothing_to_read_are_left_out(tmp_path):
    texts, labels = asked(a="when is my {}", b="where is my {}")
    LabeledLDA().fit([*texts, "", "?", "..."], [*labels, *"aab"]).save(tmp_path / "model")
    assert LabeledLDA.load(tmp_path / "model").summary()["documents"] == len(texts)


def test_a_label_is_found_by_its_name_in_another_form():
    texts = [
        "a talk on tools for servers",
        "a talk on tools for servers",
        "notes on containers and debuggers",
    ]
    model = LabeledLDA().fit(texts, ["container", "debugging", "misc"])
    scores = model.predict_proba(["tools for servers and debuggers", "tools for servers and containers"])
    assert scores[:, :2].argmax(axis=1).tolist() == [1, 0]


def test_validation_drops_ngrams_that_add_nothing():
    documents = generate_corpus(2000, 4, 400, document_length=80, labels_per_document=1, eta=0.05).documents
    assert LabeledLDA().fit(*documents["text", "labels"]).tagger_.blended == ["linear", "names"]


def test_past_the_budget_only_the_openings_of_some_texts_train(monkeypatch):
    monkeypatch.setattr(ngrams, "_BUDGET", 1000)
    monkeypatch.setattr(ngrams, "_BUDGET_FOR_OPENINGS", 10_000)
    sample = read_corpus()["text", "labels"]
    model = LabeledLDA().fit(*sample)
    assert model.tagger_._ensemble.blended["ngrams"].characters == 150
    assert model.score(*sample) > 0.95


@pytest.mark.parametrize("n_labels", [4, 30])
def test_scores_depend_on_neither_threads_nor_batch(n_labels):
    documents = generate_corpus(700, n_labels, 500, document_length=8).documents
    texts, labels = documents["text"], documents["labels"].list.first()
    one, two = (LabeledLDA(n_jobs=jobs).fit(texts[:300], labels[:300]) for jobs in (1, 2))
    assert "ngrams" in one.tagger_.blended
    scores = one.predict_proba(texts)
    np.testing.assert_array_equal(two.predict_proba(texts), scores)
    np.testing.assert_array_equal(two.predict_proba(texts[600:601]), scores[600:601])


def test_a_model_of_texts_scores_bare_counts_by_its_topics():
    sample = read_corpus()
    model = LabeledLDA().fit(*sample["text", "labels"])
    assert model.score(model.tagger_.encode(sample).counts, sample["labels"]) > 0.9


def test_the_classic_preset_stays_pure():
    assert Settings(preset="classic").scorer == "topics"
    with pytest.raises(ValueError, match="add --scorer blend"):
        Settings.parse(preset="classic", encoder="any")


def test_the_softmax_learns_separable_labels():
    labels = np.arange(300) % 30
    features = sparse.csr_array(np.repeat(np.eye(30, dtype=np.float32)[labels], 4, axis=1) / 2)
    weights = fit_softmax(features, sparse.csr_array(np.eye(30, dtype=bool)[labels]), 0.01, seed=0)
    np.testing.assert_array_equal((features @ weights).toarray().argmax(axis=1), labels)


@pytest.fixture
def rows():
    random = np.random.default_rng(0)
    table = random.normal(size=(3, 2000))
    return table, random.random(2000) < 1 / (1 + np.exp(1 - np.array([2, -1, 0]) @ table))


def test_the_regression_agrees_with_scikit_learn(rows):
    table, truth = rows
    weights, bias = fit_logistic(table, truth, np.ones(2000), np.zeros(3), np.ones(3))
    theirs = LogisticRegression().fit(table.T, truth)
    np.testing.assert_allclose([*weights, bias], [*theirs.coef_[0], *theirs.intercept_], atol=0.02)


def test_a_choice_of_two_is_a_regression_on_their_difference(rows):
    table, truth = rows
    pairs = np.stack([table, 0 * table], axis=2).reshape(3, -1)
    chosen = np.column_stack([truth, ~truth]).ravel()
    arguments = pairs, chosen, np.ones(4000), np.arange(0, 4000, 2)
    theirs = LogisticRegression(fit_intercept=False).fit(table.T, truth)
    np.testing.assert_allclose(fit_choice(*arguments, np.zeros(3), np.ones(3))[0], theirs.coef_[0], atol=0.02)
    np.testing.assert_allclose(fit_choice(*arguments, np.ones(3), np.full(3, 1e7))[0], 1, atol=0.01)


@pytest.mark.parametrize("shape", [(0, 3, 5), (1, 7, 16), (9, 40, 33)])
def test_dense_products_are_right_and_alike_in_any_batch(shape):
    random = np.random.default_rng(0)
    left, right = random.random(shape[:2], np.float32), random.random(shape[1:], np.float32)
    product = DenseMatrix(right).times(left)
    np.testing.assert_allclose(product, left @ right, rtol=1e-5)
    np.testing.assert_array_equal(DenseMatrix(right).times(left[-1:]), product[-1:])
