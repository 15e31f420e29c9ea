import json

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.corpus import limits, locate, read_corpus
from lablda_core.corpus.survey import survey
from lablda_core.errors import InputError
from lablda_core.settings import SourceSettings


def labels_of(cells, column="labels", **settings):
    return read_corpus(pl.DataFrame({"text": "words", column: cells}), **settings)["labels"].to_list()


@pytest.mark.parametrize(
    "text, labels",
    [("Body", "TAGS"), (" content ", "Category"), ("comment_text", "Product Category"), ("正文", "标签")],
)
def test_usual_names(text, labels):
    frame = pl.DataFrame({"user_id": ["u"], text: ["words"], labels: ["a"]})
    assert read_corpus(frame).rows() == [("1", "words", ["a"], None)]


def test_named_columns_are_joined():
    frame = pl.DataFrame({"Key": ["k"], "A": ["one"], "B": [None], "C": ["two"], "x": ["p"], "y": ["q;p"]})
    documents = read_corpus(frame, id_column="key", text_columns=["c", "b", "a"], label_columns=["x", "y"])
    assert documents.rows() == [("k", "two\n\none", ["p", "q"], None)]


@pytest.mark.parametrize(
    "content, settings",
    [
        ("foo,bar\n1,content\n", {}),
        ("body,content,foo\n1,2,3\n", {}),
        ("text,foo\n1,2\n", {"id_column": "no"}),
    ],
)
def test_no_clear_match_lists_the_columns(content, settings, write):
    with pytest.raises(InputError, match=r"a\.csv.*foo"):
        read_corpus(write("a.csv", content), **settings)


@pytest.mark.parametrize("header", ["text,dept,foo", "text,tags,category"])
def test_labels_are_needed_only_for_training(header, write, tmp_path):
    path = write("a.csv", f"{header}\nwords,a,b\n")
    assert read_corpus(path)["labels"].to_list() == [[]]
    with pytest.raises(InputError, match=rf"--label-columns {header.split(',')[1]} \('a'\) or"):
        survey(locate(str(path), SourceSettings(), tmp_path), SourceSettings())


@pytest.mark.parametrize(
    "cell",
    [
        '["a b", "c,d"]',
        "['a b', 'c,d']",
        "['a b' 'c,d']",
        "('a b', 'c,d',)",
        '{a b,"c,d"}',
        "<a b><c,d>",
        "a b|c,d",
        " a b ; c,d;; a b",
        "a b\nc,d",
    ],
)
def test_ways_to_write_a_list(cell):
    assert labels_of([cell, None, "[]", "e"]) == [["a b", "c,d"], [], [], ["e"]]


@given(st.lists(st.text("ab,;|'\"\\[]<> é", min_size=1).map(str.strip).filter(bool), unique=True))
def test_written_lists_give_back_their_items(labels):
    assert labels_of([json.dumps(labels), repr(labels)]) == [labels, labels]


def test_numbers_in_a_written_list_stay_as_typed():
    assert labels_of(["[007, 1.10]", "[3 4]"]) == [["007", "1.10"], ["3", "4"]]


@pytest.mark.parametrize(
    "column, cells",
    [
        ("category", ["Food, Drink", "Sport", "Food"]),
        ("labels", ["Food, Drink", "Sport", "Travel"]),
        ("labels", ["Food, Drink", "Food, Drink", "Sport"]),
        ("labels", ["Paris, France", "Lyon, France", "Rome, Italy"] * 3),
        ("labels", ["Science/Physics", "Science", "Physics"]),
        ("tags", ["machine learning", "deep learning", "learning", "real estate"]),
        ("label", ["under 1,000", "over 1,000"]),
        ("labels", ["R&amp;D", "Sales"]),
        ("labels", ["[old] news", "(none)", "<5 years", "C--"]),
    ],
)
def test_labels_are_not_cut_by_a_guess(column, cells):
    assert labels_of(cells, column) == [[cell] for cell in cells]


@pytest.mark.parametrize(
    "column, cells, mark",
    [
        ("tags", ["python,django", "java"], ","),
        ("category", ["python,django", "python"], ","),
        ("tags", ["python, django", "python", "django"], ", "),
        ("tags", ["python, django", "web, python", "python, numpy"], ", "),
        ("labels", ["nat-gas--crude", "crude"], "--"),
        ("标签", ["体育，财经", "体育", "财经"], "，"),
        ("tags", ["a", "b", "c", "a b", "b c", "a c", "a b c", "c a"], " "),
    ],
)
def test_labels_are_cut_where_the_column_shows_it(column, cells, mark):
    assert labels_of(cells, column) == [cell.split(mark) for cell in cells]


def test_doubt_names_the_flag_that_settles_it():
    cells = ["red, green", "cats, dogs"]
    with pytest.raises(InputError, match=r"'red, green'.*--label-delimiter comma.*--label-delimiter none"):
        labels_of(cells)
    assert labels_of(cells, label_delimiter="comma") == [["red", "green"], ["cats", "dogs"]]
    assert labels_of(cells, label_delimiter="none") == [[cell] for cell in cells]


def test_the_whole_file_decides_the_delimiter(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_ROWS", 1)
    assert labels_of(["a, b", "a", "b"], "category") == [["a", "b"], ["a"], ["b"]]


def test_one_column_per_label(write):
    path = write("a.csv", ",text,toxic,Very rude,votes,notes\n0,a,1,TRUE,5,\n1,b,0,,1,\n")
    assert read_corpus(path)["labels"].to_list() == [["toxic", "Very rude"], []]
    assert read_corpus(path, label_columns="toxic")["labels"].to_list() == [["1"], ["0"]]


@pytest.mark.parametrize("cell", ["n/a", "#REF!", "2"])
@pytest.mark.parametrize("named", [(), ("food", "sport")])
def test_an_odd_cell_among_0s_and_1s_is_reported_and_loses_no_label(cell, named, write):
    path = write("a.csv", f"text,food,sport,news\na,{cell},0,1\n" + "b,1,0,0\nc,0,1,1\n" * 3)
    with pytest.raises(InputError, match=f"column 'food' holds '{cell.lower()}'"):
        read_corpus(path, label_columns=named)


def test_a_column_of_classes_outranks_flags():
    frame = pl.DataFrame({"text": "a", "label": [0, 1], "read": [True, False], "starred": [0, 1]})
    assert read_corpus(frame)["labels"].to_list() == [["0"], ["1"]]


def test_a_few_flags_beside_an_unknown_column_are_not_taken_for_labels():
    frame = pl.DataFrame({"text": "a", "team": ["x", "y"], "read": [True, False], "starred": [0, 1]})
    assert read_corpus(frame)["labels"].to_list() == [[], []]


def test_vectors_of_0_and_1_are_named_by_place():
    assert labels_of([[0, 1, 1], None, [1, 0, 0]]) == [["1", "2"], [], ["0"]]
    assert labels_of([[0, 1], [1]]) == [["0", "1"], ["1"]]


def test_column_names_are_not_patterns(write):
    assert read_corpus(write("a.csv", "text,*,^a$\na,1,0\nb,0,1\n"))["labels"].to_list() == [["*"], ["^a$"]]


def test_typed_columns():
    frame = pl.DataFrame({"id": [1.0, None], "text": [b"a", None], "labels": [[3, None], None]})
    assert read_corpus(frame).rows() == [("1", "a", ["3"], None), ("2", "", [], None)]
    assert labels_of(pl.Series(["a", None], dtype=pl.Categorical)) == [["a"], []]
    assert labels_of([[{"name": "bug"}], []]) == [["bug"], []]


@pytest.mark.parametrize(
    "columns, settings",
    [
        ({"tokens": [["New York", "is", "big"]]}, {}),
        ({"text": [["New York", "is", "big"]]}, {}),
        ({"text": ["raw"], "lemmas": ["['New York', 'is', 'big']"]}, {"tokens_column": "lemmas"}),
    ],
)
def test_ready_made_tokens(columns, settings):
    documents = read_corpus(pl.DataFrame(columns), **settings)
    assert documents.select("text", "tokens").row(0) == ("New York is big", ["New York", "is", "big"])
    assert read_corpus(documents).equals(documents)


def test_spellings_of_the_split():
    frame = pl.DataFrame({"text": "a", "Split": ["Training", " train", "TEST", "dev", "hold-out", "", None]})
    assert read_corpus(frame)["split"].to_list() == ["train", "train", "test", "test", "test", None, None]
    assert read_corpus(frame, ignore_split=True)["split"].is_null().all()
    with pytest.raises(InputError, match=r"'fold 3'.*--ignore-split"):
        read_corpus(pl.DataFrame({"text": ["a"], "split": ["fold 3"]}))


LONG = [f"the boiler in flat {number} has been cold for days" for number in range(12)]
SHORT = [f"Flat {number}" for number in range(12)]
FEW = ["heating", "wiring"] * 6


@pytest.mark.parametrize(
    "columns, text",
    [
        ({"body": LONG, "Ticket Subject": SHORT}, f"Flat 0\n\n{LONG[0]}"),
        ({"text": LONG, "subject": FEW}, LONG[0]),
        ({"sentence": LONG, "label_text": FEW}, LONG[0]),
        ({"description": FEW, "comment_text": LONG}, LONG[0]),
        ({"title": SHORT, "summary": LONG}, f"Flat 0\n\n{LONG[0]}"),
        ({"short_description": SHORT, "description": LONG}, f"Flat 0\n\n{LONG[0]}"),
    ],
)
def test_the_text_is_chosen_by_what_columns_hold(columns, text):
    assert read_corpus(pl.DataFrame(columns))["text"][0] == text


@pytest.mark.parametrize("columns", [{"title": LONG}, {"content": "text/plain"}, {"text": None}])
def test_a_column_with_far_more_text_than_the_usual_one_is_a_question(columns):
    with pytest.raises(InputError, match=r"--text-columns 'What happened' \('the boiler in flat 0"):
        read_corpus(pl.DataFrame({"What happened": LONG} | columns))


def test_few_labelled_rows_are_no_doubt_without_a_rival():
    frame = pl.DataFrame({"text": LONG, "status": "open", "tags": ["a"] + [None] * 11})
    assert read_corpus(frame)["labels"][0].to_list() == ["a"]


@pytest.mark.parametrize(
    "cell",
    [
        'c("a", "b")', "array(['a', 'b'], dtype=object)", "[np.str_('a'), np.str_('b')]",
        "[{'name': 'a', 'default': True}, {'name': 'b'}]", '{"a": 1E0, "b": 0.9, "c": 0}', '[["a"], ["b"]]',
        '{"choices": ["a", "b"]}', "frozenset({'a', 'b'})", '{"a": 3, "b": 1, "id": 0}',
        '[{"label": "a", "value": 1}, {"label": "b", "value": 1}, {"label": "c", "value": 0}]',
        '{"edges": [{"node": {"name": "a"}}, {"node": {"name": "b"}}]}',
    ],
)  # fmt: skip
def test_lists_as_programs_print_them(cell):
    assert labels_of([cell, "set()", "character(0)", "{}"]) == [["a", "b"], [], [], []]


@pytest.mark.parametrize("cell", ["['a', 'b", '{"choices": ["a"', 'c("a", '])
def test_a_list_that_is_cut_short_is_not_cut_into_fragments(cell):
    with pytest.raises(InputError, match="starts as a list does"):
        labels_of([cell, "a"])


def test_names_that_only_look_like_code_stay_whole():
    cells = ["c#", "f#", "c", "list(price)", "Line", "Line #1", "c(++)", "c# linq"]
    assert labels_of(cells, "category") == [[cell] for cell in cells]


def test_placeholders_can_be_chosen():
    assert labels_of(["+", "-", "n/a"]) == [["+"], ["-"], []]
    assert labels_of(["N/A", "none"], empty_labels="None") == [["N/A"], []]


@pytest.mark.parametrize("placeholder", ["N/A", "None"])
def test_placeholders_count_as_empty_beside_a_rival(placeholder):
    with pytest.raises(InputError, match="--label-columns Product"):
        read_corpus(pl.DataFrame({"text": LONG, "Product": FEW, "Tags": ["Student"] + [placeholder] * 11}))


def test_a_column_per_label_may_have_label_in_its_name(write):
    path = write("a.csv", "text,shipping_label,refund\na,1,0\nb,0,1\n")
    assert read_corpus(path)["labels"].to_list() == [["shipping_label"], ["refund"]]
