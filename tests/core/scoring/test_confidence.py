import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lablda_core import LabeledLDA, LabldaError, generate_corpus, read_corpus
from lablda_core.scoring.precision import HeldOutTags

OFF_TOPIC = [
    "Lorem ipsum dolor sit amet",
    "The council will close the office on Monday morning for a vote on the budget",
    "Your invoice was sent to the old address last week, and the payment is late",
    "Der Ausschuss hat am Montag den Haushalt der Stadt beraten, so die Band",
]


@pytest.fixture(scope="module")
def model(run_stages):
    return LabeledLDA.load(run_stages().candidate.model.model)


@pytest.fixture(scope="module", params=[1, 2], ids=["one label", "several"])
def hard(request):
    """A model that is often wrong, and its decisions on new documents."""
    planted = generate_corpus(
        3000, n_labels=12, n_words=600, document_length=2, labels_per_document=request.param
    )
    return LabeledLDA().fit(*planted.documents["text", "labels"]), planted.draw(6000, batch=1)


def precision(decided, truth):
    return (
        decided["labels"].list.set_intersection(truth).list.len().sum() / decided["labels"].list.len().sum()
    )


def test_a_text_unlike_the_training_ones_is_ranked_and_not_tagged(model):
    decided = model.decide(OFF_TOPIC)
    assert decided["labels"].to_list() == model.predict(OFF_TOPIC) == [[]] * 4
    assert decided["reason"].to_list() == ["unfamiliar"] * 4
    assert decided["ranking"].list.len().to_list() == [5] * 4 and decided["score"].max() < 0.5
    assert model.explain(OFF_TOPIC).is_empty()


def test_the_topic_model_alone_is_not_swayed_by_one_known_word():
    model = LabeledLDA(scorer="topics").fit(*read_corpus()["text", "labels"])
    assert model.predict([OFF_TOPIC[0], OFF_TOPIC[-1]]) == [[], []]


def test_a_short_text_on_a_known_subject_is_still_tagged(model):
    texts = ["Slugs are eating my seedlings", "How long should sourdough proof?", "A flat tyre on my bike"]
    assert [labels[0] for labels in model.predict(texts)] == ["gardening", "baking", "cycling"]


def test_few_words_are_never_near_certain(model):
    scores = model.decide(["trout", "The light is fading over the lake", read_corpus()["text"][0]])["score"]
    assert scores[0] < 0.9 and scores[1] < 0.95 < scores[2]


def test_texts_with_nothing_to_go_on_keep_their_reasons(model):
    assert model.decide(["", "zzzz qqqq"])["reason", "score"].rows() == [
        ("no text", None),
        ("no known words", None),
    ]


def test_few_documents_like_the_training_ones_are_unfamiliar(hard):
    model, new = hard
    assert len(model.decide(new["text"]).filter(reason="unfamiliar")) < 0.03 * len(new)


def test_a_score_is_the_chance_of_being_right(hard):
    model, new = hard
    ranked = model.decide(new["text"]).select("ranking", new["labels"]).explode("ranking").unnest("ranking")
    gap = pl.col("labels").list.contains(pl.col("label")).mean() - pl.mean("score")
    bands = (
        ranked.filter(pl.col("score") > 0.2)
        .group_by(band=pl.col("score") // 0.2)
        .agg(gap=gap.abs(), tags=pl.len())
    )
    assert len(bands) >= 4 and np.average(bands["gap"], weights=bands["tags"]) < 0.03


def test_the_precision_asked_for_is_met(hard):
    model, new = hard
    plain, careful = model.decide(new["text"]), model.decide(new["text"], min_precision=0.98)
    assert precision(plain, new["labels"]) < 0.96 and precision(careful, new["labels"]) >= 0.97
    assert 0 < len(careful.filter(reason="unsure")) < 0.9 * len(new)
    assert careful["ranking", "score"].equals(plain["ranking", "score"])


def test_a_precision_that_nothing_shows_gives_no_tags():
    sample = read_corpus()
    for model, asked in (LabeledLDA(), 0.9999), (LabeledLDA(validation_fraction=0), 0.5):
        decided = model.fit(*sample["text", "labels"]).decide(sample["text"][:20], asked)
        assert decided["labels"].list.len().sum() == 0 and "unsure" in decided["reason"]
    with pytest.raises(LabldaError, match="min_precision"):
        model.decide(["trout"], 90)


@given(
    st.lists(st.tuples(st.sampled_from(np.linspace(0, 1, 11)), st.booleans()), max_size=80),
    st.floats(0.05, 0.9),
)
def test_a_threshold_rises_with_the_precision_and_keeps_a_margin(tags, asked):
    scores, right = np.array(sorted(tags, reverse=True)).reshape(-1, 2).T
    held_out = HeldOutTags(scores, np.zeros(len(tags)), right > 0, np.ones(len(tags), bool), len(tags))
    threshold = held_out.threshold_for(asked)
    assert threshold <= held_out.threshold_for(asked + 0.05)
    if np.isfinite(threshold) and threshold in scores and threshold > 2 / 3 * asked:
        assert right[scores >= threshold].mean() > asked


def test_one_class_each_keeps_scikit_learns_contract():
    sample = read_corpus().filter(pl.col("labels").list.len() == 1)
    numbers = sample["labels"].list.first().rank("dense").to_numpy()
    model = LabeledLDA().fit(sample["text"], numbers)
    texts = [*OFF_TOPIC, *sample["text"][:30], "zzzz"]
    chances = model.predict_proba(texts)
    np.testing.assert_allclose(chances.sum(axis=1), 1)
    np.testing.assert_array_equal(model.predict(texts), model.classes_[chances.argmax(axis=1)])
    assert chances[:4].max() < 0.6
    assert model.decide(texts)["labels"][3:5].to_list() == [[], [numbers[0]]]
