import re
import shlex
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from lablda_core import LabeledLDA
from lablda_core.tables import write_table
from tests.flows.support import documents


@pytest.mark.parametrize("name", ["new.csv", "new.jsonl", "new.parquet", "new.xlsx"])
def test_trends_by_a_column_of_any_format(trained, lablda, name):
    new = documents(10).with_columns(
        day=pl.date(2025, 1 + pl.int_range(pl.len()) % 4, 15), label=pl.lit("desk")
    )
    write_table([new], Path(name))
    outcome = lablda("trends", "corpus", name, "--by", "Day", "-o", "shares.csv", "--json").json()
    shares = pl.read_csv("shares.csv")
    assert outcome["period"] == "month" and shares.columns == [
        "Day",
        "label",
        "share",
        "low",
        "high",
        "documents",
    ]
    true = new.filter(pl.col("day").dt.month() == 1)["labels"].explode().value_counts().sort("labels")
    january = shares.filter(Day="2025-01")
    np.testing.assert_allclose(january["share"], true["count"] / january["documents"], atol=0.1)
    assert "label_group" in lablda("trends", "corpus", name, "--by", "label", "--json").json()["shares"][0]
    assert "no column 'town'" in lablda("trends", "corpus", name, "--by", "town").refusal()


def test_trends_by_a_nested_value(trained, lablda):
    meta = pl.struct(town=pl.when(pl.int_range(pl.len()) % 2 == 0).then(pl.lit("Oslo")))
    documents(10).with_columns(meta=meta).write_ndjson("new.jsonl")
    shares = lablda("trends", "corpus", "new.jsonl", "--by", "meta.town", "--json").json()["shares"]
    assert {share["meta.town"] for share in shares} == {"Oslo", None}


def test_discover_gives_a_row_for_each_and_says_when_nothing_is_new(trained, lablda):
    (new := documents(10)).write_parquet("new.parquet")
    assert (
        lablda("discover", "corpus", "new.parquet", "-o", "found.parquet", "--json").json()["subjects"] == []
    )
    found = pl.read_parquet("found.parquet")
    assert found.columns == ["id", "subject", "score"] and found["id"].equals(new["id"])


def test_the_exported_tables_are_the_estimators(trained, lablda):
    (new := documents(10)).write_parquet("new.parquet")
    model = LabeledLDA.load("data/models/corpus/current.lablda")
    lablda("topics", "corpus", "-o", "words.parquet")
    for topic, word, probability in pl.read_parquet("words.parquet")["topic", "word", "probability"][
        ::37
    ].rows():
        place = model.topic_names_.index(topic), model.vocabulary_.index(word)
        assert probability == pytest.approx(model.components_[place], rel=1e-4)

    for flags, wanted in [
        ([], model.transform(new["text"])),
        (["--own-labels"], model.transform_within(*new["text", "labels"])),
    ]:
        lablda("shares", "corpus", "new.parquet", "-o", "shares.parquet", *flags)
        np.testing.assert_allclose(pl.read_parquet("shares.parquet")["share"], wanted[wanted > 0])


def test_the_manuals_commands_run(lablda):
    Path("new.csv").write_text(
        "opened,text\n13/01/2025,Slugs ate my seedlings\n02/05/2025,My dough is flat\n"
    )
    page = (Path(__file__).parents[2] / "docs" / "topics.md").read_text()
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        assert lablda(*shlex.split(line)[1:]).code == 0
    assert set(pl.read_csv("shares.csv")["opened"]) == {"2025-01", "2025-05"}
