import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import f1_score
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from lablda_core import LabeledLDA, generate_corpus
from lablda_core.evaluation.baseline import NaiveBayes
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.decisions import Decisions
from lablda_core.scoring.examples import Examples
from lablda_core.scoring.linear import LinearSVM
from lablda_core.scoring.predictions import pick


@pytest.fixture(scope="module")
def counted():
    random = np.random.default_rng(0)
    labels = random.integers(0, 20, 400)
    bags = sparse.csr_array(random.poisson(random.gamma(0.2, size=(20, 200))[labels]), dtype=np.float32)
    return bags, labels, sparse.csr_array(np.eye(20, dtype=bool)[labels])


@pytest.fixture(scope="module")
def hard():
    return generate_corpus(2500, 15, 800, document_length=25, eta=0.3)


def test_the_svm_agrees_with_liblinear(counted):
    bags, labels, targets = counted
    ours = LinearSVM.fit(Examples(Batch(bags), targets, None, None), seed=0, threads=2)
    features = ours.tfidf.apply(bags).sorted_indices()
    np.testing.assert_allclose(
        ours.features(Batch(bags), None, main_only=True)["margin"],
        LinearSVC(C=0.5).fit(features, labels).decision_function(features),
        atol=0.05,
    )


def test_the_baseline_is_multinomial_naive_bayes(counted):
    bags, labels, targets = counted
    ours = NaiveBayes((bags.T @ targets).tocsr(), np.bincount(labels)).log_odds(bags)
    theirs = MultinomialNB(alpha=0.1).fit(bags, labels).predict_log_proba(bags)
    np.testing.assert_allclose(ours, theirs - theirs.max(axis=1, keepdims=True), atol=0.01)


@pytest.mark.parametrize("scorer", ["topics", "blend"])
def test_scores_are_calibrated_and_thresholds_help(hard, scorer):
    model, new = LabeledLDA(scorer=scorer).fit(*hard.documents["text", "labels"]), hard.draw(3000, 1)
    binarize = MultiLabelBinarizer(classes=hard.labels).fit_transform
    truth, scores = binarize(new["labels"].to_list()), model.decision_function(new["text"])
    for low in (0, 0.25, 0.5, 0.75):
        band = (scores >= low) & (scores <= low + 0.25)
        assert truth[band].mean() == pytest.approx(scores[band].mean(), abs=0.06)
    only_best = scores == scores.max(axis=1, keepdims=True)
    chosen = binarize(model.predict(new["text"]))
    assert f1_score(truth, chosen, average="micro") > f1_score(truth, only_best, average="micro") + 0.02


def test_a_given_setting_is_never_overridden(hard):
    summary = (
        LabeledLDA(term_weight="pmi", eta=0.7, alpha=0.2).fit(*hard.documents["text", "labels"]).summary()
    )
    assert (summary["term_weight"], summary["eta"], summary["alpha"]) == (
        "pmi",
        pytest.approx(0.7),
        pytest.approx(0.2),
    )


def test_a_label_without_words_of_its_own_is_found_by_cooccurrence():
    corpus = generate_corpus(1500, 12, 600, labels_per_document=1, document_length=30, eta=0.1)
    texts, labels = corpus.documents["text"], corpus.documents["labels"].to_list()
    labels = [own + ["parent"] * bool({"label03", "label07"} & set(own)) for own in labels]
    predicted = LabeledLDA().fit(texts[:1200], labels[:1200]).predict(texts[1200:])
    assert f1_score(*(["parent" in own for own in lists] for lists in (labels[1200:], predicted))) > 0.75


@pytest.mark.parametrize("top_k", [1, 3, 12, 50])
def test_rankings_are_best_first(top_k):
    scores = np.random.default_rng(0).random((9, 20), np.float32)
    picks = pick(Decisions.of(scores, scores > 0.5), top_k)
    np.testing.assert_array_equal(picks.ranked.reshape(9, -1), np.argsort(-scores)[:, :top_k])


@pytest.mark.parametrize("scorer", ["topics", "blend"])
@pytest.mark.parametrize("size", [60, 300])
def test_validation_without_a_signal_does_not_turn_the_ranking_over(scorer, size):
    tokens, labels = [[f"w{n}"] for n in range(size)], ["a", "b"] * (size // 2)
    assert LabeledLDA(scorer=scorer).fit(tokens, labels).score(tokens, labels) > 0.9
