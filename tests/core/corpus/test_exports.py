"""Known exports, nested values and paths, and Parquet's own types."""

import json
import uuid
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lablda_core.corpus import limits, read_corpus
from lablda_core.errors import InputError

ADF = {"type": "doc", "content": [{"type": "listItem", "content": [{"content": [{"text": "body"}]}]}]}
CHOSEN = [{"result": [{"value": {"choices": ["a", "b"]}}]}]
CANCELLED = [{"was_cancelled": True, "result": [{"value": {"choices": ["c"]}}]}]
TEXT, AB = "title\n\nbody", ["a", "b"]
RECORDS = {
    "Jira 2": {"id": "1", "key": "K-1", "fields": {"summary": "title", "description": "body", "labels": AB}},
    "Jira 3": {"id": "1", "key": "K-1", "fields": {"summary": "title", "description": ADF, "labels": AB}},
    "Zendesk": {"id": "K-1", "subject": "title", "description": "body", "status": "open", "tags": AB},
    "GitHub": {
        "id": 9, "number": "K-1", "title": "title", "body": "body", "user": {"login": "x"},
        "labels": [{"id": 1, "name": "a", "default": True}, {"id": 2, "name": "b", "default": False}],
    },
    "like GitHub": {"number": "K-1", "title": "title", "description": "body", "labels": AB},
    "Freshdesk": {
        "id": "K-1", "subject": "title", "description": "<p>body</p>", "description_text": "body", "tags": AB,
    },
    "Label Studio": {"id": "K-1", "data": {"text": TEXT}, "annotations": CHOSEN + CANCELLED},
    "doccano": {"id": "K-1", "data": TEXT, "label": "a#b"},
    "Prodigy": {"id": "K-1", "text": TEXT, "accept": AB, "answer": "accept"},
    "spaCy": {"id": "K-1", "text": TEXT, "cats": {"a": True, "b": True, "title": False}},
    "Annif": {"id": "K-1", "text": TEXT, "subjects": [{"uri": "a", "label": "A"}, {"uri": "b"}]},
    "Zotero": {
        "Key": "K-1", "Title": "title", "Abstract Note": "body", "Manual Tags": "a; b", "Automatic Tags": "c",
    },
    "Scopus": {
        "Title": "title", "Abstract": "body", "Author Keywords": "a; b", "Index Keywords": "c", "EID": "K-1",
    },
}  # fmt: skip


@pytest.mark.parametrize("kind", ["json", "parquet", "polars", "pandas"])
@pytest.mark.parametrize("export", RECORDS)
def test_known_exports_read_alike_in_every_form(export, kind, write, tmp_path):
    records = [RECORDS[export]]
    pl.DataFrame(records).write_parquet(tmp_path / "a.parquet")
    source = {
        "json": write("a.json", json.dumps({"total": 1, "items": records})),
        "parquet": tmp_path / "a.parquet",
        "polars": pl.DataFrame(records),
        "pandas": pd.DataFrame(records),
    }[kind]
    assert read_corpus(source).rows() == [("K-1", "title\n\nbody", ["a", "b"], None)]


def test_a_path_reaches_any_value(write):
    record = {"a": {"b": {"c": {"d": {"e": "deep"}}}}, "votes": [{"for": "x", "n": 3}, {"for": "y", "n": 1}]}
    path, chosen = write("a.json", json.dumps([record])), "votes[?to_number(n) > `2`].for"
    assert read_corpus(path, text_columns="a.b.c.d.e", label_columns=chosen).row(0)[1:3] == ("deep", ["x"])
    with pytest.raises(InputError, match=r"no column 'a\.b\.z'"):
        read_corpus(path, text_columns="a.b.z")
    with pytest.raises(InputError, match="does not fit its values"):
        read_corpus(path, text_columns="abs(a)")


def test_a_parquet_file_is_not_blocked_by_columns_that_are_not_needed(tmp_path):
    name, odd_zone = uuid.UUID(int=7), pa.timestamp("s", tz="Nowhere/Land")
    columns = {
        "id": pa.array([name.bytes], pa.uuid()),
        "amount": pa.array([Decimal(1)], pa.decimal256(50, 2)),
        "when": pa.array([0], odd_zone),
        "meta": pa.array(
            [{"when": 0, "tags": ["a"]}], pa.struct({"when": odd_zone, "tags": pa.list_(pa.string())})
        ),
        "text": ["words"],
    }
    pq.write_table(pa.table(columns), tmp_path / "a.parquet")
    assert read_corpus(tmp_path / "a.parquet").rows() == [(str(name), "words", ["a"], None)]


@pytest.mark.parametrize(
    "wrap", [lambda names: {"feature": names, "_type": "Sequence"}, lambda names: [names]]
)
def test_lists_of_hugging_face_classes_are_named(wrap, tmp_path):
    features = {"labels": wrap({"names": ["joy", "fear", "pride"], "_type": "ClassLabel"})}
    table = pa.table({"text": ["a", "b"], "labels": [[0, 2], []]})
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(table.replace_schema_metadata(about), tmp_path / "a.parquet")
    assert read_corpus(tmp_path / "a.parquet")["labels"].to_list() == [["joy", "pride"], []]


@pytest.mark.parametrize("batch_rows", [1, 2, 100])
def test_rows_of_one_document_are_pooled_however_far_apart(batch_rows, write, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_ROWS", batch_rows)
    path = write(
        "a.csv", "id,text,tag\n1,one,a\n2,two,\n1,other,c\n,three,a\n,three,b\n2,two,b\n1,one,b\n1,one,a\n"
    )
    assert read_corpus(path).select("text", "labels").rows() == [
        ("one", ["a", "b"]), ("two", ["b"]), ("other", ["c"]), ("three", ["a"]), ("three", ["b"]),
    ]  # fmt: skip


def test_each_file_has_its_own_number_of_repeated_columns(write, tmp_path):
    write("a.csv", "text,Labels\none,a\n")
    write("b.csv", "Labels,text,Labels,Labels\na,two,b,c\n")
    write("c.csv", "text,Labels,Labels.1\nthree,,b\n")
    assert read_corpus(tmp_path)["labels"].to_list() == [["a"], ["a", "b", "c"], ["b"]]


def test_a_lone_record_is_not_a_wrapper_around_its_labels(write):
    record = RECORDS["GitHub"] | {"labels": [{"name": "a", "description": "of a label"}]}
    assert read_corpus(write("a.jsonl", json.dumps(record))).rows() == [("K-1", TEXT, ["a"], None)]


def test_rejected_labels_do_not_count_even_if_none_was_accepted():
    rejected = pl.DataFrame({"text": ["a"], "label": ["x"], "answer": ["reject"]})
    assert read_corpus(rejected)["labels"].to_list() == [[]]
    assert read_corpus(rejected.with_columns(answer=pl.lit("Paris")))["labels"].to_list() == [["x"]]
