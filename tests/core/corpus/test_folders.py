import pickle
import shutil

import polars as pl
import pytest

from lablda_core.corpus import folders, limits, locate, read_corpus, stream_corpus
from lablda_core.corpus.reading import Reading
from lablda_core.errors import InputError, TransientError
from lablda_core.settings import SourceSettings

DEFAULTS = SourceSettings()


def fingerprints(folder):
    return {part.fingerprint() for part in locate(str(folder), DEFAULTS, folder / ".scratch")}


def test_a_folder_per_label(write, tmp_path):
    write("cats/1.txt", "purr\r\n")
    write("cats/older/2", "café".encode("cp1252"))
    write("Food, Drink/1.txt", "")
    write("loose.txt", "no label")
    assert read_corpus(tmp_path).rows() == [
        ("Food, Drink/1.txt", "", ["Food, Drink"], None),
        ("cats/1.txt", "purr\r\n", ["cats"], None),
        ("cats/older/2", "café", ["cats"], None),
        ("loose.txt", "no label", [], None),
    ]


@pytest.mark.parametrize("packing", [None, "zip", "tar", "gztar", "xztar"])
def test_train_and_test_folders_packed_or_not(packing, write, tmp_path):
    for name in "news-train/a/1", "news-train/b/1", "news-test/a/1", "news-test/.DS_Store", "README.md":
        write(f"in/news/{name}", name)
    source = (
        shutil.make_archive(tmp_path / "packed", packing, tmp_path / "in") if packing else tmp_path / "in"
    )
    assert read_corpus(source).select("text", "labels", "split").rows() == [
        ("news-test/a/1", ["a"], "test"),
        ("news-train/a/1", ["a"], "train"),
        ("news-train/b/1", ["b"], "train"),
    ]


def test_labels_that_sound_like_a_split(write, tmp_path):
    write("training/1.txt", "a")
    write("testing/1.txt", "b")
    assert read_corpus(tmp_path).select("labels", "split").rows() == [
        (["testing"], None),
        (["training"], None),
    ]


def test_data_files_of_several_formats(write, tmp_path, caplog):
    write("2024/a.csv", "text,tags\none,x\n\ntwo,y\n")
    write("2025/a.csv", "text,tags\n")
    write("2025/b.jsonl", '{"Text": "three", "Tags": "x"}\n')
    write("notes.txt", "Ask Ann about these.")
    expected = [("2024/a.csv:1", "one"), ("2024/a.csv:2", "two"), ("2025/b.jsonl:1", "three")]
    assert read_corpus(tmp_path).select("id", "text").rows() == expected
    assert "leaving out 'notes.txt'" in caplog.text
    assert read_corpus(f"{tmp_path}/**/*.csv").select("id", "text").rows() == expected[:2]


def test_file_names_give_a_split_only_with_both_sides(write, tmp_path):
    write("cooking.train", "__label__a one\n")
    assert read_corpus(tmp_path)["split"].to_list() == [None]
    write("cooking.valid", "__label__a two\n")
    assert read_corpus(tmp_path)["split"].to_list() == ["train", "test"]


@pytest.mark.parametrize("source", ["", "/data", "/**/*", "/*"])
def test_own_output_and_hidden_files_are_never_read(source, write, tmp_path):
    write("data/mine.csv", "text\nmine\n")
    write("data/cache/.lock", "")
    for name in (
        *(
            "data/cache/ingest/0.csv",
            "data/models/news/v1/a.csv",
            "data/prefect/a.json",
            "reports/news/a.csv",
        ),
        *("data/.hidden/a.csv", "data/.a.csv", "data/~$a.xlsx", "lablda.toml", "data/next.csv.part"),
    ):
        write(name, "text\nnot mine\n")
    assert read_corpus(f"{tmp_path}{source}")["text"].to_list() == ["mine"]


def test_links_in_a_circle(write, tmp_path):
    write("a/1.txt", "once")
    (tmp_path / "a" / "again").symlink_to(tmp_path)
    assert read_corpus(tmp_path)["text"].to_list() == ["once"]


def test_fingerprints_follow_content_and_names_but_not_place_or_time(write, tmp_path):
    path = write("here/a.csv", "text\none\n")
    before = fingerprints(tmp_path / "here")
    write("there/a.csv", "text\none\n")
    assert fingerprints(tmp_path / "there") == before
    path.write_text("text\ntwo\n")
    assert fingerprints(tmp_path / "here") != before
    (tmp_path / "there/a.csv").rename(tmp_path / "there/b.csv")
    assert fingerprints(tmp_path / "there") != before


def test_a_new_text_file_changes_one_part(write, tmp_path, monkeypatch):
    monkeypatch.setattr(folders, "_FILES_PER_PART", 8)
    for number in range(100):
        write(f"{'ab'[number % 2]}/{number}.txt", "words")
    before = fingerprints(tmp_path)
    write("a/41.txt", "new words")
    assert len(before) > 5
    assert len(before - fingerprints(tmp_path)) == 1


def test_parts_can_be_sent_to_a_worker(write, tmp_path):
    write("a/1.txt", "one")
    (part,) = pickle.loads(pickle.dumps(locate(str(tmp_path), DEFAULTS, tmp_path)))
    assert part.open(DEFAULTS, Reading()).head()["text"].to_list() == ["one"]


def test_a_file_that_vanishes_is_a_passing_fault(write, tmp_path):
    path = write("a.csv", "text\none\n")
    (part,) = locate(str(path), DEFAULTS, tmp_path)
    path.unlink()
    with pytest.raises(TransientError, match=r"a\.csv"):
        part.fingerprint()


@pytest.mark.parametrize(
    "source, message", [("", "holds no"), ("/*.csv", "No file matches"), ("/x", "no file")]
)
def test_nothing_to_read(source, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_corpus(f"{tmp_path}{source}")


@pytest.mark.parametrize("limit", [{"BATCH_ROWS": 10}, {"BATCH_BYTES": 1000}])
@pytest.mark.parametrize("kind, suffix", [("csv", "csv"), ("ndjson", "jsonl"), ("parquet", "parquet")])
def test_files_stream_in_batches(limit, kind, suffix, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, *limit.copy().popitem())
    path = tmp_path / f"a.{suffix}"
    getattr(pl.DataFrame({"text": ["x" * 100] * 95}), f"write_{kind}")(path)
    frames = list(stream_corpus(path, DEFAULTS))
    assert max(map(len, frames)) <= 10
    assert pl.concat(frames)["id"].to_list() == [f"{path.name}:{row}" for row in range(1, 96)]


def test_json_keys_may_come_and_go(write, monkeypatch):
    monkeypatch.setattr(limits, "BATCH_ROWS", 1)
    path = write("a.jsonl", '{"text": "a"}\n{"text": "b", "tags": ["x"]}\n{"tags": "y"}\n{}\n')
    expected = [("a", []), ("b", ["x"]), ("", ["y"]), ("", [])]
    assert read_corpus(path).select("text", "labels").rows() == expected


@pytest.mark.parametrize(
    "names, sides",
    [
        ("train-00000-of-00002 train-00001-of-00002 validation-00000-of-00001", "train train test"),
        ("extra test_2k train_data", "- test train"),
        ("twitter_training twitter_validation", "train test"),
        ("blood-test model-train", "- -"),
        ("development sales training", "- - -"),
    ],
)
def test_only_clear_names_make_a_split(names, sides, write, tmp_path):
    for name in names.split():
        write(f"{name}.csv", "text,label\na,b\n")
    assert read_corpus(tmp_path)["split"].fill_null("-").to_list() == sides.split()


def test_no_file_is_left_out_unsaid(write, tmp_path, caplog):
    left_out = ["a/README.txt", "a/.2.txt", "a/3.txt.part", ".old"]
    for name in ("a/1.txt", "b/1.txt", ".old/1.txt", ".git/HEAD", "a/.DS_Store", *left_out[:3]):
        write(name, "words")
    assert read_corpus(tmp_path)["id"].to_list() == ["a/1.txt", "b/1.txt"]
    assert caplog.messages[0].endswith(f"leaving out {str(sorted(left_out))[1:-1]}.")


def test_a_data_file_may_be_called_license(write, tmp_path):
    write("license.csv", "text,label\na,b\n")
    assert len(read_corpus(tmp_path)) == 1
