"""Bad input gets one line that names the file and the cause."""

import gzip
import io
import tarfile
import zipfile

import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from lablda_core.corpus import limits, locate, read_corpus
from lablda_core.errors import InputError
from lablda_core.settings import SourceSettings


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return content.getvalue()


def tarred(files, links=()):
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w") as archive:
        for name, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = tarfile.SYMTYPE, target
            archive.addfile(link)
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return content.getvalue()


def saved(kind):
    content = io.BytesIO()
    getattr(pl.DataFrame({"text": ["one two", "three"], "labels": ["a", "b"]}), f"write_{kind}")(content)
    return content.getvalue()


TWO_FILES = {"a/1.txt": "one", "b/2.txt": "two"}
BAD_FILES = [
    ("empty.csv", b"", "is empty"),
    ("empty.parquet", b"", "is empty"),
    ("empty.txt", b" \n", "is empty"),
    ("cut.csv", b'text,labels\none,a\n"two and', "line 3 is never closed"),
    ("cut-row.csv", b"text,labels\none,a\ntwo and", "middle of the row on line 3"),
    ("wide.csv", b"text,labels\none, two,a\n", "line 2 has 3 fields"),
    ("quote.csv", b'text,labels\n"one "two" three",a\n', "line 2 has a stray quote"),
    ("cut.jsonl", b'{"text": "a"}\n{"text": "b', "line 2, column"),
    ("cut.json", b'[{"text": "a"},\n{"te', "line 2, column"),
    ("deep.json", b"[" * 100_000, "nested"),
    ("numbers.json", b"[[1, 2]]", "must be a JSON object"),
    ("cut.parquet", saved("parquet")[:-20], "cut short"),
    ("cut.xlsx", saved("excel")[:-200], "damaged"),
    ("cut.csv.gz", gzip.compress(saved("csv"))[:-12], "cut short"),
    ("cut.zip", zipped(TWO_FILES)[:-30], "cut short"),
    ("cut.tar", tarred(TWO_FILES)[:1024], "cut short"),
    ("text.parquet", saved("csv"), "not the Parquet file"),
    ("login.csv", b"<!DOCTYPE html><html>Sign in</html>", "web page"),
    ("paper.pdf", b"%PDF-1.7 ...", "not a text file"),
    ("noise.csv", bytes(range(128)) * 4, "not a text file"),
    ("turned.tsv", b"a fine film it was\t1\na poor film it was\t0\n", "--headerless"),
]


@pytest.mark.parametrize("name, content, cause", BAD_FILES, ids=[case[0] for case in BAD_FILES])
def test_bad_files(name, content, cause, write):
    with pytest.raises(InputError, match=cause) as raised:
        read_corpus(write(name, content))
    assert name in str(raised.value)
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize("name, content", [("a.csv", "text,labels\n"), ("a.json", "[]")])
def test_no_rows(name, content, write):
    with pytest.raises(InputError, match="no documents"):
        read_corpus(write(name, content))


WHOLE_FILES = {
    "a.csv": saved("csv"),
    "a.json": saved("json"),
    "a.parquet": saved("parquet"),
    "a.xlsx": saved("excel"),
    "a.zip": zipped(TWO_FILES),
    "a.tgz": gzip.compress(tarred(TWO_FILES)),
}


@pytest.mark.parametrize("name", WHOLE_FILES)
@given(place=st.floats(0, 1), byte=st.none() | st.binary(min_size=1, max_size=1))
@example(place=0.984375, byte=b"\x01")
def test_damage_is_read_or_refused_but_never_a_crash(name, place, byte, tmp_path_factory):
    whole, path = WHOLE_FILES[name], tmp_path_factory.mktemp("damaged") / name
    cut = int(place * len(whole))
    path.write_bytes(whole[:cut] + (byte + whole[cut + 1 :] if byte else b""))
    try:
        assert read_corpus(path)["text"].null_count() == 0
    except InputError as error:
        assert "\n" not in str(error)


def test_a_workbook_with_a_damaged_index_is_refused(write):
    with pytest.raises(InputError, match="damaged"):
        read_corpus(write("a.xlsx", WHOLE_FILES["a.xlsx"].replace(b"PK\x01\x02", b"PK\x01\x01")))


@pytest.mark.parametrize(
    "limit, content",
    [
        ("MAX_DOCUMENT_CHARACTERS", "text\n" + "x" * 21),
        ("MAX_LINE_CHARACTERS", "text\n" + "x" * 21),
        ("MAX_LABEL_CHARACTERS", "text,labels\na," + "x" * 21),
        ("MAX_LABELS_PER_DOCUMENT", "text,labels\na," + ";".join(map(str, range(21)))),
    ],
)
def test_limits_of_size(limit, content, write, monkeypatch):
    monkeypatch.setattr(limits, limit, 20)
    with pytest.raises(InputError, match="past the limit of 20 "):
        read_corpus(write("a.csv", content))


@pytest.mark.parametrize(
    "name, pack",
    [
        ("a.zip", lambda text: zipped({"a.txt": text})),
        ("a.xlsx", lambda text: zipped({"xl/sharedStrings.xml": text})),
        ("a.tar.gz", lambda text: gzip.compress(tarred({"a.txt": text}).rstrip(b"\0"))),
        ("a.csv.gz", lambda text: gzip.compress(text.encode())),
    ],
)
def test_the_limit_of_expansion(name, pack, write, monkeypatch):
    monkeypatch.setattr(limits, "FREELY_EXPANDED_BYTES", 1000)
    with pytest.raises(InputError, match="expands past the limit"):
        read_corpus(write(name, pack("x" * 1_000_000)))


@pytest.mark.parametrize("pack, suffix", [(zipped, "zip"), (tarred, "tar")])
@pytest.mark.parametrize(
    "name", ["../../outside.txt", "a/../../../outside.txt", "..\\..\\outside.txt", "{root}/outside.txt"]
)
def test_an_archive_cannot_write_outside_scratch(pack, suffix, name, write, tmp_path):
    path = write(f"a.{suffix}", pack({name.format(root=tmp_path): "words"}))
    with pytest.raises(InputError, match="points outside"):
        locate(str(path), SourceSettings(), tmp_path / "scratch")
    assert not list(tmp_path.rglob("*outside.txt"))


def test_links_in_an_archive_are_not_followed(write, tmp_path):
    private = write("private/key.txt", "private")
    path = write(
        "a.tar", tarred({"in/new.txt": "words"}, [("in", str(private.parent)), ("key.txt", str(private))])
    )
    assert read_corpus(path)["text"].to_list() == ["words"]
    assert list(private.parent.iterdir()) == [private]
