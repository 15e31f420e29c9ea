"""Every format gives the corpus that the Parquet form gives."""

import bz2
import csv
import gzip
import io
import json
import lzma

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from lablda_core.corpus import read_corpus
from lablda_core.errors import InputError

WRITERS = {
    "a.parquet": lambda corpus, flat, path: corpus.write_parquet(path),
    "a.csv": lambda corpus, flat, path: flat.write_csv(path),
    "a.CSV": lambda corpus, flat, path: flat.write_csv(path, separator=";", line_terminator="\r\n"),
    "a.tsv": lambda corpus, flat, path: flat.write_csv(path, separator="\t"),
    "a.txt": lambda corpus, flat, path: flat.write_csv(path, separator="|", quote_style="always"),
    "a.xlsx": lambda corpus, flat, path: flat.write_excel(path),
    "a.jsonl": lambda corpus, flat, path: corpus.write_ndjson(path),
    "a.json": lambda corpus, flat, path: corpus.write_json(path),
    "lines.json": lambda corpus, flat, path: flat.write_ndjson(path),
    "wrapped.json": lambda corpus, flat, path: path.write_text(
        json.dumps({"n": 5, "data": corpus.to_dicts()})
    ),
    "columns.json": lambda corpus, flat, path: path.write_text(json.dumps(corpus.to_dict(as_series=False))),
    "pandas.json": lambda corpus, flat, path: corpus.to_pandas().to_json(path),
    "pandas.csv": lambda corpus, flat, path: corpus.to_pandas().to_csv(path),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("suffix, compress", [("", bytes), (".gz", gzip.compress)])
def test_formats_agree(name, suffix, compress, corpus, flat, tmp_path, write):
    WRITERS[name](corpus, flat, tmp_path / name)
    assert read_corpus(write(name + suffix, compress((tmp_path / name).read_bytes()))).equals(corpus)


@pytest.mark.parametrize("suffix, compress", [(".bz2", bz2.compress), (".xz", lzma.compress)])
def test_other_compression(suffix, compress, corpus, flat, write):
    assert read_corpus(write("a.csv" + suffix, compress(flat.write_csv().encode()))).equals(corpus)


def test_frames_agree(corpus, flat):
    for frame in corpus, corpus.lazy(), corpus.to_pandas(), flat.to_pandas().set_index("id"):
        assert read_corpus(frame).equals(corpus)


def test_pandas_columns_of_mixed_types():
    frame = pd.DataFrame(
        {"id": [1, None, 3], "text": ["a", None, 7], "tags": [["x", "y"], float("nan"), "z"]}
    )
    assert read_corpus(frame).drop("split").rows() == [
        ("1", "a", ["x", "y"]),
        ("2", "", []),
        ("3", "7", ["z"]),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-32", "cp1252"])
def test_encodings_are_found(encoding, corpus, flat, write):
    assert read_corpus(write("a.csv", flat.write_csv().encode(encoding))).equals(corpus)


def test_an_accent_after_megabytes_of_ascii(write):
    content = "text,labels\n" + ("plain " * 200 + ",a\n") * 2000 + "café,b\n"
    assert read_corpus(write("a.csv", content.encode("cp1252")))["text"][-1] == "café"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gb18030"])
def test_a_long_file_in_another_script(encoding, write):
    content = "text,labels\n" + ("地质构造" * 101 + ",a\n") * 1500
    assert read_corpus(write("a.csv", content.encode(encoding)))["text"].unique().to_list() == [
        "地质构造" * 101
    ]


@pytest.mark.parametrize("rows", [5, 2000, 100_000])
def test_a_flaw_in_utf8_is_an_error_with_its_line(rows, write):
    path = write("a.csv", ("text\n" + "café\n" * rows + "thé").encode() + b"\xff\n")
    with pytest.raises(InputError, match=f"line {rows + 2} is not utf-8"):
        read_corpus(path)


def test_a_named_encoding(write):
    assert (
        read_corpus(write("a.csv", "text\nПривет\n".encode("cp1251")), encoding="cp1251")["text"][0]
        == "Привет"
    )


@pytest.mark.parametrize(
    "untidy",
    [
        lambda text: "Quarterly export\n\n" + text,
        lambda text: "Review,,,\nExported,today,,\n,,,\n" + text,
        lambda text: "sep=,\n" + text,
        lambda text: f"```csv\n{text}```",
        lambda text: text.replace("id,text,labels,split", " ID ,Text ,LABELS, Split"),
        lambda text: text.replace("train\n", "train\n\n   \n,,,\n"),
        lambda text: text.replace("train\n", "train,\n").rstrip("\n"),
        lambda text: text.replace("test\n", "test\nid,text,labels,split\n"),
    ],
)
def test_untidy_csv(untidy, corpus, flat, write):
    assert read_corpus(write("a.csv", untidy(flat.write_csv()))).equals(corpus)


@given(st.lists(st.text("ab ,;|\t\"\n\r'é中", min_size=0, max_size=12), min_size=1), st.sampled_from(",;\t|"))
def test_any_text_survives_csv(tmp_path_factory, texts, separator):
    content = io.StringIO()
    csv.writer(content, delimiter=separator).writerows([["text", "labels"], *([text, "x"] for text in texts)])
    path = tmp_path_factory.mktemp("csv") / "a.csv"
    path.write_bytes(content.getvalue().encode())
    assert read_corpus(path)["text"].to_list() == texts


def test_tsv_without_quoting(write):
    path = write("a.tsv", 'text\tlabel\n"Well" he said\ta\n"never closed\tb\n')
    assert read_corpus(path)["text"].to_list() == ['"Well" he said', '"never closed']


def test_a_lone_text_column_keeps_its_commas_and_empty_texts(write):
    path = write("a.csv", 'My export\n\ntext\none, two; three\n\n""\n"four, five"\n')
    assert read_corpus(path)["text"].to_list() == ["one, two; three", "", "four, five"]


def test_a_table_with_no_header(write):
    path = write("a.csv", "3,Oil,prices rise\n4,Chips,get faster\n")
    documents = read_corpus(path, headerless=True, label_columns="1", text_columns=["2", "3"])
    assert documents.select("text", "labels").row(0) == ("Oil\n\nprices rise", ["3"])


def test_json_numbers_stay_as_typed(write):
    path = write(
        "a.jsonl", '{"id": 1.10, "text": "a", "labels": [2.50, 12345678901234567890123]}\n{"id": 7}\n'
    )
    assert read_corpus(path).drop("split").rows() == [
        ("1.10", "a", ["2.50", "12345678901234567890123"]),
        ("7", "", []),
    ]


def test_nested_json(write):
    record = {"body": "half an emoji \ud83d", "meta": {"tags": [{"name": "bug", "color": "red"}]}}
    assert read_corpus(write("a.json", json.dumps(record))).row(0)[1:3] == ("half an emoji \ufffd", ["bug"])


def test_a_workbook_as_people_keep_it(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("Notes").write(0, 0, "Exported today")
        sheet = book.add_worksheet("Posts")
        for place, row in enumerate(
            [["Posts"], [], ["ID", "Body", "Category"], [7, "a", 2024], [], ["007", "b", 1.5]]
        ):
            sheet.write_row(place, 1, row)
    assert read_corpus(tmp_path / "a.xlsx").drop("split").rows() == [
        ("7", "a", ["2024"]),
        ("007", "b", ["1.5"]),
    ]


PEERS = {
    "labels-tab-text": "1--22\tfirst of the texts\n\tsecond text\n22\tthird, last\n",
    "mallet": "a\t1 22\tfirst of the texts\nb\t\tsecond text\nc\t22\tthird, last\n",
    "fasttext": "__label__1 __label__22 first of the texts\nsecond text\nthird, last __label__22\n",
    "jgibb": "[1 22] first of the texts\nsecond text\n[22] third, last\n",
}


@pytest.mark.parametrize(
    "layout, content", [*PEERS.items(), ("auto", PEERS["labels-tab-text"].replace("--", ","))]
)
def test_peers_formats(layout, content, write):
    expected = [("first of the texts", ["1", "22"]), ("second text", []), ("third, last", ["22"])]
    for settings in {}, {"input_format": layout}:
        path = write("a.txt", content.replace("\n", "\r\n"))
        assert read_corpus(path, **settings).select("text", "labels").rows() == expected


def test_labels_tab_text_with_short_texts_and_a_label_like_a_column_name(write):
    path = write("a.txt", 'review\tgood film\t\nnews\t"a ""big"" day"\nreview\tpoor film\n')
    assert read_corpus(path)["text"].to_list() == ["good film", 'a "big" day', "poor film"]


def test_mallet_labels_that_only_ever_stand_together_stay_whole(write):
    path = write("a.tsv", "a\tReal Estate\tflats are dear now\nb\tSport\tthe match was lost\n")
    assert read_corpus(path)["labels"].to_list() == [["Real Estate"], ["Sport"]]
    assert read_corpus(path, input_format="mallet")["labels"].to_list() == [["Real", "Estate"], ["Sport"]]


@pytest.mark.parametrize(
    "text",
    [
        "Dear editor, text me.\n\nRegards, A\n",
        "Summary\nAll went well.\n",
        "\tAn indented paragraph of prose.\n\tAnd another one like it.\n",
        "[1] The first source\n[2] The second source\n",
        "PK was here",
        "We teach the following.\nImages, text, and tags\nCome along.\n",
    ],
)
def test_a_plain_file_is_one_document(text, write):
    assert read_corpus(write("note.txt", text)).rows() == [("note.txt", text, [], None)]


def test_one_document_a_line(write):
    assert read_corpus(write("a.txt", "one\n\ntwo\n"), input_format="lines")["text"].to_list() == [
        "one",
        "two",
    ]


def test_the_bundled_sample():
    sample = read_corpus()
    assert sample["id"].is_unique().all()
    assert sample["labels"].list.len().max() > 1
    assert not sample["labels"].explode().str.contains(";").any()


def test_the_peers_own_files(corpora):
    for path in (corpora / "formats").iterdir():
        # One of them has broken characters in its UTF-8.
        documents = read_corpus(path, encoding="latin-1" if "topicmodel4j" in path.name else None)
        assert documents.height >= 200
        assert documents["labels"].list.len().min() >= 1
        assert 8 <= documents["labels"].explode().n_unique() < 700


@pytest.mark.parametrize("name", ["reuters", "zh_csldcp", "de_10kgnad_part"])
def test_real_corpora_as_csv(name, corpora, tmp_path):
    expected = read_corpus(corpora / f"{name}.parquet")
    expected.with_columns(pl.col("labels").list.join(", ")).write_csv(tmp_path / "a.csv")
    assert read_corpus(tmp_path / "a.csv").equals(expected)


def test_single_quotes_around_the_header_are_the_files_quotes(write):
    path = write("a.csv", "'text','label'\n'It''s \"hot\", no?','a'\n")
    assert read_corpus(path).row(0)[1:3] == ('It\'s "hot", no?', ["a"])


def test_a_text_whose_lines_have_commas_is_one_row(write):
    path = write("a.csv", 'text,label\n"Hello, Bob\nthanks",a\nbye,b\n')
    assert read_corpus(path)["text"].to_list() == ["Hello, Bob\nthanks", "bye"]


@pytest.mark.parametrize("row", ["a text\t<{0}a> <{0}b>", '"a text"\t"<{0}a> <{0}b>"', "a text\t{0}a\t{0}b"])
def test_text_and_then_addresses(row, write):
    path = write("a.tsv", row.format("http://x.org/") + "\n")
    assert read_corpus(path).row(0)[1:3] == ("a text", ["http://x.org/a", "http://x.org/b"])


def test_a_short_row_is_read_and_pointed_out(write, caplog):
    assert read_corpus(write("a.csv", "text,label\none,a\ntwo\nthree,b\n"))["labels"][1].is_empty()
    assert "In a.csv, line 3 has too few fields" in caplog.text


@pytest.mark.parametrize(
    "text, encoding",
    [
        ("Objednávka nepřišla, chci vrátit peníze za zboží, které je poškozené", "cp1250"),
        ("Siparişim gelmedi, lütfen paramı iade edin çünkü ürün bozuk çıktı", "cp1254"),
        ("Заказ не пришёл, прошу вернуть деньги", "cp1251"),
        ("注文した商品がまだ届いていません。", "cp932"),
        ("It costs £5 now", "cp1252"),
        ("Niccolò says that the naïve résumé of José is off", "cp1252"),
        ("plain words in a wide encoding", "utf-16-le"),
    ],
)
def test_spreadsheets_of_other_countries(text, encoding, write):
    assert read_corpus(write("a.csv", f"text;label\r\n{text};a\r\n".encode(encoding)))["text"][0] == text


@pytest.mark.parametrize("separator", [";", "\t"])
def test_a_comma_in_every_text_is_no_separator(separator, write):
    path = write("a.csv", f"heating{separator}It is off, help\nplumbing{separator}It leaks, come\n")
    documents = read_corpus(path, headerless=True, text_columns="2", label_columns="1")
    assert documents.row(0)[1:3] == ("It is off, help", ["heating"])
