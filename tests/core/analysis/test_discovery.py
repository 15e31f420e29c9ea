import polars as pl
import pytest

from lablda_core import LabeledLDA
from lablda_core.analysis import discovery
from lablda_core.analysis.discovery import Discovery
from lablda_core.errors import InputError
from lablda_core.tables import write_table

HIDDEN = ["label3", "label6"]
IS_HIDDEN = pl.col("labels").list.first().is_in(HIDDEN)


@pytest.fixture(scope="module")
def tagger(tickets):
    return LabeledLDA().fit(*tickets.documents.filter(~IS_HIDDEN)["text", "labels"]).tagger_


@pytest.mark.parametrize("learned_from", [20_000, 600])
def test_hidden_labels_are_found(tickets, tagger, learned_from, monkeypatch):
    monkeypatch.setattr(discovery, "_MOST_LEARNED_FROM", learned_from)
    new = tickets.draw(1500, 1)
    found = Discovery.of(tagger, new)
    assert found.documents["id"].equals(new["id"]) and len(found.subjects) == 2
    for subject in found.subjects:
        own = new.filter(found.documents["subject"] == subject["name"])
        label = own["labels"].list.first().mode()[0]
        has_it = pl.col("labels").list.contains(label)
        assert label in HIDDEN and 2 * len(own.filter(has_it)) / (len(own) + len(new.filter(has_it))) > 0.85
        assert subject["documents"] == len(own) and subject["nearest_label"] in tagger.labels
        assert {example["id"] for example in subject["examples"]} <= set(own["id"])
        assert subject["words"][0] in subject["name"]


def test_nothing_is_new_in_known_labels_however_they_are_mixed(tickets, tagger):
    known = tickets.draw(3000, 2).filter(~IS_HIDDEN)
    copies = pl.DataFrame({"id": "x", "text": ["win a prize today"] * 100})
    for documents in (
        known,
        known.filter(pl.col("labels").list.contains("label9")),
        pl.concat([known, copies], how="diagonal"),
    ):
        found = Discovery.of(tagger, documents)
        assert (
            found.subjects == [] and found.documents["subject"].is_null().all() and found.sheet().is_empty()
        )


@pytest.mark.parametrize(
    "texts", [[""], ["one"], ["", "the", "!"] * 9, [f"lone{number}" for number in range(40)]]
)
def test_documents_with_little_in_them_have_no_subject(tagger, texts):
    assert Discovery.of(tagger, pl.DataFrame({"id": "x", "text": texts})).subjects == []


def test_a_subject_named_once_on_the_sheet_becomes_a_label(tickets, tagger, run_stages, tmp_path):
    found = Discovery.of(tagger, tickets.draw(1000, 1))
    sheet, path, row = found.sheet(), tmp_path / "new.xlsx", pl.int_range(pl.len())
    sheet = sheet.with_columns(
        subject_name=pl.when(row == 2).then(pl.lit("Pumps")).when(row == pl.len() - 1).then(pl.lit("N/A")),
        labels=pl.when(row == 0).then(pl.lit("label1")),
    )
    write_table([sheet], path)
    known = tickets.documents.filter(~IS_HIDDEN)
    run = run_stages(known, corrections=path, scorer="topics")
    assert run.runner.corrections.counts["added"] == found.subjects[0]["documents"]
    assert run.tagger.label_documents[run.tagger.labels.index("Pumps")] == found.subjects[0]["documents"] - 1

    write_table([sheet.with_columns(subject_name=pl.when(row < 2).then(row.cast(pl.String)))], path)
    with pytest.raises(InputError, match="is named '0', '1'"):
        run_stages(known, corrections=path)


@pytest.mark.parametrize("report_text", [True, False])
def test_a_run_shows_what_its_unlabelled_documents_hold(tickets, run_stages, tmp_path, report_text):
    documents = tickets.documents.with_columns(
        pl.when(IS_HIDDEN).then([]).otherwise("labels").alias("labels")
    )
    page = run_stages(documents, scorer="topics").report(tmp_path, report_text=report_text).read_text()
    section = page.partition('<section id="subjects">')[2].partition("</section>")[0]
    assert section.count("nearest to label") == 2
    assert ("<blockquote>" in section) == report_text


def test_known_labels_with_few_examples_are_not_found_again(corpora):
    posts = (
        pl.read_parquet(corpora / "20news.parquet").filter(split="train").sample(5000, shuffle=True, seed=0)
    )
    is_few = pl.int_range(pl.len()).over(pl.col("labels").list.first()) < 15
    tagger = LabeledLDA().fit(*posts.filter(is_few)["text", "labels"]).tagger_
    assert Discovery.of(tagger, posts.filter(~is_few)).documents["subject"].is_not_null().mean() < 0.03
