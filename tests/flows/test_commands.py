import asyncio
import json
import sys
import tomllib
from pathlib import Path

import polars as pl
import pytest

import lablda_flows
from tests.flows.support import STAGES, documents, results_in, wait_for, worked

MODEL = "data/models/corpus/current.lablda"

# Runs commands in one fresh process, then prints the packages that they loaded.
LOADED = """
import contextlib, sys
from lablda_flows.cli import main
for line in sys.argv[1:]:
    with contextlib.redirect_stdout(sys.stderr), contextlib.suppress(SystemExit):
        assert main(line.split()) == 0
print(*{name.partition(".")[0] for name in sys.modules})
"""


@pytest.fixture
def loaded(start):
    def packages(*commands, **variables):
        result = start(*commands, program=[sys.executable, "-c", LOADED], **variables).finish()
        assert result.code == 0, result.err
        return set(result.out.split())

    return packages


def test_help_loads_nothing_heavy(loaded):
    assert not loaded("--help", "run --help", "serve --help") & {"prefect", "polars", "numpy", "numba"}


def test_commands_that_answer_by_themselves_never_import_prefect(trained, loaded):
    packages = loaded(
        f"predict {MODEL} corpus -o tags.parquet",
        f"explain {MODEL} corpus -o passages.parquet",
        "labels corpus -o map.csv",
        "topics corpus",
        "history",
        "clean",
    )
    assert "numba" in packages and "prefect" not in packages


def test_an_unchanged_run_loads_no_numerical_library(trained, loaded, team_server):
    assert not loaded("run corpus", **team_server) & {"numba", "sklearn", "scipy", "plotly"}


def test_predict_gives_the_runs_own_tags_in_order(trained, lablda):
    assert lablda("predict", MODEL, "corpus", "-o", "tags.parquet", "--json").json()["documents"] == 300

    columns = ["id", "labels", "ranking"]
    own = pl.read_parquet("data/models/corpus/v0001/predictions.parquet", columns=columns)
    assert pl.read_parquet("tags.parquet", columns=columns).equals(own)


def test_predict_needs_no_label_column_although_the_config_names_one(trained, lablda):
    Path("lablda.toml").write_text('label_columns = ["labels"]\nsplit_column = "side"\n')
    documents(5).drop("labels").head(2).write_csv("new.csv")

    rows = map(json.loads, lablda("predict", "corpus", "new.csv", "--top-k", "2").out.splitlines())

    assert [(row["id"], len(row["ranking"])) for row in rows] == [("5-0", 2), ("5-1", 2)]


def test_explain_credits_passages_to_a_rows_own_labels(trained, lablda):
    assert lablda("explain", "corpus", "corpus/0.parquet", "-o", "passages.parquet").code == 0

    passages = pl.read_parquet("passages.parquet").join(documents(0), on="id", suffix="_given")
    assert passages["id"].n_unique() == 150
    assert (
        passages.select(pl.col("label").is_in(pl.col("labels")) & (pl.col("start") < pl.col("end")))
        .to_series()
        .all()
    )


def test_labels_gives_the_plan_that_a_run_uses(trained, lablda):
    assert lablda("labels", "corpus", "-o", "map.parquet").code == 0
    assert pl.read_parquet("map.parquet").equals(
        pl.read_parquet("data/models/corpus/v0001/label_map.parquet")
    )


def test_topics_lists_every_label(trained, lablda):
    text = lablda("topics", MODEL).out
    assert all(f"label{number}" in text for number in range(5))
    assert lablda("topics", MODEL, "--json").json()


def test_a_run_takes_the_config_that_tune_writes(trained, lablda, run):
    tuned = lablda("tune", "corpus", "--json", "--background-topics", "2", "--min-df", "2").json()
    config = tomllib.loads(Path(tuned["config"]).read_text())

    assert tuned["best"]["lrap"] == max(trial["lrap"] for trial in tuned["trials"])
    assert {trial["settings"]["background_topics"] for trial in tuned["trials"]} == {2}
    assert config | {"term_weight": "tfidf"} == tuned["best"]["settings"] | {"min_df": 2}
    weighed = lablda(
        "tune",
        "corpus",
        "--json",
        "--background-topics",
        "2",
        "--min-df",
        "2",
        "--coherence-weight",
        "100",
        "-o",
        "other.toml",
    ).json()
    assert weighed["best"]["coherence"] == pytest.approx(
        max(trial["coherence"] for trial in tuned["trials"]), abs=0.002
    )
    record = json.loads(Path(run("--config", tuned["config"])["model"]).with_name("record.json").read_text())
    assert config.items() <= record["settings"].items()


@pytest.mark.filterwarnings("error::RuntimeWarning", "error::pytest.PytestUnraisableExceptionWarning")
def test_python_runs_a_frame_even_under_a_notebooks_event_loop(lablda):
    frame = documents(0).rename({"text": "words"})

    async def cell():
        return lablda_flows.run(frame, text_columns=["words"], name="mine")

    first, second = asyncio.run(cell()), asyncio.run(cell())

    assert (first["name"], first["documents"]["read"]) == ("mine", 150)
    assert worked(second) == []


def test_prefect_shows_the_stages_the_metrics_and_the_report(trained, run, api):
    outcome = run("--name", "shown")

    def artifact(subject):
        return api.get(f"/artifacts/lablda-shown-{subject}/latest").raise_for_status().json()

    assert {"metric": "lrap", "value": outcome["metrics"]["lrap"]} in json.loads(artifact("metrics")["data"])
    assert Path(outcome["report"]).as_uri() in artifact("report")["data"]
    tasks = wait_for(lambda: ended_tasks(api, artifact("report")["flow_run_id"]))
    states = {stage["name"]: "Cached" if stage["cached"] else "Completed" for stage in outcome["stages"]}
    assert {name: task["state_name"] for name, task in tasks.items()} == states | {"locate": "Completed"}

    names = {task["id"]: name for name, task in tasks.items()}
    corpus = {"ingest", "split", "vocabulary"}
    candidate = corpus | {"labels", "train", "infer", "evaluate"}
    assert {
        name: {names[each["id"]] for each in task["task_inputs"]["inputs"]} for name, task in tasks.items()
    } == {
        "locate": set(),
        "ingest": {"locate"},
        "split": {"ingest"},
        "tokenise": {"ingest"},
        "vocabulary": {"split", "tokenise"},
        "labels": {"split", "vocabulary"},
        "train": corpus | {"labels"},
        "infer": corpus | {"train"},
        "evaluate": corpus | {"train", "infer"},
        "compare": candidate,
        "report": candidate | {"compare"},
        "publish": candidate | {"compare"},
    }


def ended_tasks(api, flow_run):
    tasks = api.post("/task_runs/filter", json={"flow_runs": {"id": {"any_": [flow_run]}}}).json()
    ended = {task["name"].split("-")[0]: task for task in tasks if task["end_time"]}
    return len(ended) > len(STAGES) and ended


def test_the_cache_is_prefects_own_and_holds_json(trained, run):
    from prefect.settings import PREFECT_TASKS_REFRESH_CACHE, temporary_settings

    records = [json.loads(path.read_bytes()) for path in trained.glob("data/cache/results/*")]
    assert [record["metadata"]["serializer"]["type"] for record in records] == ["json"] * len(STAGES)
    with temporary_settings({PREFECT_TASKS_REFRESH_CACHE: True}):
        outcome = run()
    assert (worked(outcome), outcome["new_version"]) == (STAGES, False)


@pytest.mark.parametrize(
    ("command", "said"),
    [
        ("run missing.csv --name corpus", "no file or folder 'missing.csv'"),
        ("run none/*.csv --name corpus", "No file matches"),
        ("run ~nobody-at-all/x.csv", "no file or folder"),
        ("run env:LABLDA_UNSET", "LABLDA_UNSET is not set"),
        ("run untagged.csv --name corpus", "--label-columns"),
        ("run broken.parquet --name corpus", "broken.parquet"),
        ("run corpus --text-columns body", "no column 'body'"),
        ("run corpus --min-label-docs 9999", "--min-label-docs"),
        ("run corpus --label-rules missing.txt", "no rules file"),
        ("run corpus --topics-per-label 0", "topics_per_label"),
        ("run corpus --topics-per-label nolabel=2", "nolabel"),
        ("run corpus --name ../elsewhere", "name"),
        ("run corpus --workdir untagged.csv", "untagged.csv"),
        ("run corpus --config missing.toml", "no config file"),
        ("run corpus --config untagged.csv", "not valid TOML"),
        ("run corpus --no-such-flag", "--no-such-flag"),
        ("run corpus --seed 1 --dask nonsense://x", "Dask cluster"),
        ("tune untagged.csv", "--label-columns"),
        ("tune corpus --validation-fraction 0", "--validation-fraction"),
        ("labels untagged.csv", "--label-columns"),
        ("predict missing.lablda corpus", "no model"),
        ("predict broken.parquet corpus", "not a lablda model"),
        ("predict corpus untagged.csv -o untagged.csv", "part of the input"),
        ("predict corpus corpus -o corpus/tags.csv", "part of the input"),
        ("predict corpus corpus -o tags.docx", ".parquet"),
        ("promote 9", "no version 9"),
        ("serve missing.csv --every 1h", "no file or folder"),
        ("serve corpus --every soon", "not a time"),
        ("serve corpus --cron never", "cron line"),
        ("serve corpus --tag-every 1h", "--tag SOURCE"),
        ("serve corpus --tag inbox --tag-output corpus/tags.csv", "part of the input"),
    ],
)
def test_bad_input_gets_one_line_and_no_retry_and_changes_nothing(trained, lablda, command, said):
    Path("untagged.csv").write_text("id,text,words\n1,some text,2\n2,more text here,3\n")
    Path("broken.parquet").write_bytes(b"PAR1 and no more")
    before = results_in(trained)

    result = lablda(*command.split())

    assert said in result.refusal()
    assert "an attempt failed" not in result.err
    assert results_in(trained) == before


def test_a_mistyped_source_makes_no_workspace(workdir, start):
    assert "no file or folder" in start("run", "missing.csv").finish().refusal()
    assert not (workdir / "data").exists()


@pytest.mark.parametrize(
    "command", [("predict", "corpus", "corpus"), ("explain", "corpus", "corpus"), ("labels", "corpus")]
)
def test_no_command_replaces_what_lablda_did_not_write(trained, lablda, command):
    mine, output = trained / "tickets.csv", trained / "out.jsonl"
    mine.write_text("id,text\n1,mine\n")
    assert "no record of writing" in lablda(*command, "-o", mine).refusal()
    assert mine.read_text() == "id,text\n1,mine\n"

    assert [lablda(*command, "-o", output).code for _ in range(2)] == [0, 0]
    output.write_text(output.read_text() + "my correction\n")
    assert "edited" in lablda(*command, "-o", output).refusal()
