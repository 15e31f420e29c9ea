import html
import json
import re

import numpy as np
import polars as pl
import pytest

from lablda_core import LabeledLDA

LABELS = ["space", "cars", "baking"]


def visible(path):
    """The words of the page, without its scripts."""
    body = path.read_text(encoding="utf-8").split("<body>")[1].split("<script")[0]
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", body)).split())


def data_of(path):
    return json.loads(re.search(r'id="report-data">(.*?)</script>', path.read_text(encoding="utf-8"))[1])


@pytest.fixture(scope="module")
def faulty(stages_of, themed_rows):
    """A corpus in two files, with one of each fault. Every document holds a word of its own."""

    def private(number):
        return f"regards zq{chr(97 + number // 26)}{chr(97 + number % 26)}private"

    train = themed_rows(LABELS, extra=private)
    test = themed_rows(LABELS, 10, "test", lambda number: private(100 + number), seed=1)
    swapped = [
        (f"swapped-{n}", f"engine tyre brake clutch {private(200 + n)}", ["space"], "test") for n in range(6)
    ]
    odd = [
        ("copy", train[0][1], ["space"], "test"),
        ("blank", "", ["space"], "train"),
        ("twice", f"violin cello {private(300)}", ["music"], "train"),
        ("twice", f"moon orbit {private(301)}", ["Space"], "train"),
        ("mislabelled", f"{'dough oven flour yeast ' * 3}{private(302)}", ["cars"], "train"),
    ]
    return stages_of(train, test + swapped + odd, min_label_docs=1)


def test_findings_name_each_fault(faulty, tmp_path):
    page = visible(faulty.report(tmp_path))
    for finding in [
        "The test set has 1 document also in training",
        "Too rare to learn well: 1 of 4 labels",
        "“space” is often taken for “cars”",
        "The input has 1 duplicate id",
        "space Space case or separators",
        "Naive Bayes",
    ]:
        assert finding in page
    assert pl.read_parquet(tmp_path / "confused_pairs.parquet").row(0)[:3] == ("space", "cars", 6)
    assert pl.read_parquet(tmp_path / "suspect_labels.parquet").row(0)[:4] == (
        "mislabelled",
        "train",
        ["cars"],
        "baking",
    )
    assert pl.read_parquet(tmp_path / "set_aside.parquet")["id"].to_list() == ["blank"]
    assert (tmp_path / "metrics.json").read_text() == faulty.candidate.evaluation.metrics.read_text()
    assert not list(tmp_path.glob("*.csv"))


def test_quotes_come_from_the_right_row_of_the_right_file(faulty, tmp_path):
    report = faulty.report(tmp_path)
    texts = dict(
        pl.read_parquet([path for path, _ in faulty.candidate.corpus.shards.files])
        .select("id", "text")
        .iter_rows()
    )
    assert f"{texts['mislabelled']} mislabelled · train" in visible(report)
    [cars] = [label for label in data_of(report)["labels"] if label["name"] == "cars"]
    assert len(cars["typical"]) == 3
    for name, quote in cars["typical"]:
        assert quote.strip("…") in texts[name]
        assert "oven" not in quote


def test_a_report_to_share_holds_no_text_and_no_word_of_one_document(faulty, tmp_path):
    changes = {"documents_added": 1, "documents_removed": 0, "labels_added": [], "labels_removed": []}
    run = faulty.record(
        changes=changes | {"top_words": [{"label": "music", "entered": ["zqloprivate"], "left": []}]}
    )
    assert "zqloprivate" in faulty.report(tmp_path / "own", run).read_text(encoding="utf-8")

    report = faulty.report(tmp_path / "shared", run, report_text=False, csv=True)
    assert "rocket" in data_of(report)["words"]
    assert pl.read_parquet(report.with_name("set_aside.parquet"))["id"].to_list() == ["row 128"]
    for file in report.parent.iterdir():
        content = (
            str(pl.read_parquet(file).rows())
            if file.suffix == ".parquet"
            else file.read_text(encoding="utf-8")
        )
        assert not re.search(r"zq..private|tyre brake clutch|swapped-|mislabelled|sample\.csv", content), (
            file.name
        )


def test_a_report_to_share_hides_the_words_of_a_label_with_one_document(stages_of, themed_rows, tmp_path):
    rows = [*themed_rows(LABELS), ("alone", "rocket oven brake", ["secret"], "train")]
    report = stages_of(rows, min_label_docs=1).report(tmp_path, report_text=False)
    listed = {topic["name"]: topic["words"] for topic in data_of(report)["topics"]}
    tabled = dict(pl.read_parquet(tmp_path / "topics.parquet").select("name", "top_words").iter_rows())
    assert listed["secret"] == tabled["secret"] == []
    assert len(listed["space"]) == len(tabled["space"]) == 4


@pytest.mark.parametrize("address", ["tcp://me:hunter2@node:8786", "tcp://node:8786?token=hunter2"])
def test_addresses_lose_their_secrets(sample, tmp_path, address):
    run = sample.record(command=f"lablda run --dask '{address}' --seed 1", settings={"dask": address})
    report = sample.report(tmp_path, run)
    assert "lablda run --dask 'tcp://node:8786' --seed 1" in visible(report)
    assert "hunter2" not in report.read_text(encoding="utf-8")


def test_a_blend_of_ready_made_tokens(stages_of, themed_rows, tmp_path):
    rows = themed_rows(LABELS) + themed_rows(LABELS, 5, "test", seed=1)
    stages = stages_of(
        [(name, text.split(), *rest) for name, text, *rest in rows], scorer="blend", tokens_column="tokens"
    )
    report = stages.report(tmp_path)
    assert "Metric Topic model Linear model N-grams Blend Naive Bayes" in visible(report)
    assert any(text.strip() in visible(report) for _, text, _, side in rows if side == "test")
    assert all(label["typical"] for label in data_of(report)["labels"])


def test_ready_made_tokens_are_quoted(stages_of, themed_rows, tmp_path):
    tokenised = [(name, text.split(), *rest) for name, text, *rest in themed_rows(LABELS)]
    report = stages_of(tokenised).report(tmp_path)
    quotes = {label["name"]: label["typical"][0][1] for label in data_of(report)["labels"]}
    assert "orbit" in quotes["space"]
    assert "tyre" in quotes["cars"]


def test_a_model_whose_only_word_weighs_nothing_gets_a_report(stages_of, tmp_path):
    rows = [(str(number), "removed", ["ab"[number % 2]], "train") for number in range(20)]
    page = stages_of(rows, term_weight="idf").report(tmp_path)
    assert [topic["share"] for topic in data_of(page)["topics"]] == [0.5, 0.5]


def test_a_version_is_shown_beside_the_one_before(sample, tmp_path):
    now = sample.record()["metrics"]
    before = sample.record(metrics={name: value - 0.25 for name, value in now.items()})
    run = sample.record(
        version=2,
        started_from=1,
        promoted=False,
        held_back=["It lost its labels."],
        comparison={"documents": 50, "candidate": 0.5, "current": 0.9, "clearly_worse": True},
        changes={
            "documents_added": 12, "documents_removed": 3, "labels_added": ["kites"], "labels_removed": [],
            "top_words": [{"label": "music", "entered": ["string"], "left": ["tail"]}],
        },
    )  # fmt: skip
    report = sample.report(tmp_path, run, [before])
    page = visible(report)
    assert f"Version 1: {now['lrap'] - 0.25:.3f} +0.250" in page
    for words in (
        "did not replace the current one It lost its labels.",
        "Documents added 12",
        "New labels kites",
        "music string tail",
        "from version 1",
    ):
        assert words in page
    assert data_of(report)["figures"]["history"]["versions"] == [1, 2]


@pytest.mark.parametrize(
    ("sweeps", "verdict"), [(3, "Training has not converged"), (300, "Training converged")]
)
def test_convergence_and_junk_words(stages_of, themed_rows, tmp_path, sweeps, verdict):
    rows = themed_rows([*LABELS, "music"], extra=lambda _: "regards " * 6)
    mixed = [
        (f"{a[0]}+", f"{a[1]} {b[1]}", a[2] + b[2], "train")
        for a, b in zip(rows, rows[30:] + rows[:30], strict=True)
    ]
    page = visible(stages_of(mixed, n_sweeps=sweeps, term_weight="one").report(tmp_path))
    assert verdict in page
    assert "Look at “regards”" in page


def test_two_thousand_labels_fit_in_ten_megabytes(stages_of, tmp_path):
    random = np.random.default_rng(0)
    words = np.array(["".join(letters) for letters in random.choice(list("abcdefghijklmnop"), (60_000, 9))])
    rows = [
        (
            f"document-{number}",
            " ".join(random.choice(words, 60)),
            [f"a-long-label-{number % 2000}"],
            "train" if number < 4000 else "test",
        )
        for number in range(4100)
    ]
    report = stages_of(rows, min_label_docs=1, merge_labels=False, validation_fraction=0).report(tmp_path)
    assert len(data_of(report)["labels"]) == 2000
    assert report.stat().st_size < 10_000_000


def test_the_estimator_shows_an_escaped_summary_in_a_notebook(themed_rows):
    _, texts, labels, _ = zip(*themed_rows(["<script>x</script>", "cars"]), strict=True)
    fragment = LabeledLDA().fit(list(texts), list(labels))._repr_html_()
    assert "2 labels, 2 topics" in fragment
    assert "&lt;script&gt;x" in fragment
    assert "<script" not in fragment
    assert "clutch" in fragment
