import shutil

import polars as pl
import pytest

from lablda_core import generate_corpus
from lablda_core.errors import InputError
from tests.core.workspace.exports import DAMAGE, Schedule, misfiled, relabelled, scrambled

TOPICS = generate_corpus(n_labels=9, n_words=600, document_length=14, labels_per_document=1.1, eta=0.1)
EVERYTHING = TOPICS.draw(1500, 0)
GOOD = EVERYTHING.filter(~pl.col("labels").list.contains("label8"))
MORE = TOPICS.draw(700, 1).filter(~pl.col("labels").list.contains("label8"))
HONEST = {
    "growth": pl.concat([GOOD, MORE]),
    "a sliding window": pl.concat([GOOD[len(MORE) :], MORE]),
    "a label added": EVERYTHING,
    "labels renamed": relabelled(GOOD, {"label0": "billing", "label3": "delivery"}),
    "another order": GOOD.reverse(),
}


def forget_kept_documents(schedule):
    """As the first release made its versions."""
    for name in ("held_out.parquet", "labelled.parquet"):
        (schedule.store.current().files.path / name).unlink()


@pytest.fixture(scope="module")
def _first(tmp_path_factory):
    schedule = Schedule(tmp_path_factory.mktemp("first"))
    schedule.run(GOOD)
    return schedule.folder


@pytest.fixture
def schedule(_first, tmp_path):
    return Schedule(shutil.copytree(_first, tmp_path / "work"))


@pytest.fixture(params=["kept documents", "none kept"])
def either_schedule(request, schedule):
    if request.param == "none kept":
        forget_kept_documents(schedule)
    return schedule


@pytest.mark.parametrize("kind", DAMAGE)
def test_a_bad_export_is_held_back(either_schedule, kind):
    assert either_schedule.objections(DAMAGE[kind](GOOD))
    assert either_schedule.store.current().number == 1


@pytest.mark.parametrize("kind", HONEST)
def test_honest_change_goes_through(either_schedule, kind):
    assert either_schedule.objections(HONEST[kind]) == ""
    assert either_schedule.store.current().number == 2


@pytest.mark.parametrize("wrong", [scrambled(GOOD, 0.3), misfiled(GOOD)], ids=["at random", "misfiled"])
def test_corrected_labels_go_through(tmp_path, wrong):
    schedule = Schedule(tmp_path)
    schedule.run(wrong)
    assert schedule.objections(GOOD) == ""


def test_the_reasons_are_in_plain_words(schedule):
    assert "no better than chance" in schedule.objections(DAMAGE["labels shifted by a row"](GOOD))
    reasons = schedule.objections(DAMAGE["the first tenth, sorted"](GOOD))
    assert f"and had {len(GOOD):,} for version 1" in reasons and "documents kept with version 1" in reasons
    assert "lost 3 of the labels" in schedule.objections(DAMAGE["large labels filtered out"](GOOD))


def test_a_first_model_at_chance_is_warned_of(tmp_path, caplog):
    assert Schedule(tmp_path).run(scrambled(GOOD, 1, seed=1)).record["promoted"]
    assert "no better than chance" in caplog.text


def test_one_more_row_does_not_undo_a_rollback_even_after_cleaning(schedule):
    unwanted = relabelled(GOOD, {"label0": "oops"})
    schedule.run(unwanted)
    schedule.store.roll_back()

    for rows in (1, 2, 600):
        assert "version 2, which was rolled back" in schedule.objections(pl.concat([unwanted, MORE[:rows]]))
        schedule.store.trim(1)
    assert schedule.objections(pl.concat([GOOD, MORE[:1]])) == ""


def test_one_more_row_does_not_bring_back_data_that_was_rolled_back(schedule):
    unwanted = pl.concat([GOOD, MORE[1:]])
    schedule.run(unwanted)
    schedule.store.roll_back()
    assert "nearly the data and settings of version 2" in schedule.objections(pl.concat([unwanted, MORE[:1]]))


def test_an_unrelated_source_of_the_same_name_must_be_named(schedule):
    other = generate_corpus(seed=5).draw(200, 0)
    with pytest.raises(InputError, match=r"other documents.* --name"):
        schedule.run(other, source="forum/export.parquet")
    assert schedule.store.latest().number == 1
    assert schedule.run(other, source="forum/export.parquet", name="export").number == 2


def test_a_source_that_has_moved_goes_on(schedule):
    assert schedule.run(HONEST["growth"], source="moved/export.parquet") == schedule.store.current()
    assert schedule.store.current().number == 2


@pytest.mark.parametrize("trigger", ["schedule", "start"])
def test_a_model_made_by_hand_stays_until_the_data_changes(schedule, trigger, caplog):
    schedule.run(GOOD, "hand", seed=7)

    assert schedule.run(GOOD, trigger).number == 2
    assert schedule.run(HONEST["growth"], trigger).record["settings"]["seed"] != 7
    assert "the schedule's seed apply again" in caplog.text


def test_a_schedule_that_is_started_with_new_settings_applies_them(schedule):
    schedule.run(GOOD, "hand", seed=7)
    assert schedule.run(GOOD, "start", seed=8).number == 3


@pytest.mark.parametrize("is_kept", [True, False])
def test_bad_exports_of_newsgroup_posts(corpora, tmp_path, is_kept):
    posts = pl.read_parquet(corpora / "20news.parquet").sample(4000, seed=0, shuffle=True)
    posts = posts.sort("split", descending=True, maintain_order=True)
    schedule = Schedule(tmp_path)
    schedule.run(posts)
    if not is_kept:
        forget_kept_documents(schedule)

    for kind in ("labels shifted by a row", "the first tenth, sorted", "twelve rows"):
        assert schedule.objections(DAMAGE[kind](posts)), kind
    assert schedule.objections(posts.head(600))
    assert schedule.store.current().number == 1
