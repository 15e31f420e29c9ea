"""From a candidate to a version: compare it with the current one, report on it, and publish it."""

import platform
import shutil
from datetime import UTC, datetime
from typing import Any

import numpy as np

from lablda_core.addresses import public_name
from lablda_core.files import read_json, write_json
from lablda_core.pipeline.candidate import Candidate
from lablda_core.pipeline.job import Job
from lablda_core.pipeline.keys import packages
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.settings import Group, ReportSettings
from lablda_core.settings.writing import command_line
from lablda_core.tables import evenly
from lablda_core.workspace import promotion
from lablda_core.workspace.outputs import File, Output
from lablda_core.workspace.versions import Report, VersionFiles


class Decision(Output):
    record = File("record.json")


@Stage
def compare(step: Step[Group], candidate: Candidate, basis: str) -> Decision:
    """Decide whether there is a new version, and whether it should become current."""
    job = step.job
    if same := promotion.already_made(job.store, candidate.digest):
        record = same.record
    else:
        record = _describe(job, candidate) | {"candidate": candidate.digest, "basis": basis}
        record |= _contrast(job, candidate)
    with step.writing(Decision) as out:
        write_json(out.record, record)
    return out


@Stage
def report(step: Step[ReportSettings], candidate: Candidate, decision: Decision) -> Report:
    """Write the version's HTML report and its tables."""
    from lablda_core.report.build import write_report

    store, record = step.job.store, read_json(decision.record)
    history = [version.record for version in store.versions() if version.number < record["version"]]
    # The report's own settings may have changed since the version was made.
    record["command"] = _command(step.job)
    store.create()
    with step.writing(Report, store.report(record["version"]).path) as out:
        write_report(candidate, record, history, step.settings, out)
    return out


@Stage
def publish(step: Step[Group], candidate: Candidate, decision: Decision) -> VersionFiles:
    """Commit the version, or repair it."""
    with step.writing(VersionFiles, step.job.store.folder(read_json(decision.record)["version"])) as out:
        candidate.model.copy_model(out)
        shutil.copyfile(candidate.predictions.table, out.predictions)
        shutil.copyfile(candidate.plan.label_map, out.label_map)
        shutil.copyfile(decision.record, out.record)
    return out


def _contrast(job: Job, candidate: Candidate) -> dict[str, Any]:
    current, comparison, changes = job.store.current(), None, None
    if current and current.has_model():
        new, old = candidate.model, current.files
        names, fingerprints = candidate.corpus.splits.read("split", "fingerprint")
        unseen = np.flatnonzero((names == "test") & promotion.is_unseen(fingerprints, new, old))
        frames = candidate.corpus.frames(evenly(unseen, promotion.MOST_DOCUMENTS))
        comparison = promotion.compare(frames, new, old, job.settings.threads)
        changes = promotion.changes(new, old)
    return {
        "compared_with": current.number if current and comparison else None,
        "comparison": comparison,
        "changes": changes,
        "promoted": not (comparison and comparison["clearly_worse"]),
    }


def _command(job: Job) -> str:
    return command_line(job.source and public_name(job.source), job.settings)


def _describe(job: Job, candidate: Candidate) -> dict[str, Any]:
    scores, training = read_json(candidate.evaluation.metrics), read_json(candidate.model.training)
    return {
        "name": job.name,
        "version": job.store.next_number(),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "source": job.source and public_name(job.source),
        "command": _command(job),
        "settings": job.settings.model_dump(mode="json"),
        "inputs": job.inputs,
        "packages": {"python": platform.python_version()} | packages(),
        **{name: scores[name] for name in ("documents", "metrics", "unknown_word_rate")},
        "stages": list(job.stages),
        "train_key": training["key"],
        "started_from": training["started_from"],
    }
