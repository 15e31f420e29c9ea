from datetime import date

import polars as pl
import pytest

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def dated(themed_rows):
    """`baking` comes only in the last months, and every fourth document has no label."""
    rows = themed_rows(["space", "cars", "baking"], each=120)
    frame = pl.DataFrame(rows, schema=["id", "text", "labels", "split"], orient="row").drop("split")
    months = [
        7 + row % 3 if labels == ["baking"] else 1 + row % 9 for row, (_, _, labels, _) in enumerate(rows)
    ]
    return frame.with_columns(
        opened=pl.Series([date(2025, month, 20) for month in months]),
        desk=pl.Series([MARKUP, "north", None] * 120),
        labels=pl.when(pl.int_range(pl.len()) % 4 > 0).then("labels").otherwise([]),
    )


def test_labels_and_subtopics_are_drawn_over_time_and_by_group(dated, run_stages, open_report, tmp_path):
    run = run_stages(dated, date_column="Opened", group_columns=["desk"], topics_per_label=2)
    page = open_report(run.report(tmp_path))
    assert page.locator("#trends .chart .main-svg").count() >= 4 and page.locator("#trends img").count() == 0
    assert page.locator("#trends table").first.locator("td:first-child").all_inner_texts() == ["baking"]
    assert page.locator("#label-topics blockquote").count() >= 2 and "stability" in page.inner_text(
        "#label-topics"
    )

    shares = pl.read_parquet(tmp_path / "trends.parquet").filter(column="Opened", kind="label", name="baking")
    assert shares["group"].to_list() == [f"2025-0{month}" for month in range(1, 10)]
    assert shares["share"].round(1).to_list() == [0] * 6 + [0.6] * 3


def test_new_dates_renew_the_report_and_make_no_version(dated, run_stages):
    first = run_stages(dated, date_column="opened", scorer="topics")
    again = run_stages(
        dated.with_columns(pl.col("opened").dt.offset_by("1y")),
        previous=first,
        date_column="opened",
        scorer="topics",
    )
    assert again.release().number == 1
    assert pl.read_parquet(again.runner.store.report(1).path / "trends.parquet")["group"][0] == "2026-01"
