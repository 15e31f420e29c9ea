import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.errors import InputError
from lablda_core.labels import describe_plan
from lablda_core.labels.rules import quoted, read_rules


def cleaned(plan, *tags, **options):
    return plan.apply(pl.Series([list(tags)]), **options).to_list()[0]


@pytest.mark.parametrize("merge_labels", [True, False])
def test_rules_merge_and_rename_whatever_the_case(plan_of, merge_labels):
    rules = (
        "\ufeff# mine\r\n\r\nMERGE: film, Cinema, movies  # one thing\r\nrename ml -> Machine Learning\r\n"
    )
    plan = plan_of(("Film", 5, 0), ("cinema", 9, 1), ("ML", 5, 2), rules=rules, merge_labels=merge_labels)
    assert cleaned(plan, "Film", "ML") == ["cinema", "Machine Learning"]
    assert cleaned(plan, "Movies") == ["cinema"]
    assert "movies" not in plan.table["raw"]
    assert plan.summary["unmatched_rules"] == ["line 3: movies"]


def test_renaming_to_an_existing_label_merges(plan_of):
    plan = plan_of(("js", 9, 0), ("javascript", 5, 1), rules="rename: js -> JavaScript")
    assert plan.table.filter(label="JavaScript")["raw"].to_list() == ["js", "javascript"]


def test_dropped_tags_are_gone_for_good(plan_of):
    rows = [("PyCon2010", 5, 0), ("api", 9, 1), ("APIs", 5, 1), ("c*", 5, 2), ("c#", 5, 3), ("[old] x", 5, 4)]
    plan = plan_of(*rows, rules='drop: pycon*, API, "c*", [old]*')
    tags = [tag for tag, *_ in rows]
    assert cleaned(plan, *tags, "pycon2030", "Apis", "novel", keep_unknown=True) == ["c#", "novel"]
    assert plan.summary["lost_all_labels"] == 29


def test_a_pattern_that_fits_one_spelling_spares_the_label(plan_of):
    plan = plan_of(("python", 9, 0), ("#python", 2, 0), rules="drop: #*")
    assert cleaned(plan, "#python") == []
    assert cleaned(plan, "PYTHON") == ["python"]


def test_keep_apart_can_split_two_cases_of_a_word(plan_of):
    plan = plan_of(("US", 9, 0), ("us", 5, 1), rules="keep apart: US, us")
    assert cleaned(plan, "US", "us") == ["US", "us"]
    assert cleaned(plan, "uS") == []


def test_no_chain_of_merges_breaks_a_keep_apart(plan_of):
    rows = [("color", 20, 0), ("colour", 9, 0), ("colours", 5, 0)]
    assert cleaned(plan_of(*rows), "color", "colours") == ["color"]
    plan = plan_of(*rows, rules="Keep-Apart: COLOR, Colours")
    assert len(cleaned(plan, "color", "colours")) == 2
    assert plan.suggestions.is_empty()


def test_printed_suggestions_paste_into_the_file(plan_of):
    rows = [('films, "old"', 9, 0), ("what? # this", 5, 0)]
    lines = [line for line in describe_plan(plan_of(*rows)).splitlines() if "merge:" in line]
    assert cleaned(plan_of(*rows, rules="\n".join(lines)), "what? # this") == ['films, "old"']


@given(name=st.text(min_size=1).filter(str.strip) | st.text(' ,"#*?->\\a', min_size=1).filter(str.strip))
def test_any_name_can_be_written_in_a_rule(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("rules") / "rules.txt"
    path.write_text(f"merge: {quoted(name)}, other\ndrop: {quoted(name)}  # why", encoding="utf-8")
    assert [rule.names for rule in read_rules(path)] == [(name, "other"), (name,)]


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("\njoin: a, b", "line 2: 'join: a, b' should start with merge:"),
        ("merge: a", "line 1: write it like `merge:"),
        ("merge: a -> b", "line 1: write it like `merge:"),
        ("rename: a, b", "line 1: write it like `rename:"),
        ("drop:", "line 1: write it like `drop:"),
        ("merge: a*, b", "line 1: only drop takes patterns"),
        ('drop: "a, b', "line 1: a name in double quotes must be closed"),
        (r'drop: "a\q"', "line 1: inside quotes"),
        ("keep apart: a, c\nmerge: a, b\nmerge: b, c", "line 3: line 1 keeps 'b' and 'c' apart"),
        ("rename: a -> b\nrename: a -> c", "line 2: line 1 already names this label 'b'"),
        ("drop: *", "leaves 0. Merge or drop less in"),
    ],
)
def test_a_fault_names_its_line(plan_of, rules, message):
    with pytest.raises(InputError, match=message):
        plan_of(rules=rules)


def test_an_unreadable_file_is_explained(tmp_path):
    with pytest.raises(InputError, match="Cannot read the label rules"):
        read_rules(tmp_path / "missing.txt")
    (tmp_path / "latin.txt").write_bytes("drop: café".encode("latin-1"))
    with pytest.raises(InputError, match="Save the file as UTF-8"):
        read_rules(tmp_path / "latin.txt")


def test_rules_pasted_with_no_break_spaces(plan_of):
    plan = plan_of(
        ("red wine", 5, 0), ("claret", 3, 1), rules="merge:\xa0red\xa0wine,\xa0claret\xa0#\xa0ours\n"
    )
    assert plan.apply(pl.Series([["claret"]])).to_list() == [["red wine"]]
