import re
import shlex
import shutil
import subprocess
from pathlib import Path

import polars as pl
import pytest

from lablda_core.settings import Settings
from lablda_core.tables import write_table
from tests.flows.support import add_file, documents, last_state, wait_for, worked

STRANGERS = [
    f"pump valve {part} {fault}"
    for part in ("motor", "gear", "axle", "<b>cog</b>")
    for fault in ("hums", "jams", "leaks", "smokes", "stalls")
]


def test_answers_on_a_sheet_teach_the_model_in_every_later_run(trained, lablda, run):
    pl.concat([documents(10)["text"], pl.Series(STRANGERS)]).to_frame().write_csv("new.csv")
    master = Path("corpus/0.parquet").read_bytes()
    outcome = lablda(
        "predict", "corpus", "new.csv", "-o", "tags.csv", "--review", "review.xlsx", "--json"
    ).json()
    sheet = pl.read_excel("review.xlsx", drop_empty_cols=False, schema_overrides={"labels": pl.String})
    assert outcome["to_review"] == len(sheet) and set(STRANGERS) <= set(sheet["text"])

    write_table(
        [sheet.with_columns(labels=pl.when(pl.col("text").is_in(STRANGERS)).then(pl.lit("pumps")))],
        Path("review.xlsx"),
    )
    assert "edited since" in lablda("predict", "corpus", "new.csv", "--review", "review.xlsx").refusal()
    outcome = run("--corrections", "review.xlsx")
    assert (outcome["corrections"], outcome["current_version"]) == ({"relabelled": 0, "added": 20}, 2)

    Path("review.xlsx").unlink()
    assert worked(run()) == []
    shutil.rmtree("data/cache")
    add_file(trained / "corpus", 2)
    assert run()["documents"]["read"] == 470 and Path("corpus/0.parquet").read_bytes() == master
    lablda("predict", "corpus", "new.csv", "-o", "tags.parquet")
    assert pl.read_parquet("tags.parquet")["labels"][-1].to_list() == ["pumps"]


def test_suspect_labels_come_back_as_corrections(workdir, run):
    right = documents(0).filter(pl.col("labels").list.len() == 1)
    wrong = next(labels for labels in right["labels"].to_list() if labels != right["labels"][0].to_list())
    copies = right[:1].select(
        id=pl.lit("odd"), text=pl.col("text") + " " + pl.col("text"), labels=pl.lit(wrong)
    )
    pl.concat([documents(0), copies], how="diagonal").write_parquet("corpus/0.parquet")
    sheet = pl.read_excel(
        path := Path(run("--scorer", "topics")["current_report"]).with_name("suspect_labels.xlsx")
    ).filter(id="odd")
    write_table([sheet.with_columns(labels="suggested")], path)
    run("--scorer", "topics", "--csv")
    assert run("--scorer", "topics", "--corrections", path)["corrections"] == {
        "relabelled": 1,
        "added": 0,
    }


def test_evaluate_scores_as_a_run_does_and_knows_the_training_documents(trained, lablda, run):
    outcome = run()
    splits = pl.read_parquet(outcome["predictions"])["split"]
    pl.concat([documents(0), documents(1)]).filter(splits == "test").write_parquet("test.parquet")
    shutil.copyfile(outcome["model"], "moved.lablda")

    fresh = lablda("evaluate", "moved.lablda", "test.parquet", "--json", "-o", "labels.csv").json()
    assert fresh["metrics"] == pytest.approx(outcome["metrics"]) and fresh["trained_on"] == 0
    assert fresh["documents"]["test"] == outcome["documents"]["test"]
    assert len(fresh["per_label"]) == len(pl.read_csv("labels.csv")) == 5
    whole = lablda("evaluate", "moved.lablda", "corpus", "--json").json()
    assert whole["trained_on"] == outcome["documents"]["train"]
    assert whole["metrics_without_trained"] == pytest.approx(outcome["metrics"])

    tested = pl.read_parquet("test.parquet")
    pl.concat([tested, tested.with_columns(id=pl.col("id") + "b", labels=["other"])]).write_parquet(
        "mixed.parquet"
    )
    mixed = lablda("evaluate", "moved.lablda", "mixed.parquet", "--json").json()
    assert (mixed["metrics"], mixed["precision"]) == (fresh["metrics"], pytest.approx(fresh["precision"] / 2))

    documents(10).select("text").write_csv("bare.csv")
    assert "--label-columns" in lablda("evaluate", "corpus", "bare.csv").refusal()


def test_predict_says_what_a_precision_covers_or_that_it_is_out_of_reach(trained, lablda):
    assert "covers" in lablda("predict", "corpus", "corpus", "--min-precision", "0.9").err
    told = lablda("predict", "corpus", "corpus", "--min-precision", "0.9999").err
    assert "cannot be reached" in told and "0.0% tagged" in told


def test_each_batch_is_reported_once_and_drift_is_announced(trained, lablda, api, caplog, browser):
    from lablda_flows.tagging import DRIFT_EVENT, tag_flow

    add_file(trained / "inbox", 10)
    first = tag_flow("inbox", Settings(min_precision=0.9))["batch"]
    assert (first["documents"], first["drift"], last_state(api)) == (150, [], "Completed")
    assert tag_flow("inbox", Settings(min_precision=0.9))["batch"] is None

    pl.DataFrame({"text": STRANGERS}).write_csv("inbox/odd.csv")
    second = tag_flow("inbox")["batch"]
    assert (second["documents"], last_state(api)) == (20, "Drifted") and "Drift in" in caplog.text
    assert len(pl.read_excel(second["review"])) == 20
    wanted = {"filter": {"event": {"name": [DRIFT_EVENT]}}}
    assert wait_for(lambda: api.post("/events/filter", json=wanted).json()["events"])[0]["payload"]["drift"]
    page = browser.new_page()
    page.goto(Path(second["report"]).as_uri())
    assert all(part in page.inner_text("body") for part in ("have drifted", "valve 20", "Earlier batches"))
    assert "What has no label yet?" in page.inner_text("body")
    assert "What has no label yet?" not in Path(first["report"]).read_text()

    pl.DataFrame({"text": [f"{text} again" for text in STRANGERS]}).write_csv("inbox/more.csv")
    third = tag_flow("inbox", Settings(report_text=False))["batch"]
    assert third["review"] is None and "valve" not in Path(third["report"]).read_text()


def test_the_manuals_walk_through(lablda):
    page = (Path(__file__).parents[2] / "docs" / "review.md").read_text().replace("\\\n", "")
    for line in "".join(re.findall(r"```sh\n(.*?)```", page, re.DOTALL)).splitlines():
        if line.startswith("lablda"):
            assert lablda(*shlex.split(line)[1:]).code == 0
        else:
            subprocess.run(line, shell=True, check=True)
    assert pl.read_csv("tags.csv")["reason"].to_list()[:2] == [None, "unfamiliar"]
    assert set(pl.read_excel("review.xlsx")["id"]) == {"b", "c"}
    assert lablda("run", "--json").json()["corrections"] == {"relabelled": 1, "added": 1}
