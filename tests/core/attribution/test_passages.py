from zipfile import ZipFile

import polars as pl
import pytest

from lablda_core import LabeledLDA, generate_corpus

TRAINING = {
    "café": ["Crème brûlée and espresso at the café.", "The café serves espresso, crème and a croissant."],
    "space": ["The rocket reached orbit.", "A rocket launch put the satellite in orbit."],
    "足球": ["足球比赛今天开始，球员进球了。", "球员在足球比赛中进球。"],
}
MIXED = (
    "😀 Espresso and crème brûlée at the café! The rocket put a satellite in orbit 🚀. 足球比赛，球员进球了。"
)


@pytest.fixture(scope="module", params=[{}, {"topics_per_label": 2, "background_topics": 1}])
def model(request):
    pairs = [(text, label) for label, texts in TRAINING.items() for text in texts] * 3
    return LabeledLDA(**request.param).fit(*zip(*pairs, strict=True))


def test_passages_point_into_the_original_text(model):
    passages = model.explain([MIXED], [list(TRAINING)], words=True)
    assert passages["label"].to_list() == list(TRAINING)
    for passage, word in zip(passages.iter_rows(named=True), ["brûlée", "satellite", "球员"], strict=True):
        assert MIXED[passage["start"] : passage["end"]] == passage["text"]
        assert word in passage["snippet"]
        assert word in [MIXED[each["start"] : each["end"]] for each in passage["words"]]


def test_without_labels_the_predicted_ones_are_explained(model):
    passages = model.explain(["", "A rocket in orbit", "zzz unknown"])
    assert passages.select("id", "label", "start", "end").rows() == [(1, "space", 0, 17)]


def test_nothing_to_explain_gives_an_empty_table(model):
    assert model.explain([]).is_empty()
    assert model.explain([""], ["space"]).columns == model.explain([MIXED]).columns


def test_a_label_that_rests_on_one_word_gets_its_snippet(model):
    text = "The rocket launch put a satellite in orbit with espresso aboard, and the rocket reached orbit."
    snippets = model.explain([text], [["space", "café"]]).drop_nulls("snippet")
    assert "espresso" in snippets.filter(label="café")["snippet"].item()


@pytest.mark.parametrize("seed", range(3))
def test_passages_never_overlap_and_every_label_has_one_snippet(seed):
    documents = generate_corpus(300, 8, 300, document_length=30, labels_per_document=3, seed=seed).documents
    model = LabeledLDA(validation_fraction=0).fit(*documents["text", "labels"])
    passages = model.explain(*documents["text", "labels"])
    assert passages.filter(pl.col("start") < pl.col("end").shift().over("id")).is_empty()
    assert passages["score"].is_between(0, 1).all()
    snippets = passages.drop_nulls("snippet").group_by("id").agg(pl.col("label").sort()).sort("id")
    assert snippets["label"].to_list() == documents["labels"].list.sort().to_list()


def test_passages_do_not_reach_into_html_tags():
    model = LabeledLDA(strip_html=True).fit(["rocket orbit", "goal match"], ["space", "football"])
    assert model.explain(["<div class='post'><p>A rocket.</p></div>"])["text"].to_list() == ["A rocket."]


def test_function_words_are_no_passage(model):
    texts = ["Is it? The rocket is in orbit.", "Is it a rocket", "The rocket reached orbit. Is it?"]
    passages = model.explain(texts, [["café", "space"]] * 3, words=True)
    assert (passages["words"].list.len() > 0).all()


@pytest.fixture(scope="module")
def by_wording():
    things = ["card", "refund", "transfer", "payment"]
    texts = [f"when is my {thing}" for thing in things] + [f"where is my {thing} card" for thing in things]
    return texts, ["time"] * 4 + ["place"] * 4


def test_a_tag_that_the_passages_do_not_earn_says_so(by_wording):
    told = LabeledLDA().fit(*by_wording).explain(["where is my refund", "where is my card"])
    assert told["label"].to_list() == ["place", "place"]
    assert told["note"].to_list() == [
        "The passages alone would not earn this tag. "
        "It rests mostly on wording: function words, pairs of words and parts of words.",
        None,
    ]


def test_only_a_model_that_may_hold_documents_gives_the_nearest(by_wording, tmp_path):
    for keep in (False, True):
        LabeledLDA(keep_examples=keep).fit(*by_wording).save(tmp_path / "model")
        told = LabeledLDA.load(tmp_path / "model").explain(["where is my refund"])
        assert (
            ("nearest" in told)
            == any("examples" in name for name in ZipFile(tmp_path / "model").namelist())
            == keep
        )
    assert told["nearest"][0][0] == {"id": "5", "text": "where is my refund card"}
