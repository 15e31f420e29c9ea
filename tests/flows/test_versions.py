import json
from pathlib import Path

import polars as pl
import pytest

from lablda_core.workspace.layout import Workspace
from tests.flows.support import add_file, last_state, results_in, worked

WORSE = ("--max-words", "3")


@pytest.fixture
def history(lablda):
    def versions():
        return {
            entry["version"]: entry["current"] for entry in lablda("history", "--json").json()["versions"]
        }

    return versions


def shows(workdir, number):
    """Whether the stable paths show this version."""
    pairs = {
        "data/models/corpus/current.lablda": "model.lablda",
        "reports/corpus/current.html": "report.html",
    }
    return all(
        (workdir / stable).read_bytes() == ((workdir / stable).parent / f"v{number:04}" / name).read_bytes()
        for stable, name in pairs.items()
    )


def test_a_version_records_what_made_it_and_its_command_repeats_it(trained, run, lablda):
    add_file(trained / "corpus", 2)
    outcome = run("--seed", "7", "--stop-words", "w1,w2", "--no-merge-labels")
    record = json.loads(Path(outcome["model"]).with_name("record.json").read_text())

    assert record["settings"]["seed"] == 7
    assert [part["name"] for part in record["inputs"]] == ["0.parquet", "1.parquet", "2.parquet"]
    assert record["packages"]["polars"] == pl.__version__
    assert record["metrics"] == outcome["metrics"]
    assert record["changes"]["documents_added"] > 100
    assert worked(lablda(*record["command"].split()[1:], "--json").json()) == []


def test_a_clearly_worse_model_is_kept_but_not_made_current(trained, lablda, run, history, api):
    result = lablda("run", "corpus", "--json", *WORSE)
    assert last_state(api) == "HeldBack"

    assert (result.json()["promoted"], result.json()["current_version"]) == (False, 1)
    assert "clearly worse" in result.err and "lablda promote 2" in result.err
    assert history() == {1: True, 2: False} and shows(trained, 1)
    assert "held back" in lablda("history").out
    assert not run(*WORSE)["new_version"] and last_state(api) == "HeldBack"

    assert lablda("promote", "2").code == 0
    assert history() == {1: False, 2: True} and shows(trained, 2)
    assert run(*WORSE)["held_back"] == [] and last_state(api) == "Completed"


def test_promote_and_rollback_do_not_wait_for_training(trained, run, start):
    run("--seed", "1")
    with Workspace(trained).locked():
        assert start("rollback", "--json").finish().json()["current_version"] == 1
        assert start("promote", "--json").finish().json()["current_version"] == 2


def test_a_rollback_holds_until_the_data_changes(trained, lablda, run):
    add_file(trained / "corpus", 2)
    assert run()["current_version"] == 2

    assert lablda("rollback", "--json").json()["current_version"] == 1
    assert run()["current_version"] == 1 and shows(trained, 1)
    assert "rolled back" in lablda("history").out
    assert "no earlier version" in lablda("rollback").refusal()

    add_file(trained / "corpus", 3)
    outcome = run()
    assert (outcome["current_version"], outcome["started_from"]) == (3, 1)


def test_a_run_with_no_test_documents_has_no_scores_and_still_publishes(trained, lablda):
    result = lablda("run", "corpus", "--test-fraction", "0")

    assert result.code == 0 and "no test documents" in result.out
    assert shows(trained, 2)
    assert lablda("history").out.splitlines()[-1].split()[-6:] == ["-", "-", "-", "-", "1", "current"]


def test_clean_spares_the_current_version_and_the_users_files(trained, lablda, run, history):
    for seed in (1, 2, 3):
        run("--seed", seed)
    lablda("promote", "2")
    entry = next(trained.glob("data/cache/train-*"))
    folders = ["data", "data/cache", entry, "data/models/corpus/v0001", "reports", "reports/corpus/v0003"]
    notes = [trained / folder / "notes.txt" for folder in folders]
    for path in notes:
        path.write_text("mine")

    assert lablda("clean", "--json").json()["freed_bytes"] > 0
    assert history() == {1: False, 2: True, 4: False} and shows(trained, 2)
    assert worked(run("--seed", 3)) == []

    lablda("clean", "--keep", "0")
    assert all(path.read_text() == "mine" for path in notes)
    assert list(trained.glob("data/cache/*/*")) == [entry / "notes.txt"]
    assert shows(trained, 2)


def test_runs_do_not_pile_up(trained, run, history):
    for seed in (1, 2, 3):
        run("--seed", seed, "--keep-versions", "2", "--keep-cached", "1")

    assert list(history()) == [3, 4]
    assert len(list(trained.glob("reports/corpus/v*"))) == 2
    assert len(list(trained.glob("data/cache/train-*"))) == 1


def test_each_name_has_its_own_versions(trained, lablda, run):
    before = results_in(trained)

    assert run("--name", "other", *WORSE)["current_version"] == 1
    assert before.items() <= results_in(trained).items()
    assert "corpus, other" in lablda("rollback").refusal()


def test_another_names_run_on_the_same_source_makes_no_version_here(trained, run):
    add_file(trained / "corpus", 2)
    run(), run("--name", "other")
    assert not run()["new_version"]


def test_an_empty_workspace_is_left_empty(workdir, lablda):
    assert "no versions" in lablda("history").out
    assert lablda("clean").code == 0
    assert "no model" in lablda("promote").refusal()
    assert [path.name for path in workdir.iterdir()] == ["corpus"]
