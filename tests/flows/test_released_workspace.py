"""A workspace of layout 1, as the first release wrote it, without its cache and its 5 MB reports.

Version 1 is of two files, and 2 adds a third. 3 is a blend, 4 was held back, and 2 was promoted.
"""

import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from lablda_core import read_corpus
from tests.core.workspace.exports import DAMAGE
from tests.flows.support import add_file, results_in, worked


@pytest.fixture
def released(workdir):
    shutil.rmtree(workdir / "corpus")
    return shutil.copytree(Path(__file__).with_name("fixtures") / "workspace-1", workdir, dirs_exist_ok=True)


@pytest.mark.parametrize("number", [1, 2, 3, 4])
def test_its_models_rank_as_they_did(released, lablda, number):
    folder = released / f"data/models/corpus/v{number:04}"
    then = pl.read_parquet(folder / "predictions.parquet").drop("split")

    assert lablda("predict", folder / "model.lablda", "corpus", "-o", "tags.parquet").code == 0

    assert_frame_equal(
        pl.read_parquet("tags.parquet").head(len(then)).select(then.columns), then, abs_tol=1e-5
    )


def test_history_and_rollback_work(released, lablda):
    versions = lablda("history", "--json").json()["versions"]
    assert [(each["current"], each["promoted"]) for each in versions] == [
        (False, True), (True, True), (False, True), (False, False)
    ]  # fmt: skip

    outcome = lablda("rollback", "--json").json()

    assert outcome["current_version"] == 1
    assert Path(outcome["current_model"]).read_bytes() == Path(versions[0]["model"]).read_bytes()


def test_a_further_run_continues_from_its_current_model_and_keeps_its_versions(released, run):
    before = {path: content for path, content in results_in(released).items() if path.parent.name[0] == "v"}
    add_file(released / "corpus", 3)

    outcome = run()

    assert (outcome["started_from"], outcome["version"], outcome["current_version"]) == (2, 5, 5)
    assert before.items() <= results_in(released).items()
    assert worked(run()) == []


@pytest.mark.parametrize("kind", ["labels shifted by a row", "the first tenth, sorted", "twelve rows"])
def test_its_current_model_is_guarded(released, run, kind):
    export = read_corpus("corpus").drop("split")
    shutil.rmtree(released / "corpus")
    (released / "corpus").mkdir()
    DAMAGE[kind](export).write_parquet(released / "corpus/0.parquet")

    outcome = run("--name", "corpus")

    assert outcome["held_back"] and outcome["current_version"] == 2
