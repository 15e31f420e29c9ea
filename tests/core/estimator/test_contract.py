"""What scikit-learn's own tools may assume of an estimator."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_validate
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.utils.estimator_checks import parametrize_with_checks

from lablda_core import LabeledLDA, LabldaError, generate_corpus

NOT_FOR_COUNTS = {"check_decision_proba_consistency": "It fits on negative and fractional numbers."}


@parametrize_with_checks([LabeledLDA()], expected_failed_checks=lambda _: NOT_FOR_COUNTS, xfail_strict=True)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def documents(n_labels, **options):
    corpus = generate_corpus(240, n_labels, 300, document_length=12, eta=0.2, **options).documents
    return corpus["text"].to_list(), corpus["labels"]


@pytest.fixture(params=[2, 4], ids=["two classes", "four classes"])
def single(request):
    """Texts with one label each. The last has no word that any other has."""
    texts, labels = documents(request.param, labels_per_document=0.01)
    return [*texts[:-1], "zzz"], labels.list.first().to_numpy()


def test_the_usual_scorers_give_numbers(single):
    area = "roc_auc" if len(set(single[1])) == 2 else "roc_auc_ovr"
    scoring = [area, "neg_log_loss", "accuracy"]
    found = cross_validate(LabeledLDA(), *single, scoring=scoring, cv=3, error_score="raise")
    assert min(found[f"test_{area}"].mean(), found["test_accuracy"].mean()) > 0.8
    assert -0.6 < found["test_neg_log_loss"].mean() < 0


def test_predictions_probabilities_decisions_and_the_score_agree(single):
    texts, labels = single
    model = LabeledLDA().fit(X=texts[:150], y=labels[:150])
    predicted, chances, decision = (
        f(texts) for f in (model.predict, model.predict_proba, model.decision_function)
    )

    np.testing.assert_allclose(chances.sum(axis=1), 1)
    assert (model.classes_[chances.argmax(axis=1)] == predicted).all()
    assert predicted[-1] == pd.Series(labels[:150]).mode()[0]
    if len(model.classes_) == 2:
        np.testing.assert_allclose(1 / (1 + np.exp(-decision)), chances[:, 1])
    else:
        np.testing.assert_array_equal(decision, chances)
    labels = [*labels[:-2], "unseen", predicted[-1]]
    assert model.score(X=texts, y=labels) == pytest.approx(accuracy_score(labels, predicted))


@pytest.mark.parametrize("wrap", [CalibratedClassifierCV, OneVsRestClassifier])
def test_it_can_be_wrapped(single, wrap):
    assert wrap(LabeledLDA(validation_fraction=0)).fit(*single).score(*single) > 0.8


def test_one_against_the_rest_takes_several_labels():
    texts, labels = documents(4)
    targets = MultiLabelBinarizer().fit_transform(labels.to_list())
    assert (OneVsRestClassifier(LabeledLDA()).fit(texts, targets).predict(texts) == targets).mean() > 0.8


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_topic_shares_come_as_a_named_frame(library):
    model = LabeledLDA(background_topics=1).set_output(transform=library)
    shares = model.fit_transform(["rocket orbit", "goal match"], ["space", "football"])
    assert (
        list(shares.columns) == list(model.get_feature_names_out()) == ["football", "space", "(background)"]
    )


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_frame_of_0_and_1_keeps_its_names(frame, tmp_path):
    texts = ["rocket orbit", "goal match", "orbit goal"]
    targets = frame({"space": [1, 0, 1], "unused": [0, 0, 0], "football": [False, True, True]})
    LabeledLDA().fit(texts, targets).save(tmp_path / "model")
    model = LabeledLDA.load(tmp_path / "model")

    assert model.classes_.tolist() == ["space", "unused", "football"]
    assert model.topic_names_ == ["football", "space"]
    assert model.predict(texts[:2]).tolist() == [[1, 0, 0], [0, 0, 1]]
    assert model.explain(["rocket"])["label"].to_list() == ["space"]
    for form in (targets, targets[["football", "space", "unused"]], np.array(targets, int)):
        assert model.score(texts, form) == 1


def test_a_label_that_the_model_lacks_is_a_miss():
    model = LabeledLDA().fit(
        ["rocket", "goal", "rocket goal"], [["space"], ["football"], ["space", "football"]]
    )
    assert model.score(["rocket", "goal"], [["space", "golf"], ["golf"]]) == pytest.approx(0.25)


def test_a_loaded_model_refuses_a_matrix_of_another_width(single, tmp_path):
    counts = CountVectorizer().fit_transform(single[0])
    LabeledLDA().fit(counts, single[1]).save(tmp_path / "model")
    with pytest.raises(LabldaError, match="features"):
        LabeledLDA.load(tmp_path / "model").predict(counts[:, :5])
