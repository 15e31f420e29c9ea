import re

import polars as pl
import pytest

from lablda_core import LabldaError, generate_corpus, read_corpus
from lablda_core.labels import describe_plan
from lablda_core.labels.info import LabelInfo
from lablda_core.labels.info_file import read_label_info
from lablda_core.settings import PredictSettings
from lablda_core.summary import summarise_model
from lablda_core.tables import read_table

CLEAN = {"7": LabelInfo("Boilers", "Hot water, and radiators", "1"), "1": LabelInfo("Heating")}
TABBED = "7\tBoilers\tHot water, and radiators\t1\n1\tHeating\t\t\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'label,name,description,broader\n7,Boilers,"Hot water, and radiators",1\n1,Heating,,\n'),
        ("a.csv", "\ufeffOur codes\r\n\r\nCode;Display Name;Definition;Parent\r\n"
                  " 7 ;Boilers;Hot water, and radiators;1\r\n;;;\r\n1;Heating;;\r\n"),
        ("a.tsv", "uri\tlabel\tdescription\tbroader\n" + TABBED),
        ("a.txt", "label\tname\tdescription\tbroader\n" + TABBED),
        ("a.jsonl", '{"label":1,"name":"Heating"}\n'
                    '{"label":7,"name":"Boilers","description":"Hot water, and radiators","broader":1}'),
    ],
)  # fmt: skip
def test_files_as_people_save_them_read_alike(tmp_path, name, text):
    (tmp_path / name).write_text(text, newline="")
    assert read_label_info(tmp_path / name) == CLEAN


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("label,colour\nbaking,red\n", "needs a column `label`, and any of"),
        ("label,name\n", "lists no labels"),
        ("label,name\n,Bread\n", "'Bread' has no label"),
        ("label,name\nbaking,Bread\nbaking,Cakes\n", "two rows that differ"),
        ("label,broader\nbaking,cycling\ncycling,baking\n", "run in a circle"),
        ("label,name\nx1,Bread\n", "None of the labels"),
        ("label,name\nbaking,Bread\ngardenning,Gardens\n", "Mend the spelling"),
    ],
)
def test_bad_files_get_a_clear_error(run_stages, tmp_path, text, message):
    (tmp_path / "info.csv").write_text(text)
    with pytest.raises(LabldaError, match=message):
        run_stages(label_info=tmp_path / "info.csv")


def test_rows_meet_labels_in_any_spelling(run_stages, tmp_path):
    (tmp_path / "info.csv").write_text(
        "label,name,broader\nBAKING,Bread,1.0\n1,Food,N/A\ncycling,,food\n"
        "New Thing,Novelty,\nnew-thing,Other,\nQ42,,\n"
    )
    plan = run_stages(label_info=tmp_path / "info.csv", max_labels=100).tagger.plan
    assert plan.summary["without_documents"] == ["New Thing"]
    assert {("baking", "1"), ("cycling", "1")} < plan.kin
    assert "no training document\n  New Thing" in describe_plan(plan)


@pytest.mark.parametrize("kept", [0, 2])
def test_a_label_with_few_documents_or_none_is_given_from_its_description(run_stages, tmp_path, kept):
    corpus = generate_corpus(1500, 12, 600, document_length=15, labels_per_document=1, eta=0.03)
    words = [
        " ".join(corpus.words[word] for word in (-row).argsort()[:8]) for row in corpus.word_distributions
    ]
    pl.DataFrame({"label": corpus.labels, "description": words}).write_csv(tmp_path / "info.csv")
    documents = corpus.documents.with_columns(split=pl.lit("train"))
    is_scarce = pl.col("labels").list.contains("label03")
    training = pl.concat([documents.filter(~is_scarce), documents.filter(is_scarce).head(kept)])
    tagger, new = (
        run_stages(training, label_info=tmp_path / "info.csv", test_fraction=0).tagger,
        corpus.draw(600, 1),
    )
    given, true = (
        tagger.tag(new, PredictSettings(top_k=1)).select(is_scarce).to_series(),
        new.select(is_scarce).to_series(),
    )
    assert given.filter(true).mean() > 0.7
    assert true.filter(given).mean() > 0.7


@pytest.fixture(scope="module")
def coded(run_stages, tmp_path_factory):
    """The sample under URIs. Every other baking post has only the broader label."""
    sample = read_corpus().with_columns(pl.col("labels").list.head(1))
    sample = sample.filter(pl.col("labels").list.first().is_in(["baking", "cycling", "gardening"]))
    is_vague = pl.col("labels").list.contains("baking") & (pl.int_range(pl.len()) % 2 == 0)
    codes = {"baking": "4", "cycling": "3", "gardening": "2", "food": "1"}
    sample = sample.with_columns(labels=pl.when(is_vague).then(["food"]).otherwise("labels")).with_columns(
        pl.col("labels").list.eval("http://example.org/" + pl.element().replace(codes))
    )
    path = tmp_path_factory.mktemp("info") / "info.csv"
    path.write_text(
        "label,name,broader\nhttp://example.org/1,Food,\nhttp://example.org/2,Gardens,http://example.org/9\n"
        "http://example.org/3,Bicycles,\nhttp://example.org/4,Bread,http://example.org/1\nhttp://example.org/9,Outdoors,\n"
    )
    return run_stages(sample, label_info=path, test_fraction=0.4)


def test_codes_are_shown_by_name_and_kept_for_programs(coded, tmp_path):
    tagger, new = coded.tagger, read_corpus(pl.DataFrame({"text": ["The chain of my bike slips"]}))
    assert tagger.tag(new, PredictSettings(top_k=1))["labels", "names"].row(0) == (
        ["http://example.org/3"],
        ["Bicycles"],
    )
    assert tagger.explain(new)["label", "name"].row(0) == ("http://example.org/3", "Bicycles")
    assert [topic["name"] for topic in summarise_model(tagger, 1)["topics"]] == [
        "Food",
        "Gardens",
        "Bicycles",
        "Bread",
    ]
    page = coded.report(tmp_path).read_text()
    assert "Bicycles" in page
    assert not re.findall(r"example.org/\d", page)
    assert read_table(tmp_path / "per_label.parquet")["label"].to_list() == tagger.labels


def test_a_broader_label_is_not_reported_as_a_mistake(coded, tmp_path):
    coded.report(tmp_path)
    kin = {"http://example.org/1", "http://example.org/4"}
    assert coded.metrics["metrics"]["p_at_1"] < 0.95  # the two are mixed up, and the metrics still say so
    assert kin not in map(set, read_table(tmp_path / "confused_pairs.parquet", "label", "taken_for").rows())
    suspects = read_table(tmp_path / "suspect_labels.parquet", "labels", "suggested").rows()
    assert kin not in ({*labels, suggested} for labels, suggested in suspects)
