import os
import shutil
from pathlib import Path

import polars as pl
import pytest

from tests.flows.support import STAGES, add_file, documents, results_in, stages_from, worked


def entries(workdir, stage):
    return set((workdir / "data" / "cache").glob(f"{stage}-*"))


def test_a_first_run_does_every_stage_and_accounts_for_every_document(run):
    outcome = run()

    assert worked(outcome) == STAGES
    counts = outcome["documents"]
    assert counts.pop("read") == sum(counts.values()) == 300
    assert min(outcome["metrics"][name] for name in ("p_at_1", "lrap", "micro_f1", "macro_f1")) > 0.8
    assert pl.read_parquet(outcome["predictions"])["id"].equals(pl.concat(map(documents, (0, 1)))["id"])
    assert {"raw", "label", "documents", "reason"} <= set(pl.read_parquet(outcome["label_map"]).columns)
    for name in ("model", "report"):
        assert Path(outcome[name]).read_bytes() == Path(outcome[f"current_{name}"]).read_bytes()


def test_an_unchanged_run_does_no_work_and_makes_no_version(trained, run):
    before = results_in(trained)
    (trained / "corpus" / "0.parquet").touch()

    outcome = run()

    assert [stage["name"] for stage in outcome["stages"]] == STAGES
    assert (worked(outcome), outcome["new_version"]) == ([], False)
    assert results_in(trained) == before


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--topics-per-label", "2"], stages_from("train")),
        (["--seed", "1"], stages_from("train")),
        (["--min-df", "3"], stages_from("vocabulary")),
        (["--max-labels", "4"], stages_from("labels")),
        (["--top-k", "2"], stages_from("infer")),
        (["--csv"], ["report"]),
        (["--keep-versions", "3"], []),
    ],
)
def test_a_setting_reruns_its_stage_and_what_follows(trained, run, options, expected):
    assert worked(run(*options)) == expected
    assert worked(run(*options)) == []


def test_only_new_and_changed_files_are_read_and_tokenised(trained, run):
    def new_entries():
        before = {stage: entries(trained, stage) for stage in ("ingest", "tokenise")}
        outcome = run()
        return outcome["documents"]["read"], *(len(entries(trained, s) - old) for s, old in before.items())

    added = add_file(trained / "corpus", 2)
    assert new_entries() == (450, 1, 1)

    stamp = added.stat().st_mtime_ns
    documents(3).write_parquet(added)
    os.utime(added, ns=(stamp, stamp))
    assert new_entries() == (450, 1, 1)

    (trained / "corpus" / "0.parquet").unlink()
    assert new_entries() == (300, 0, 0)


def test_new_data_continues_from_the_current_model_unless_told_not_to(trained, run):
    add_file(trained / "corpus", 2)

    assert run()["started_from"] == 1
    fresh, elsewhere = run("--no-warm-start"), run("--workdir", "other")
    assert fresh["started_from"] is None
    assert pl.read_parquet(fresh["predictions"]).equals(pl.read_parquet(elsewhere["predictions"]))


def test_a_rules_file_counts_by_its_content(trained, run):
    rules = trained / "rules.txt"
    rules.write_text("drop label4\n")
    first = run("--label-rules", rules)
    rules.write_text("drop label3\n")
    second = run("--label-rules", rules)

    assert worked(first) == worked(second) == stages_from("labels")
    assert pl.read_parquet(second["label_map"]).filter(pl.col("label").is_null())["raw"].to_list() == [
        "label3"
    ]


@pytest.mark.parametrize("harm", [Path.unlink, lambda path: path.write_bytes(path.read_bytes()[:-9])])
@pytest.mark.parametrize("pattern", ["[!.]*", ".lablda-manifest.json"])
def test_a_damaged_cache_is_rebuilt_without_a_new_version(trained, run, harm, pattern):
    before = results_in(trained)
    for path in list(trained.glob(f"data/cache/*-*/{pattern}")):
        harm(path)

    assert worked(run()) == STAGES[: STAGES.index("report")]
    assert results_in(trained) == before


def test_losing_the_cache_of_a_continued_model_makes_no_new_version(trained, run):
    add_file(trained / "corpus", 2)
    run()
    shutil.rmtree(trained / "data" / "cache")

    outcome = run()

    assert (outcome["version"], outcome["new_version"], outcome["started_from"]) == (2, False, 1)


def test_damaged_results_are_restored(trained, run):
    model = trained / "data/models/corpus/v0001/model.lablda"
    whole = model.read_bytes()
    for path in (model, trained / "data/models/corpus/current.lablda"):
        path.write_bytes(b"damaged")
    shutil.rmtree(trained / "reports")

    outcome = run()

    assert model.read_bytes() == Path(outcome["current_model"]).read_bytes() == whole
    assert "</html>" in Path(outcome["current_report"]).read_text()
    assert not outcome["new_version"]


def test_a_file_that_changes_while_it_is_read_cannot_poison_the_cache(workdir, run, monkeypatch):
    from lablda_core.corpus.parts import DataFile

    file, read = workdir / "corpus" / "1.parquet", DataFile.open
    original = file.read_bytes()

    def read_after_a_change(part, *how):
        if part.path == file and file.read_bytes() == original:
            documents(7).head(100).write_parquet(file)
        return read(part, *how)

    with monkeypatch.context() as patch:
        patch.setattr(DataFile, "open", read_after_a_change)
        assert run()["documents"]["read"] == 250
    file.write_bytes(original)
    assert run()["documents"]["read"] == 300


def test_the_workspace_can_be_the_source_without_reading_its_own_output(workdir, lablda):
    assert lablda("tune", ".", "--topics-per-label", "1", "--background-topics", "0").code == 0
    first, second = (lablda("run", ".", "--json") for _ in range(2))

    assert first.json()["documents"]["read"] == 300
    assert worked(second.json()) == []
    assert "leaving out" not in first.err + second.err


def test_files_that_are_left_out_are_named(trained, lablda):
    (trained / "corpus" / "scan.pdf").write_bytes(b"%PDF")
    assert lablda("run", "corpus").err.count("leaving out 'scan.pdf'") == 1
