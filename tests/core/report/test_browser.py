from itertools import combinations

import polars as pl
import pytest

from lablda_core.evaluation.metrics import METRICS

MARKUP = [
    "</script><script>window.ran=1</script>",
    '<img src=x onerror="window.ran=1">',
    "=1+1",
    "<b>007</b> &amp; %{x}",
]


@pytest.fixture(scope="module")
def sample_report(sample, tmp_path_factory):
    history = [
        sample.record(version=1),
        sample.record(version=2, metrics=dict.fromkeys(METRICS), promoted=False),
    ]
    return sample.report(tmp_path_factory.mktemp("report"), sample.record(version=3), history)


def test_search_slider_and_sorting(open_report, sample_report):
    page = open_report(sample_report)
    assert page.locator(".chart .plot-container").count() == page.locator(".chart").count() >= 7
    per_label = pl.read_parquet(sample_report.with_name("per_label.parquet")).sort("train_documents")

    wanted = per_label["label"][-3]
    page.fill("#label-search", wanted.upper())
    assert page.inner_text("#label-name") == wanted
    assert page.locator("#label-list button").count() < len(per_label)
    assert page.locator("#label-topics .words").count() == 2

    def words_at(lambda_):
        page.fill("#relevance", lambda_)
        return page.locator("#label-topics .word").all_inner_texts()

    frequent = words_at("1")
    assert words_at("0") != frequent
    page.fill("#label-search", frequent[0])
    assert wanted in page.locator("#label-list button span").all_inner_texts()
    page.fill("#label-search", "qqqq")
    assert page.locator("#label-list button").count() == 0

    def sizes_after_a_click():
        page.click("th[data-key=train] button")
        return [int(cell) for cell in page.locator("#label-table td:nth-child(3)").all_inner_texts()]

    assert sizes_after_a_click() == per_label["train_documents"].to_list()
    assert sizes_after_a_click() == per_label["train_documents"].to_list()[::-1]
    page.fill("#table-search", per_label["label"][0])
    page.click("#label-table td button")
    assert per_label["label"][0] in page.inner_text("#label-name")


def test_the_map_opens_a_label(open_report, sample_report):
    page = open_report(sample_report)
    topic = page.evaluate("report.topics[report.figures.topic_map.at(-1).topic].name")
    page.fill("#label-search", "fishing" if topic.startswith("baking") else "baking")
    page.locator("[data-figure=topic_map] .point").last.click(force=True, delay=200)
    owner = topic.rpartition(" #")[0].replace("(background)", "Background topics")
    page.wait_for_function("(owner) => byId('label-name').textContent === owner", arg=owner)
    assert page.locator("#label-name").bounding_box()["y"] == pytest.approx(64, abs=2)


def test_nothing_spills_or_overlaps_on_a_phone(open_report, stages_of, tmp_path):
    rows = [
        (
            f"{side}-{label}-{copy}",
            f"word{label}x word{(label + copy) % 30}x",
            [f"a.long.name.for.{label}"],
            side,
        )
        for label in range(30)
        for copy in range(6)
        for side in ("train", "test")
    ]
    page = open_report(stages_of(rows, merge_labels=False).report(tmp_path), width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for names in ("[data-figure=confusion] .ytick text", "[data-figure=topic_map] .annotation-text"):
        boxes = page.locator(names).evaluate_all(
            "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
        )
        assert len(boxes) >= 8
        for a, b in combinations(boxes, 2):
            across = min(a["right"], b["right"]) - max(a["left"], b["left"])
            down = min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])
            assert min(across, down) < 2


def test_markup_stays_text(open_report, stages_of, themed_rows, tmp_path):
    def extra(_):
        return " ".join(MARKUP) + " <!--"

    rows = themed_rows(MARKUP, extra=extra) + themed_rows(MARKUP, 5, "test", extra, seed=1)
    stages = stages_of([(MARKUP[1] + name, *rest) for name, *rest in rows])
    page = open_report(stages.report(tmp_path, stages.record(name=MARKUP[0], command=MARKUP[1]), csv=True))

    assert page.inner_text("h1") == MARKUP[0]
    assert sorted(page.locator("#label-table td button").all_inner_texts()) == sorted(MARKUP)
    assert MARKUP[0] in "".join(page.locator("#examples .text").all_text_contents())
    assert MARKUP[3] in page.locator("[data-figure=label_sizes] text").all_text_contents()
    for label in page.locator("#label-list button").all():
        label.click()
        assert page.inner_text("#label-name") in MARKUP
    assert page.inner_text("pre") == MARKUP[1]
    assert page.locator("img").count() == 0
    assert page.evaluate("window.ran") is None
    assert '"\'=1+1"' in (tmp_path / "per_label.csv").read_text()


def test_tiny_corpus_without_a_test_set(open_report, stages_of, themed_rows, tmp_path):
    rows = [(name, text, labels, None) for name, text, labels, _ in themed_rows(["space", "cars"], each=2)]
    page = open_report(stages_of(rows, test_fraction=0).report(tmp_path))
    assert "The model is untested" in page.inner_text("#quality")
    assert "nothing to sample" in page.inner_text("#provenance")
    assert page.locator("#examples mark").count() > 0
    assert page.locator("#label-topics .word").count() == 4
