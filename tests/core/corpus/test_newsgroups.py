from types import SimpleNamespace
from urllib.error import URLError

import polars as pl
import pytest

from lablda_core.corpus import read_corpus
from lablda_core.errors import InputError

POST = "Subject: orbit\n\nAnn writes:\n> Is it high?\nVery high.\n--\nBob"


def fetched(subset, **options):
    return SimpleNamespace(data=[POST], target=[1], target_names=["a", "space"], filenames=[f"/x/{subset}/7"])


@pytest.mark.parametrize(
    "remove, text",
    [
        (None, "Subject: orbit\n\nVery high."),
        ("none", POST),
        (["headers", "footers", "quotes"], "Very high."),
    ],
)
def test_20newsgroups(remove, text, monkeypatch):
    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", fetched)
    assert read_corpus("20newsgroups", remove=remove).rows() == [
        ("train/space/7", text, ["space"], "train"),
        ("test/space/7", text, ["space"], "test"),
    ]


def test_offline_it_says_what_to_do(monkeypatch):
    def offline(**options):
        raise URLError("no route")

    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", offline)
    with pytest.raises(InputError, match=r"20news-bydate\.tar\.gz --remove footers,quotes"):
        read_corpus("20newsgroups")


def test_other_sources_lose_nothing_unless_asked(write):
    for source in write("posts/7", POST).parent, pl.DataFrame({"text": [POST]}):
        assert read_corpus(source)["text"][0] == POST
        assert read_corpus(source, remove="quotes")["text"][0] == "Subject: orbit\n\nVery high.\n--\nBob"


def test_the_archive_matches_the_parquet_form(corpora):
    packed = read_corpus(corpora / "20news-bydate.tar.gz", remove=["footers", "quotes"])
    packed = packed.with_columns(pl.col("id").str.strip_prefix("20news-bydate-"))
    # scikit-learn reads the bytes 0x80 to 0x9F as control codes, and Windows-1252 as letters and marks.
    ascii_text = pl.col("text").str.replace_all(r"[^\x00-\x7f]", "?")
    expected = read_corpus(corpora / "20news.parquet")
    assert packed.with_columns(ascii_text).sort("id").equals(expected.with_columns(ascii_text).sort("id"))
