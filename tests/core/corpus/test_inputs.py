"""Small model-written files in the shapes of real exports, each with its right result."""

from collections import Counter
from pathlib import Path

import pytest
from scipy import sparse

from lablda_core.corpus import read_corpus
from lablda_core.errors import InputError
from lablda_core.labels import plan_labels
from lablda_core.settings import LabelSettings

INPUTS = Path(__file__).with_name("inputs")
USUAL = read_corpus(INPUTS / "hash-joined.csv", label_delimiter="#").select("text", "labels")
URI = "http://example.org/repairs/"
SINGLE_QUOTED = {
    "headerless": True,
    "separator": ";",
    "quote": "'",
    "text_columns": "2",
    "label_columns": "1",
}


def labels_in(name, **settings):
    return read_corpus(INPUTS / name, **settings)["labels"].to_list()


def test_the_usual_corpus():
    assert len(USUAL) == 12
    assert Counter(USUAL["labels"].explode()) == {"heating": 5, "plumbing": 5, "wiring": 5}


@pytest.mark.parametrize(
    "name",
    [
        "repeated-labels-columns.csv", "choices-cell.csv", "choices-min.json", "choices-full.json",
        "hash-joined.csv", "cats.jsonl", "text-then-uris.tsv", "uri-objects.jsonl",
    ],
)  # fmt: skip
def test_exports_give_the_usual_corpus(name):
    documents = read_corpus(INPUTS / name)
    prefix = URI if "uri" in name else ""
    assert documents["text"].equals(USUAL["text"])
    assert documents["labels"].to_list() == [[prefix + label for label in own] for own in USUAL["labels"]]


@pytest.mark.parametrize(
    "name, message, settings",
    [
        (
            "status-category.csv",
            r"Components \('heating', 'plumbing', 'wiring'\)",
            {"label_columns": "Components"},
        ),
        (
            "sparse-tags-beside-product.csv",
            r"67% empty\) or --label-columns Product",
            {"label_columns": "Product"},
        ),
        (
            "ft-comma-glued.txt",
            "line 1.*--input-format fasttext --separator comma",
            {"input_format": "fasttext", "separator": "comma"},
        ),
        ("single-quoted.csv", "line 2.*--quote", SINGLE_QUOTED),
    ],
)
def test_a_question_gives_the_flags_that_settle_it(name, message, settings):
    with pytest.raises(InputError, match=message):
        read_corpus(INPUTS / name)
    documents = read_corpus(INPUTS / name, **settings)
    assert documents["labels"].to_list() == USUAL["labels"].list.head(1).to_list()
    assert all(text.endswith(usual) for text, usual in zip(documents["text"], USUAL["text"], strict=True))


@pytest.mark.parametrize(
    "name, message",
    [
        (
            "flags-beat-team-column.csv",
            "--label-columns team .* or --label-columns is_urgent,is_closed,is_vip",
        ),
        ("jgibb-lost-bracket.txt", "line 5"),
        ("records.ris", "Export them as CSV"),
        ("open-quote-swallows-rows.csv", "line 2 makes one row of lines 2 to 5.*--quote none"),
        ("unquoted-newline.csv", "lines 3 and 4"),
        ("utf8-with-one-cp1252-row.csv", "line 3 is not utf-8"),
    ],
)
def test_refusals(name, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_corpus(INPUTS / name)


@pytest.mark.parametrize("quote, rows", [("none", 5), ("double", 2)])
def test_either_reading_of_an_open_quote_can_be_chosen(quote, rows):
    assert len(read_corpus(INPUTS / "open-quote-swallows-rows.csv", quote=quote)) == rows


@pytest.mark.parametrize(
    "name, labels",
    [
        ("zendesk-space-tags.csv", "billing refund|login password_reset|billing card_declined vip|login"),
        ("long-format.csv", "a b|a"),
        ("huggingface-classlabel.parquet", "World|Sports|"),
        ("sidecar", "heating|plumbing|wiring|heating plumbing"),
        ("r-list-column.csv", "x y|x||NA|y|y z"),
        ("two-class-onehot.csv", "1|0"),
        ("placeholder-labels.csv", "||nan|NULL||None|"),
        ("jgibb-commas.txt", "0|1|2|0 1|0|1|2|0 2|0|1|2|1 2"),
        ("polish-cp1250.csv", "płatności|błąd"),
        ("mac-roman.csv", "qualité|Zubehör"),
        ("label-folders", ".net|citation|hr|hr|java|license|readme"),
        ("folder-one-file-loses-labels", "x|y|x|y|x"),
    ],
)
def test_labels(name, labels):
    assert labels_in(name) == [each.split() for each in labels.split("|")]


def test_only_accepted_labels_count():
    expected = [[label for label in own if label != "wiring"] for own in USUAL["labels"][:6]]
    assert labels_in("accept-reject.jsonl") == expected


@pytest.mark.parametrize(
    "name, first",
    [
        ("zendesk-space-tags.csv", "Refund\n\nWant my money"),
        ("alt-text-beats-description.csv", "a\n\nLong description"),
        ("title-and-empty-description.csv", USUAL["text"][0] + "\n\nPlease come soon"),
    ],
)
def test_a_title_is_joined_to_its_body(name, first):
    texts = read_corpus(INPUTS / name)["text"]
    assert texts[0] == first
    assert "" not in texts


def test_a_whole_number_and_its_float_end_as_one_label():
    labels = read_corpus(INPUTS / "float-labels.csv")["labels"]
    plan = plan_labels(labels, lambda rows: sparse.csr_array((len(rows), 1)), LabelSettings(min_label_docs=1))
    first, second, _, last = plan.apply(labels).to_list()
    assert first == last != second


def test_what_is_left_out_or_doubtful_is_said(caplog):
    read_corpus(INPUTS / "placeholder-labels.csv")
    assert len(read_corpus(INPUTS / "with-names-file")) == 12
    for words in (
        "no label: '#N/A', '-', 'N/A'",
        "stand for none: 'NULL', 'None', 'nan'",
        "out 'categories.json'",
    ):
        assert words in caplog.text


def test_departments_are_no_split():
    assert read_corpus(INPUTS / "folder-names-taken-as-split")["split"].is_null().all()
