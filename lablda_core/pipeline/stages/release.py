"""From a candidate to a version: compare it with the current one, report on it, and publish it."""

import logging
import platform
import shutil
from datetime import UTC, datetime
from typing import Any

import numpy as np
import polars as pl

from lablda_core.addresses import public_name
from lablda_core.corpus.observations import describe_reading
from lablda_core.files import discard_own, own_file, read_json, write_json
from lablda_core.pipeline.candidate import Candidate
from lablda_core.pipeline.corpus import Corpus
from lablda_core.pipeline.job import Job
from lablda_core.pipeline.keys import packages
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.group import Grouped
from lablda_core.settings import Group, ReportSettings
from lablda_core.settings.writing import command_line
from lablda_core.tables import evenly, read_table, write_table
from lablda_core.workspace.promotion.history import already_made, location_of
from lablda_core.workspace.versions import Decision, Report, VersionFiles

log = logging.getLogger(__name__)

_KEPT_DOCUMENTS, _KEPT_CHARACTERS = 3000, 30_000


@Stage
def compare(step: Step[Group], candidate: Candidate, basis: str) -> Decision:
    """Decide whether there is a new version, and whether it should become current."""
    job = step.job
    with step.writing(Decision) as out:
        _keep_documents(candidate.corpus, out)
        if same := already_made(job.store, candidate.digest):
            record = same.record
        else:
            record = _describe(job, candidate) | {"candidate": candidate.digest, "basis": basis}
            record = _judge(job, candidate, record, out)
        write_json(out.record, record)
    return out


@Stage
def report(
    step: Step[ReportSettings], candidate: Candidate, decision: Decision, grouped: Grouped | None
) -> Report:
    """Write the version's HTML report and its tables."""
    # The candidate holds `grouped` too, but its digest does not, since new dates make no new version.
    from lablda_core.report.build import write_report

    store, record = step.job.store, read_json(decision.record)
    history = [version.record for version in store.versions() if version.number < record["version"]]
    # The report's own settings may have changed since the version was made.
    record["command"] = _command(step.job)
    with step.writing(Report, store.report(record["version"]).path) as out:
        suspects = write_report(candidate, record, history, step.settings, out)
    discard_own(store.suspects)
    if suspects is not None and store.suspects.exists():
        log.warning(
            "%s has been edited, so it is not renewed. Move it away to get a new one.", store.suspects
        )
    elif suspects is not None:
        write_table([suspects], store.suspects, own_file)
    return out


@Stage
def publish(step: Step[Group], candidate: Candidate, decision: Decision) -> VersionFiles:
    """Commit the version, or repair it."""
    with step.writing(VersionFiles, step.job.store.folder(read_json(decision.record)["version"])) as out:
        candidate.model.copy_model(out)
        shutil.copyfile(candidate.predictions.table, out.predictions)
        shutil.copyfile(candidate.plan.label_map, out.label_map)
        decision.copy_decision(out)
    return out


def _keep_documents(corpus: Corpus, out: Decision) -> None:
    documents = corpus.splits.read("split", "fingerprint", "labels")
    labelled = documents.filter(pl.col("split").is_in(["train", "test"]))
    labelled = labelled.select("fingerprint", pl.col("labels").list.sort().list.join("\n"))
    labelled.unique(maintain_order=True).write_parquet(out.labelled)

    rows = np.flatnonzero(documents["split"] == ("test" if "test" in documents["split"] else "train"))
    rows = evenly(rows, _KEPT_DOCUMENTS)
    frame = corpus.frame(rows)
    kept = [pl.col("text").str.head(_KEPT_CHARACTERS), "labels", "fingerprint"]
    if "tokens" in frame:
        kept.append(pl.col("tokens").list.head(_KEPT_CHARACTERS // 6))
    if corpus.encoder:
        kept.append(pl.Series(corpus.encoder.column, corpus.vectors_of(rows)))
    frame.select(kept).rechunk().write_parquet(out.held_out)


def _judge(job: Job, candidate: Candidate, record: dict[str, Any], kept: Decision) -> dict[str, Any]:
    from lablda_core.workspace.promotion import guards, scores
    from lablda_core.workspace.promotion.changes import changes
    from lablda_core.workspace.promotion.contender import Contender

    threads, current = job.settings.threads, job.store.current()
    new = Contender(candidate.model, record, kept, threads)
    lead = record["lead_over_chance"] = scores.lead_over_chance(new)
    found: dict[str, Any] = {"compared_with": None, "comparison": None, "changes": None, "held_back": []}
    if current and current.has_model():
        old = Contender.of(current, threads)
        trial = guards.Trial(new, old, read_table(candidate.evaluation.per_label))
        rejected = [Contender.of(each, threads) for each in job.store.rejected() if each.has_model()]
        found = {
            "compared_with": current.number,
            "comparison": trial.comparison,
            "changes": changes(new, old),
            "held_back": trial.objections(rejected),
        }
    if lead is not None and lead < guards.AT_CHANCE and not found["held_back"]:
        log.warning("This model is no better than chance. Check that its labels belong to its texts.")
    return record | found | {"promoted": not found["held_back"]}


def _command(job: Job) -> str:
    return command_line(job.source and public_name(job.source), job.settings)


def _describe(job: Job, candidate: Candidate) -> dict[str, Any]:
    scores, training = read_json(candidate.evaluation.metrics), read_json(candidate.model.training)
    return {
        "name": job.name,
        "version": job.store.next_number(),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "source": job.source and public_name(job.source),
        "location": location_of(job.source, job.workspace.root),
        "scheduled": job.trigger != "hand",
        "command": _command(job),
        "settings": job.settings.model_dump(mode="json"),
        "inputs": job.inputs,
        "reading": job.reading.model_dump(mode="json"),
        "how_read": {"lines": describe_reading(job.reading, job.seen), "notes": job.seen.warnings()},
        "packages": {"python": platform.python_version()} | packages(),
        **{name: scores[name] for name in ("documents", "metrics", "unknown_word_rate")},
        "stages": list(job.stages),
        "train_key": training["key"],
        "started_from": training["started_from"],
    }
