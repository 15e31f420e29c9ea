import subprocess
import sys

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.labels import LabelPlan, describe_plan

LATER = pl.Series("labels", [["MACHINE_LEARNING", "machine learning", "apis"], [], None, ["Zig", "New Tag"]])


@pytest.fixture(scope="module")
def plan(plan_of):
    rows = [("machine learning", 9, 0), ("Machine-Learning", 2, 0), ("api", 9, 1), ("APIs", 4, 1)]
    return plan_of(*rows, ("zig", 1, 2), ("ml", 5, 0), rules="drop: todo*", min_label_docs=2)


def test_unseen_spellings_of_known_labels_are_recognised(plan):
    assert plan.apply(LATER).to_list() == [["machine learning", "api"], [], [], []]


def test_unknown_labels_can_be_kept_under_one_name(plan):
    kept = plan.apply(pl.Series([["Zig", "New Tag", "todo 1"], ["new-tag"]]), keep_unknown=True)
    assert kept.to_list() == [["zig", "newtag"], ["newtag"]]


@pytest.mark.parametrize("lists", [[], [[]], [None]])
def test_no_labels_give_empty_lists(plan, lists):
    cleaned = plan.apply(pl.Series(lists, dtype=pl.List(pl.String)))
    assert (cleaned.dtype, cleaned.to_list()) == (pl.List(pl.String), [[]] * len(lists))


def test_a_stored_plan_behaves_the_same(plan):
    stored = LabelPlan.from_json(plan.to_json())
    assert describe_plan(stored) == describe_plan(plan)
    assert stored.apply(LATER, keep_unknown=True).equals(plan.apply(LATER, keep_unknown=True))


def test_the_identity_changes_nothing():
    labels = pl.Series([["b", "B"], ["a "]])
    plan = LabelPlan.identity(labels)
    assert plan.labels == ["B", "a ", "b"]
    assert plan.apply(labels).equals(labels)
    assert plan.apply(pl.Series([["a"]])).to_list() == [[]]


def test_the_description_gives_figures_merges_and_suggestions(plan):
    text = describe_plan(plan)
    assert "10 found, 8 after merging, 7 kept" in text
    assert "Merged: case or separators\n  machine learning (11) <- Machine-Learning (2)" in text
    assert "fewer than 2 documents: zig" in text
    assert "merge: machine learning, ml  # possible acronym" in text
    assert "line 1: 'todo*'" in text


def test_every_spelling_of_a_plural_gives_the_plural_as_its_reason(plan_of):
    text = describe_plan(plan_of(("api", 20, 0), ("API", 3, 0), ("apis", 4, 0), ("APIs", 2, 0)))
    assert "  api (29) <- API (3)\n" in text
    assert "  api (29) <- apis (4), APIs (2): plural, and the documents read" in text


def test_the_description_cannot_steer_a_terminal(plan_of):
    text = describe_plan(plan_of(("\x1b[2Jred", 5, 0), ("\x1b[2JRED", 2, 0)))
    assert "[2Jred" in text
    assert "\x1b" not in text


def test_loading_a_plan_imports_nothing_heavy():
    code = "import sys, lablda_core.labels; sys.exit(bool({'scipy', 'rapidfuzz'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@given(st.lists(st.lists(st.text("aAbs1 -.#é", min_size=1, max_size=6), min_size=1, max_size=3), max_size=12))
def test_any_tags_are_accounted_for_and_clean_lists_stay_clean(plan_of, lists):
    plan = plan_of(*((tags, 2, 0) for tags in lists), min_label_docs=1)
    assert set(plan.table["raw"]) >= {tag for tags in lists for tag in tags}
    assert sorted(set(plan.table["label"])) == plan.labels
    cleaned = plan.apply(pl.Series(lists, dtype=pl.List(pl.String)))
    assert all(cleaned.list.len() > 0)
    assert plan.apply(cleaned).equals(cleaned)
