import polars as pl
import pytest

from lablda_core.errors import InputError
from lablda_core.settings import Settings
from tests.flows.support import add_file, documents, last_state, rows, worked


@pytest.fixture
def tag(trained):
    from lablda_flows.tagging import tag_flow

    (trained / "inbox").mkdir()
    return lambda source="inbox", output=None, **settings: tag_flow(source, Settings(**settings), output)


def test_tagging_pays_only_for_new_files_and_follows_the_current_model(trained, tag, run):
    assert tag()["documents"] == 0

    documents(10).drop("labels").write_csv(trained / "inbox" / "new.csv")
    assert worked(tag(label_columns=["labels"])) == ["ingest", "tag"]
    assert worked(tag(label_columns=["labels"])) == []

    add_file(trained / "inbox", 11)
    assert tag()["documents"] == 300
    assert len(list(trained.glob("data/cache/tagging/tag-*"))) == 2

    run("--seed", "1")
    outcome = tag()
    assert (outcome["version"], worked(outcome)) == (2, ["tag"])


def test_delivered_tags_outlive_their_files_and_say_where_they_came_from(trained, tag, run):
    first = add_file(trained / "inbox", 10)
    before = pl.read_parquet(tag()["output"])
    first.unlink()
    assert tag()["documents"] == tag("inbox/*.csv")["documents"] == 0
    run("--seed", "1")
    add_file(trained / "inbox", 11)

    after = pl.read_parquet(tag()["output"])

    assert after.head(150).equals(before)
    origins = after.group_by("source", "version", maintain_order=True).len().rows()
    assert origins == [("10.parquet", 1, 150), ("11.parquet", 2, 150)]
    assert after["tagged_at"].is_sorted() and after["tagged_at"].null_count() == 0
    assert pl.read_parquet(tag()["output"]).equals(after)


def test_an_export_that_is_saved_over_keeps_its_earlier_rows_and_repeated_ids_are_reported(
    trained, tag, caplog
):
    for batch in (10, 11):
        documents(batch).select("text", id=pl.int_range(150)).write_csv(trained / "inbox/today.csv")
        outcome = tag(output=trained / "tags.csv")

    assert len(pl.read_csv("tags.csv")) == 300 and outcome["repeated_ids"] == 150
    assert "more than one row" in caplog.text


def test_bad_and_empty_files_are_named_and_stop_no_others(trained, tag, api):
    bad = {
        "cut.parquet": b"PAR1",
        "empty.csv": b"",
        "heading.csv": b"id,text\n",
        "cut.csv.gz": b"\x1f\x8b\x08",
    }
    for name, content in bad.items():
        (trained / "inbox" / name).write_bytes(content)
    assert tag()["documents"] == 0 and last_state(api) == "PartlyTagged"

    add_file(trained / "inbox", 10)
    outcome = tag()

    assert outcome["documents"] == 150 and last_state(api) == "PartlyTagged"
    assert all(name in " ".join(outcome["skipped"]) for name in bad)


def test_every_kind_of_file_is_tagged_or_named(trained, tag):
    add_file(trained / "inbox", 10)
    for name, content in {"a.txt": "w1 w2", "b.txt": "w3", "blank.txt": "", "scan.pdf": "%PDF"}.items():
        (trained / "inbox" / name).write_text(content)

    outcome = tag()

    assert set(pl.read_parquet(outcome["output"])["source"]) == {"10.parquet", "a.txt", "b.txt"}
    assert (
        len(outcome["skipped"]) == 2
        and "blank.txt" in outcome["skipped"][0]
        and "scan.pdf" in outcome["skipped"][1]
    )


def test_a_row_put_above_others_without_ids_does_not_deliver_them_twice(trained, tag):
    for first in (1, 0):
        documents(10)[first:].select("text").write_csv(trained / "inbox/newest-first.csv")
        output = tag()["output"]
    assert len(pl.read_parquet(output)) == 150


def test_a_table_that_the_first_release_delivered_is_carried_on(trained, tag, lablda):
    output = trained / "tags.parquet"
    assert lablda("predict", "corpus", "corpus", "-o", output).code == 0
    (trained / ".tags.parquet.lablda-written").unlink()
    add_file(trained / "inbox", 10)

    tag(output=output)

    assert rows(output) == 450


def test_a_table_of_the_users_is_not_replaced_and_no_tag_is_lost_meanwhile(trained, tag):
    output = trained / "tags.csv"
    output.write_text(mine := '"id","text","labels","ranking","reason"\n')
    first = add_file(trained / "inbox", 10)
    with pytest.raises(InputError, match="no record of writing"):
        tag(output=output)
    assert output.read_text() == mine

    output.unlink(), first.unlink()
    tag(output=output)
    assert len(pl.read_csv(output)) == 150
