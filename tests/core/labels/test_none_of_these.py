import json

import numpy as np
import polars as pl
import pytest

from lablda_core import LabeledLDA
from lablda_core.corpus import stream_corpus
from lablda_core.labels.usage import NONE_OF_THESE
from lablda_core.settings import PredictSettings, SourceSettings
from lablda_core.summary import summarise_model

WORDS = {
    (1, 0): "boiler radiator thermostat cold warmth",
    (0, 1): "pipe tap sink drain leak",
    (1, 1): "boiler pipe radiator leak drain cold",
    (0, 0): "thanks visit friendly quick pleased",
}


@pytest.fixture(scope="module")
def tickets():
    random = np.random.default_rng(0)
    rows = [
        (" ".join(random.choice(words.split(), 8)), *marks)
        for marks, words in WORDS.items()
        for _ in range(40)
    ]
    return pl.DataFrame(rows, ["text", "heating", "plumbing"], orient="row")


@pytest.mark.parametrize(
    ("zeros", "blank", "others"),
    [
        ({"a": 0, "b": 0}, {"a": None, "b": None}, [{"a": 1, "b": 0}, {"a": 0, "b": 1}]),
        (
            {"a": False, "b": False},
            {"a": False, "b": None},
            [{"a": True, "b": False}, {"a": False, "b": True}],
        ),
        ({"labels": [0, 0, 0]}, {"labels": []}, [{"labels": [1, 0, 0]}, {"labels": [0, 1, 1]}]),
        (
            {"cats": {"a": 0.0, "b": 0.0}},
            {"cats": {}},
            [{"cats": {"a": 1.0, "b": 0.0}}, {"cats": {"a": 0.0, "b": 1.0}}],
        ),
    ],
)
def test_zeros_say_none_and_blanks_say_nothing(tmp_path, zeros, blank, others):
    rows = [
        {"text": f"The text of row {place}"} | row for place, row in enumerate([zeros, blank, *others * 4])
    ]
    (tmp_path / "rows.jsonl").write_text("\n".join(map(json.dumps, rows)))
    labels = pl.concat(stream_corpus(tmp_path / "rows.jsonl", SourceSettings()))["labels"].to_list()
    assert labels[:2] == [[NONE_OF_THESE], []] and all(NONE_OF_THESE not in own for own in labels[2:])


def test_such_rows_teach_count_and_get_no_label(run_stages, tickets, tmp_path):
    run = run_stages(tickets, max_labels=2)
    assert run.metrics["documents"]["unlabelled"] == 0 and run.metrics["metrics"]["micro_f1"] > 0.9
    new = pl.DataFrame({"id": ["a", "b"], "text": ["Thanks for the friendly visit", "The sink has a leak"]})
    tags = run.tagger.tag(new, PredictSettings())
    assert tags["labels", "reason"].rows() == [([], "none of these"), (["plumbing"], None)]
    assert tags["ranking"].list.len().to_list() == [2, 2] and tags["score"][0] < 0.2
    assert run.tagger.explain(new.with_columns(labels=[NONE_OF_THESE]))["label"].unique().to_list() == [
        "plumbing"
    ]
    assert list(summarise_model(run.tagger, 3)["labels"]) == ["heating", "plumbing"]
    assert run.tagger.held_out_tags.coverage(0) == pytest.approx(0.75, abs=0.1)
    assert "none of these" in run.report(tmp_path).read_text()


def test_the_estimator_learns_from_rows_of_zeros(tickets, tmp_path):
    model = LabeledLDA().fit(tickets["text"], tickets["heating", "plumbing"])
    model.save(tmp_path / "model")
    for each in model, LabeledLDA.load(tmp_path / "model"):
        assert each.predict(["quick friendly visit", "boiler thermostat warmth"]).tolist() == [[0, 0], [1, 0]]
        assert each.predict_proba(["quick friendly visit"]).max() < 0.2
    assert model.score(["quick friendly visit", "cold boiler"], [[0, 0], [0, 0]]) < 1
