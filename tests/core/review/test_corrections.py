import polars as pl
import pytest

from lablda_core.errors import InputError
from lablda_core.labels.usage import NONE_OF_THESE
from lablda_core.pipeline import graph
from lablda_core.pipeline.runner import Runner
from lablda_core.settings import Settings
from lablda_core.tables import write_table

ROWS = [
    ("7", "The boiler rattles and stays cold", "heating"),
    ("8", "The pipe drips under the sink", "plumbing"),
    ("9", "=Sparks fly from the socket", "wiring"),
    ("10", "The radiator leaks onto the floor", "heating;plumbing"),
]
NEW = "A tile has come off the roof"


@pytest.fixture
def labels_after(tmp_path):
    """Each text's labels once a sheet, if any, has been taken in."""

    def run(sheet=None, rows=ROWS, columns=("id", "text", "labels"), **settings):
        source = pl.DataFrame(rows, ["id", "text", "labels"], orient="row").select(columns)
        source.write_csv(tmp_path / "tickets.csv")
        if isinstance(sheet, str):
            (tmp_path / "sheet.csv").write_text(sheet)
            sheet = tmp_path / "sheet.csv"
        job = Runner(
            "run", str(tmp_path / "tickets.csv"), Settings(workdir=tmp_path, corrections=sheet, **settings)
        )
        corpus, _ = graph.prepare(job, None)
        job.corrections.ledger.save(job.store.corrections)
        return dict(corpus.shards.columns("text", "labels").select("text", "labels").iter_rows())

    return run


@pytest.mark.parametrize(
    "sheet",
    [
        "id,labels\n8,wiring;heating\n7,\n",
        "Fixed on Monday\n\nID;Label\n8;Wiring, HEATING\n;\n",
        "id\ttags\n8\twiring\n8\theating\n",
        'text,labels\nThe pipe  drips under the sink,"[""wiring"", ""heating""]"\n',
        "id,text,labels,suggested\n8,The pipe drips under the,wiring; heating,plumbing\n",
    ],
)
def test_a_table_as_people_save_it_replaces_a_documents_labels(labels_after, sheet):
    labels = labels_after(sheet)
    assert list(labels.values()) == [["heating"], ["wiring", "heating"], ["wiring"], ["heating", "plumbing"]]


@pytest.mark.parametrize("suffix", [".xlsx", ".csv", ".tsv", ".jsonl", ".parquet"])
def test_a_sheet_comes_back_in_any_format(labels_after, tmp_path, suffix):
    answers = {
        "id": ["9", "-1", "x"],
        "text": [ROWS[2][1], "-" + NEW, "Thanks"],
        "labels": ["heating", "roof", "none"],
    }
    write_table([pl.DataFrame(answers)], tmp_path / f"review{suffix}")
    labels = labels_after(tmp_path / f"review{suffix}")
    assert list(labels.items())[2] == (ROWS[2][1], ["heating"])
    assert list(labels.items())[4:] == [("-" + NEW, ["roof"]), ("Thanks", [NONE_OF_THESE])]


def test_an_id_that_another_text_has_adds_a_document(labels_after, caplog):
    labels = labels_after(f"id,text,labels\n7,{NEW},roofs\n")
    assert (labels[ROWS[0][1]], labels[NEW]) == (["heating"], ["roofs"]) and "'roofs'" in caplog.text


def test_corrections_last_and_the_latest_wins(labels_after):
    labels_after(f"id,text,labels\n7,,wiring\n8,,wiring\nnew,{NEW},wiring\n")
    labels_after("id,labels\n8,heating\nnew,plumbing\n")
    edited = [("7", "The boiler is loud", "heating"), *ROWS[1:]]
    assert list(labels_after(rows=edited).values()) == [
        ["wiring"],
        ["heating"],
        ["wiring"],
        ["heating", "plumbing"],
        ["plumbing"],
    ]


def test_an_added_document_is_not_doubled_once_the_source_has_it(labels_after):
    labels_after(f"id,text,labels\n11,{NEW},wiring\n")
    labels = labels_after(rows=[*ROWS, ("11", NEW + ".", "")])
    assert list(labels.items())[4:] == [(NEW + ".", ["wiring"])]


def test_a_document_that_leaves_the_source_takes_its_correction_along(labels_after):
    labels_after(f"id,text,labels\n7,{ROWS[0][1]},wiring\n")
    assert ROWS[0][1] not in labels_after(rows=ROWS[1:])


def test_the_sources_own_labels_withdraw_a_correction(labels_after):
    labels_after("id,labels\n7,wiring\n")
    labels_after("id,labels\n7,heating\n")
    assert labels_after(rows=[(*ROWS[0][:2], "plumbing"), *ROWS[1:]])[ROWS[0][1]] == ["plumbing"]


def test_a_numbered_row_is_followed_when_rows_shift(labels_after):
    sheet, columns = "id,labels\ntickets.csv:1,wiring\n", ("text", "labels")
    labels_after(sheet, columns=columns)
    labels = labels_after(sheet, ROWS[::-1], columns)
    assert (labels[ROWS[0][1]], labels[ROWS[3][1]]) == (["wiring"], ["heating", "plumbing"])


def test_names_stand_for_their_labels(labels_after, tmp_path):
    (tmp_path / "info.csv").write_text("label,name\nwiring,Electrical work\n")
    assert labels_after("id,labels\n7,electrical work\n", label_info=tmp_path / "info.csv")[ROWS[0][1]] == [
        "wiring"
    ]


@pytest.mark.parametrize(
    ("sheet", "cause"),
    [("id,labels\n99,wiring\n", "'99'"), ("id,score\n7,1\n", "needs a column `labels`")],
)
def test_a_table_that_corrects_nothing_is_refused(labels_after, tmp_path, sheet, cause):
    with pytest.raises(InputError, match=cause):
        labels_after(sheet)
    assert not list(tmp_path.glob("data/models/*/*"))


def test_rows_that_match_nothing_are_named(labels_after, caplog):
    rows = [*ROWS, ("8", NEW, "wiring")]
    assert labels_after("id,labels\n7,wiring\n8,heating\n99,wiring\n", rows)[NEW] == ["wiring"]
    assert "2 rows" in caplog.text and "'8', '99'" in caplog.text


def test_a_few_words_of_another_documents_text_do_not_make_it_that_document(labels_after):
    assert labels_after("id,text,labels\n7,stays cold,wiring\n")[ROWS[0][1]] == ["heating"]


def test_an_added_document_that_comes_again_with_an_edit_is_replaced(labels_after):
    labels_after(f"id,text,labels\nq,{NEW},wiring\n")
    assert list(labels_after(f"id,text,labels\nq,{NEW}!,heating\n").items())[4:] == [(f"{NEW}!", ["heating"])]


def test_a_label_that_is_pruned_is_named_in_every_run(labels_after, caplog):
    labels_after("id,labels\n9,wirring\n")
    labels_after(min_label_docs=2, test_fraction=0)
    assert "so not learned: 'wirring'" in caplog.text


@pytest.mark.parametrize(
    ("marks", "sheet", "expected"),
    [
        (
            {"labels": ["[1, 0, 0]", "[0, 1, 0]"] * 4},
            'id,labels\n0,"[0, 0, 1]"\n1,"[0, 0, 0]"\n',
            [["2"], [NONE_OF_THESE]],
        ),
        ({"labels": ["[1, 0, 0]", "[0, 1, 0]"] * 4}, "id,labels\n0,1\n1,0; 1\n", [["1"], ["0", "1"]]),
        ({"a": [1, 0] * 4, "b": [0, 1] * 4}, "id,A,B,c\n0,0,0,1\n1,0,0,0\n", [["c"], [NONE_OF_THESE]]),
    ],
)
def test_a_table_may_mark_labels_as_the_source_does(tmp_path, marks, sheet, expected):
    source = pl.DataFrame(
        {"id": range(8), "text": [f"{NEW} {'again ' * place}" for place in range(8)], **marks}
    )
    source.write_csv(tmp_path / "source.csv")
    (tmp_path / "sheet.csv").write_text(sheet)
    job = Runner(
        "run", str(tmp_path / "source.csv"), Settings(workdir=tmp_path, corrections=tmp_path / "sheet.csv")
    )
    assert graph.prepare(job, None)[0].splits.read("labels")["labels"][:2].to_list() == expected
