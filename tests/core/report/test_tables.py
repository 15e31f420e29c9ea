import csv

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.errors import InputError
from lablda_core.tables import write_table

PREDICTIONS = pl.DataFrame(
    {
        "id": ["007", "=1+1", "中文"],
        "labels": [["a, b", "c"], [], ["@home"]],
        "ranking": [[{"label": "c", "score": 0.912345}, {"label": "d", "score": 0.25}], [], []],
        "change": [-1.5, 0.0, None],
    }
)


def read_cells(path, delimiter=","):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter))


@pytest.mark.parametrize("rows_per_frame", [1, 3])
@pytest.mark.parametrize(("suffix", "read"), [(".parquet", pl.read_parquet), (".jsonl", pl.read_ndjson)])
def test_typed_formats_keep_every_value(tmp_path, suffix, read, rows_per_frame):
    path = tmp_path / f"out{suffix}"
    write_table(PREDICTIONS.iter_slices(rows_per_frame), path)
    assert read(path).equals(PREDICTIONS)


@pytest.mark.parametrize(("suffix", "delimiter"), [(".csv", ","), (".TSV", "\t")])
def test_spreadsheet_formats_are_flat_and_run_nothing(tmp_path, suffix, delimiter):
    path = tmp_path / f"out{suffix}"
    write_table(PREDICTIONS.iter_slices(2), path)
    assert read_cells(path, delimiter) == [
        ["id", "labels", "ranking", "change"],
        ["007", "a, b; c", "c (0.9123); d (0.25)", "-1.5"],
        ["'=1+1", "", "", "0.0"],
        ["中文", "'@home", "", ""],
    ]


@given(st.text(alphabet='=+-@\t\r\n ,;"a$1', min_size=1))
def test_any_text_stays_one_cell_of_text(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("table") / "out.csv"
    write_table([pl.DataFrame({"text": [text]})], path)
    [_, [cell]] = read_cells(path)
    assert cell.removeprefix("'") == text
    assert not cell.lstrip().startswith(tuple("=+-@"))


def test_unknown_format_is_refused_before_any_frame_is_made(tmp_path):
    frames = iter([PREDICTIONS])
    with pytest.raises(InputError, match=r"out\.xls.*\.parquet"):
        write_table(frames, tmp_path / "out.xls")
    assert next(frames) is PREDICTIONS


def test_a_failure_leaves_the_earlier_file(tmp_path):
    def failing():
        yield PREDICTIONS
        raise InputError("bad row")

    path = tmp_path / "out.csv"
    path.write_text("earlier")
    with pytest.raises(InputError):
        write_table(failing(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
