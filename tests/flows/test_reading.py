"""How a source is read is said, stored with the model, and used again by every command."""

import json
from pathlib import Path

import polars as pl
import pytest

import lablda_flows
from lablda_core import read_corpus
from tests.core.corpus.test_inputs import INPUTS
from tests.flows.support import worked

FLAGS = ("--text-columns", "heading,story", "--id-column", "ticket_no", "--label-columns", "team")


@pytest.fixture
def tickets(workdir):
    """The sample, with all that tells in its headings, and a `body` that the usual names would choose."""
    sample = read_corpus()
    table = sample.select(
        ticket_no="T" + pl.col("id"),
        heading="text",
        story=pl.lit("Très urgent"),
        body=pl.lit("see above"),
        team=pl.col("labels").list.join("; "),
    )
    table.write_csv("tickets.csv")
    return table


def test_the_flags_of_training_hold_for_every_later_command(tickets, lablda):
    first = lablda("run", "tickets.csv", *FLAGS, "--json")
    said = lablda("run", "tickets.csv", *FLAGS).out
    for words in (
        "'heading' + 'story'",
        "'team', cut at ';': '",
        "'ticket_no'",
        "Not read    'body'",
        "Très",
    ):
        assert words in said
    assert "&#39;heading&#39; + &#39;story&#39;" in Path(first.json()["report"]).read_text()

    tags = pl.read_ndjson(lablda("predict", "tickets", "tickets.csv").out.encode())
    stored = pl.read_parquet(first.json()["predictions"])
    assert tags["id"].equals(tickets["ticket_no"]) and tags["labels"].equals(stored["labels"])
    assert json.loads(lablda("explain", "tickets", "tickets.csv").out.splitlines()[0])["id"] == tags["id"][0]

    again = lablda("run", "tickets.csv", "--json").json()
    assert set(worked(again)) <= {"ingest"} and not again["new_version"]
    tickets.head(290).write_csv("tickets.csv")
    assert lablda("run", "tickets.csv", "--json").json()["reading"] == first.json()["reading"]
    for command in ("labels", "inspect"):
        assert "'heading' + 'story'" in lablda(command, "tickets.csv").out


def test_ignoring_the_split_is_not_remembered(tickets, lablda):
    tickets.with_columns(split=pl.Series(["train"] * 290 + ["test"] * 10)).write_csv("tickets.csv")
    first = lablda("run", "tickets.csv", *FLAGS, "--ignore-split", "--json").json()
    assert first["documents"]["test"] > 10 and "Split" not in first["how_read"]
    assert lablda("run", "tickets.csv", "--json").json()["documents"]["test"] <= 10


def test_an_inbox_is_read_as_the_model_was(tickets, lablda, workdir):
    from lablda_core.settings import Settings
    from lablda_flows.launch import launch

    lablda("run", "tickets.csv", *FLAGS)
    (workdir / "inbox").mkdir()
    tickets.drop("team").head(2).write_ndjson("inbox/a.jsonl")
    tickets.drop("story").head(2).write_csv("inbox/b.csv")
    Path("inbox/c.csv").write_text("text\nSlugs eat my seedlings\n")

    outcome = launch("lablda_flows.tagging:tag_flow", "inbox", Settings(name="tickets"))

    assert pl.read_parquet(outcome["output"])["id"].to_list() == [*tickets["ticket_no"][:2], "c.csv:1"]
    assert len(outcome["skipped"]) == 1 and "b.csv: it lacks 'story'" in outcome["skipped"][0]


def test_a_model_of_a_frame_knows_its_columns(tickets, lablda):
    lablda_flows.run(
        tickets.drop("ticket_no").to_pandas(), text_columns="heading", label_columns="team", name="mine"
    )
    assert lablda_flows.run(tickets.head(295), name="mine")["reading"]["text_columns"] == ["heading"]
    assert json.loads(lablda("predict", "mine", "tickets.csv").out.splitlines()[0])["labels"]


def test_labels_that_predict_does_not_need_and_explain_does(lablda):
    lablda("run")
    assert lablda("predict", "sample", INPUTS / "predict-refused-over-unused-tags.csv").code == 0
    passages = pl.read_ndjson(lablda("explain", "sample", INPUTS / "explain-glues-labels.csv").out.encode())
    assert set(passages.filter(id="1")["label"]) == {"gardening", "baking"}


def test_thai_needs_no_flags_of_language(lablda):
    outcome = lablda("run", INPUTS / "thai.csv", "--json").json()
    tested = pl.read_parquet(outcome["predictions"]).filter(split="test")
    assert tested["labels"].to_list() == [["plumbing"], ["wiring"]]


def test_inspect_shows_the_first_rows_and_writes_nothing(lablda, workdir):
    before = set(workdir.rglob("*"))
    found = lablda("inspect", INPUTS / "polish-cp1250.csv", "--rows", "1", "--json").json()
    assert (found["documents"], found["reading"]["layout"]["encoding"]) == (2, "cp1250")
    assert [row["labels"] for row in found["rows"]] == [["płatności"]]
    assert set(workdir.rglob("*")) == before


def test_a_report_without_text_has_no_sample_of_words(tickets, lablda):
    tickets.with_columns(story=pl.when(pl.int_range(300) == 0).then(pl.lit("Zoë"))).write_csv("tickets.csv")
    outcome = lablda("run", "tickets.csv", *FLAGS, "--no-report-text", "--json")
    assert "Zoë" in outcome.json()["how_read"]["Non-ASCII"]
    page = Path(outcome.json()["report"]).read_text()
    assert "How it was read" in page and "Zoë" not in page
