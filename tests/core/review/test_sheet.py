import polars as pl
import pytest

from lablda_core import read_corpus
from lablda_core.errors import InputError
from lablda_core.review import sheet
from lablda_core.review.sheet import Review
from lablda_core.settings import PredictSettings
from lablda_core.tables import write_table

PARKING = "The council will vote on parking permits, budget cuts and library hours at the town hall on {}"


@pytest.fixture(scope="module")
def tagger(run_stages):
    return run_stages().tagger


def reviewed(tagger, *batches, precision=None):
    review = Review(tagger, bool(precision))
    for texts in batches:
        frame = pl.DataFrame({"id": texts, "text": texts})
        review.add(tagger.tag(frame, PredictSettings(min_precision=precision)), frame["text"])
    return review.sheet()


def test_the_doubtful_are_listed_once_and_the_sure_are_not(tagger):
    repeats = [PARKING.format(day) for day in ("Monday", "Tuesday", "Monday")]
    rows = reviewed(tagger, [*read_corpus()["text"][:3], "", *repeats], [*repeats, "zzzz"])
    assert rows.columns == ["id", "text", "labels", "suggested", "alternatives", "score", "reason"]
    assert rows["text", "reason"].rows() == [("zzzz", "no known words"), (repeats[0], "unfamiliar")]
    assert rows["labels"].null_count() == 2 and len(rows["suggested"][1]) == 1


def test_with_a_precision_it_is_the_withheld_that_are_listed(tagger):
    rows = reviewed(tagger, read_corpus()["text"][:3], precision=0.9999)
    assert rows["reason"].to_list() == ["unsure"] * 3


def test_a_sheet_may_be_empty(tagger, tmp_path):
    write_table([reviewed(tagger, read_corpus()["text"][:3])], tmp_path / "review.xlsx")
    assert pl.read_excel(tmp_path / "review.xlsx", raise_if_empty=False).shape == (0, 7)


def test_a_long_stream_keeps_one_sample_whatever_its_batches(tagger, monkeypatch):
    monkeypatch.setattr(sheet, "_MOST_CANDIDATES", 10)
    texts = [f"qq{'z' * length}" for length in range(1, 40)]
    whole, parted = reviewed(tagger, texts), reviewed(tagger, texts[20:], texts[:20])
    assert len(whole) == 10 and set(whole["text"]) == set(parted["text"])


def test_text_stays_text_in_a_workbook(tmp_path):
    texts = ["=1+1", "{=SUM(1)}", "007", "https://example.org/", " two\nlines"]
    write_table([pl.DataFrame({"text": texts, "score": 0.5})], tmp_path / "table.xlsx")
    assert pl.read_excel(tmp_path / "table.xlsx").rows() == [(text, 0.5) for text in texts]
    with pytest.raises(InputError, match="32,767 characters"):
        write_table([pl.DataFrame({"text": ["x" * 40_000]})], tmp_path / "long.xlsx")
    assert not (tmp_path / "long.xlsx").exists()
