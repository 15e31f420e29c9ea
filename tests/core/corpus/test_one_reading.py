"""A source is read in one way, which is decided once and followed for new documents."""

import polars as pl
import pytest

from lablda_core.corpus import locate, read_corpus, stream_new
from lablda_core.corpus.reading import Reading
from lablda_core.corpus.survey import survey
from lablda_core.errors import InputError
from lablda_core.settings import SourceSettings
from tests.core.corpus.test_inputs import INPUTS, SINGLE_QUOTED

TICKETS = "ticket_no,title,body,tags\nT1,Cold,No heat,heating;wiring\n"
KNOWN = {"heating", "wiring", "Food, Drink"}


def reading_of(source, remembered=None, **flags):
    settings = SourceSettings.parse(**flags)
    return survey(locate(str(source), settings, source), settings, remembered)


def new(source, trained, is_label=None, **flags):
    return pl.concat(stream_new(source, SourceSettings.parse(**flags), trained, is_label))


@pytest.fixture
def trained(write):
    return reading_of(write("t.csv", TICKETS), text_columns=["body", "title"], id_column="ticket_no")


@pytest.mark.parametrize("source", sorted(INPUTS.iterdir()), ids=lambda path: path.name)
def test_a_stored_record_decides_the_same_again(source):
    try:
        first = reading_of(source)
    except InputError:
        first = reading_of(INPUTS / "single-quoted.csv", **SINGLE_QUOTED)
        source = INPUTS / "single-quoted.csv"
    assert reading_of(source, Reading.stored({"reading": first.model_dump(mode="json")})) == first


@pytest.mark.parametrize(
    "name, content, row",
    [
        ("a.csv", "Title;Ticket No;Body;text\nb;7;a;z\n", ("7", "a\n\nb")),
        ("a.jsonl", '{"ticket_no": 7, "title": "b", "body": "a"}', ("7", "a\n\nb")),
        ("a.csv", 'title,body,tags,category,split\nb,a,"[\'cut, x",y,fold 3\n', ("a.csv:1", "a\n\nb")),
        ("a.csv", "id,text\n7,a\n", ("7", "a")),
        (
            "a.json",
            '{"ticket_no": 7, "title": "b", "body": "a", "comments": [{"body": "c"}]}',
            ("7", "a\n\nb"),
        ),
        ("a.txt", "a note", ("a.txt", "a note")),
    ],
)
def test_new_documents_are_read_as_the_model_was(trained, name, content, row, write):
    assert new(write(name, content), trained).rows() == [(*row, [], None)]


def test_some_of_the_trained_columns_are_not_enough(trained, write):
    path = write("a.csv", "ticket_no,body\n7,a\n")
    with pytest.raises(InputError, match=r"a\.csv: it lacks 'title'.*--text-columns body"):
        new(path, trained)
    assert new(path, trained, text_columns="body").row(0)[:2] == ("7", "a")


def test_other_columns_stand_in_for_the_models_but_not_unsaid(trained, write, caplog):
    assert new(write("a.csv", "message\nhello\n"), trained)["text"][0] == "hello"
    assert "a.csv lacks the model's 'body', 'title', so its text is 'message'" in caplog.text
    assert "a.csv lacks the model's 'ticket_no', so its rows are numbered" in caplog.text
    caplog.clear()
    new(write("b.csv", "Ticket No,Title,Body\n1,a,b\n"), trained)
    assert not caplog.text


@pytest.mark.parametrize(
    "cell, labels",
    [
        ("heating, wiring", ["heating", "wiring"]),
        ("heating wiring", ["heating", "wiring"]),
        ("heating oil", ["heating oil"]),
        ("Food, Drink", ["Food, Drink"]),
        ("Food, Drink|heating|new", ["Food, Drink", "heating", "new"]),
    ],
)
def test_labels_are_parted_by_those_that_the_model_knows(trained, cell, labels):
    frame = pl.DataFrame({"text": ["a"], "category": [cell]})
    assert new(frame, trained, KNOWN.__contains__)["labels"].to_list() == [labels]


def test_a_layout_that_took_flags_is_used_again_where_it_fits(write):
    trained = reading_of(INPUTS / "single-quoted.csv", **SINGLE_QUOTED)
    assert new(write("a.txt", ";'one; two'\n;three\n"), trained)["text"].to_list() == ["one; two", "three"]
    assert new(write("b.csv", 'id,text\n1,"one, two"\n'), trained)["text"].to_list() == ["one, two"]


def test_a_model_of_fasttext_lines_tags_line_by_line(write):
    trained = reading_of(write("a.txt", "__label__a one\n__label__b two\n"))
    assert new(write("b.txt", "three\nfour\n"), trained)["text"].to_list() == ["three", "four"]


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8", "utf-16"])
def test_the_encoding_is_remembered_but_never_garbles_unicode(encoding, write):
    trained = reading_of(INPUTS / "polish-cp1250.csv")
    assert new(write("a.csv", "text\nmało\n".encode(encoding)), trained)["text"][0] == "mało"


def test_short_files_share_the_encoding_of_their_source(write, tmp_path):
    write("a.csv", (INPUTS / "polish-cp1250.csv").read_bytes())
    write("b.csv", "text;label\nx;błąd\n".encode("cp1250"))
    write("c.csv", "text;label\ny;błąd\n")
    assert read_corpus(tmp_path)["labels"].to_list()[1:] == [["błąd"]] * 3


def test_removed_parts_are_remembered(write):
    trained = reading_of(write("t.csv", TICKETS), remove="quotes")
    path = write("a.csv", 'text\n"> old\nnew"\n')
    assert new(path, trained)["text"][0] == "new"
    assert new(path, trained, remove="none")["text"][0] == "> old\nnew"


def test_a_later_run_keeps_its_columns_or_says_which_is_gone(trained, write):
    assert reading_of(write("a.csv", "text,label," + TICKETS.replace("T1", "a,b,T1")), trained) == trained
    renamed = write("b.csv", TICKETS.replace("tags", "category"))
    with pytest.raises(InputError, match=r"lacks 'tags', which the model was trained on.*--label-columns"):
        reading_of(renamed, trained)
    assert reading_of(renamed, trained, label_columns="category").text_columns == ("body", "title")


def test_a_later_run_finds_a_new_column_of_0_and_1_unless_they_were_named(write):
    before, after = write("a.csv", "text,x,y\na,0,1\n"), write("b.csv", "text,x,y,z\na,0,1,1\n")
    assert reading_of(after, reading_of(before)).label_columns == ("x", "y", "z")
    assert reading_of(after, reading_of(before, label_columns=["x", "y"])).label_columns == ("x", "y")


def test_all_files_decide_the_delimiter(write, tmp_path):
    write("a.csv", 'text,category\none,"a, b"\n')
    write("b.csv", "text,category\ntwo,a\nthree,b\n")
    assert read_corpus(tmp_path)["labels"].to_list() == [["a", "b"], ["a"], ["b"]]


@pytest.mark.parametrize(
    "content, message",
    [
        ("text,Tagz\nthree,a\n", "it lacks 'tags'"),
        ("body,tags\nthree,a\n", "it lacks 'text'"),
        ('text,tags\nthree,"a,b"\n', "its labels are parted by comma, and the source's by ';'"),
    ],
)
def test_a_file_that_does_not_fit_is_named(content, message, write, tmp_path):
    write("1.csv", "text,tags\none,a;b\n")
    write("2.csv", content)
    write("3.csv", "text,tags\ntwo,a;c\n")
    with pytest.raises(InputError, match=rf"2\.csv: {message}"):
        read_corpus(tmp_path)


def test_a_file_of_text_alone_is_unlabelled_and_said_to_be(write, tmp_path, caplog):
    write("a.csv", "text\none\n")
    write("b.csv", "text,tags\ntwo,x\n")
    assert read_corpus(tmp_path)["labels"].to_list() == [[], ["x"]]
    assert "a.csv has no 'tags'" in caplog.text


def test_a_title_that_only_some_files_have_is_not_dropped(write, tmp_path):
    write("1.csv", "title,body,tags\na,b,c\n")
    write("2.csv", "body,tags\nb,c\n")
    with pytest.raises(InputError, match=r"2\.csv: it lacks 'title'"):
        read_corpus(tmp_path)


def test_the_files_of_a_competition(write, tmp_path):
    write("train.csv", "id,keyword,text,target\n1,fire,one,1\n")
    write("test.csv", "id,keyword,text\n2,flood,two\n")
    write("sample_submission.csv", "id,target\n2,0\n")
    assert read_corpus(tmp_path).rows() == [("2", "two", [], "test"), ("1", "one", ["1"], "train")]


def test_a_file_that_clearly_shows_another_encoding_is_read_by_that(write):
    french = reading_of(write("a.csv", "text;label\nLe café était très mauvais;a\n".encode("cp1252")))
    polish = "Proszę o zwrot płatności, ponieważ zamówienie zostało źle wysłane"
    path = write("b.csv", ("text;label\n" + f"{polish};a\n" * 20).encode("cp1250"))
    assert new(path, french)["text"][0] == polish


def test_a_table_may_gain_a_header(write):
    trained = reading_of(
        write("a.csv", "a,one\nb,two\n"), headerless=True, text_columns="2", label_columns="1"
    )
    path = write("b.csv", "team,story\na,one\n")
    assert new(path, trained, text_columns="story")["text"].to_list() == ["one"]
    assert not trained.under(SourceSettings(headerless=False)).layout.headerless


def test_a_named_format_holds_for_files_like_those_that_needed_it(write):
    trained = reading_of(write("a.txt", "1 a one two\n2 b three\n"), input_format="mallet")
    assert reading_of(write("b.txt", "1 b four\n"), trained) == trained
    later = reading_of(write("b.jsonl", '{"title": "a", "text": "b", "tags": ["c"]}'), trained)
    assert (later.layout.format, later.text_columns) == ("json", ("title", "text"))


def test_a_model_of_folders_reads_the_title_of_a_table(write):
    trained = reading_of(INPUTS / "label-folders")
    assert new(write("a.csv", "title,text\na,b\n"), trained)["text"][0] == "a\n\nb"


def test_removed_parts_erase_no_document_unsaid(write, caplog):
    new(write("a.csv", "text\none line\n"), reading_of(write("t.csv", TICKETS), remove="headers"))
    assert "no text once their headers are cut. Try --remove none" in caplog.text


def test_ids_are_remembered_through_an_export_that_lacks_them(trained, write):
    assert reading_of(write("a.csv", "title,body,tags\na,b,c\n"), trained).id_column == "ticket_no"
