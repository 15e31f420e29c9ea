"""Tasks that turn a scored model into a version: compare it with the current one, report, publish."""

import json
import platform
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from lablda_core.settings import ReportSettings
from lablda_core.versions import Version
from lablda_core.versions.folders import Sealed, build_sealed, digest, open_sealed
from lablda_core.versions.store import MODEL_FILES
from lablda_tasks.command import command_line
from lablda_tasks.job import Job, stage
from lablda_tasks.keys import LIBRARIES, installed_version, stage_key
from lablda_tasks.model import Model
from lablda_tasks.prepare import Corpus
from lablda_tasks.sources import public_source

Record = dict[str, Any]


@dataclass(frozen=True)
class Candidate:
    """What a run has made."""

    corpus: Corpus
    plan: Sealed
    model: Model
    inferred: Sealed
    evaluated: Sealed

    @property
    def key(self) -> str:
        return digest(self.plan.digest, self.evaluated.key)


@stage
def compare(job: Job, candidate: Candidate) -> Record:
    """Decide whether there is a new version, and whether it should become current."""
    # The latest, not the current: otherwise the next scheduled run would undo a rollback.
    latest = job.store.latest()
    if latest and latest.folder.key == candidate.key:
        return latest.record

    job.cache.builds += 1
    comparison = changes = None
    current = job.store.current()
    if current and current.has_model():
        from lablda_core.stages import compare as contrast

        new, old = candidate.model.folder.path, current.folder.path
        comparison = contrast.compare(candidate.corpus.prepared, new, old, threads=job.settings.threads)
        changes = contrast.changes(new, old)
    return _describe(job, candidate) | {
        "compared_with": current.number if current and comparison else None,
        "comparison": comparison,
        "changes": changes,
        "promoted": not (comparison and comparison["clearly_worse"]),
    }


@stage
def report(job: Job, candidate: Candidate, record: Record) -> Sealed:
    """Write the version's HTML report and its tables."""
    settings = job.settings.only(ReportSettings)
    folder = job.store.report_folder(record["version"])
    key = stage_key("report", settings, candidate.key, record["created"])

    def fill(out: Path) -> None:
        from lablda_core.report import write_report

        job.cache.builds += 1
        history = [version.record for version in job.store.versions() if version.number < record["version"]]
        made = (candidate.model.folder.path, candidate.inferred.path, candidate.evaluated.path)
        # The report's own settings may have changed since the version was made.
        shown = record | {"command": command_line(public_source(job.source), job.settings)}
        write_report(candidate.corpus.prepared, *made, shown, history, settings, out)

    job.store.create()
    return open_sealed(folder, key) or build_sealed(folder, key, fill, durable=True)


@stage
def publish(job: Job, candidate: Candidate, record: Record) -> Version:
    """Commit the version, point the stable paths at the current one, and drop the oldest."""
    version = job.store.latest()
    if not (version and version.number == record["version"] and version.folder.is_whole()):
        job.cache.builds += 1
        files = [candidate.model.folder.path / name for name in MODEL_FILES]
        files += [candidate.inferred.path / "predictions.parquet", candidate.plan.path / "label_map.parquet"]
        version = job.store.save(record, candidate.key, files)
    job.store.sync()
    job.store.trim(job.settings.keep_versions)
    return version


def _describe(job: Job, candidate: Candidate) -> Record:
    scores = json.loads((candidate.evaluated.path / "metrics.json").read_bytes())
    packages = {name: installed_version(name) for name in ["lablda", "prefect", *LIBRARIES.values()]}
    source = public_source(job.source)
    return {
        "name": job.name,
        "version": job.store.next_number(),
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "source": source,
        "command": command_line(source, job.settings),
        "settings": job.settings.model_dump(mode="json"),
        "inputs": candidate.corpus.inputs,
        "packages": {"python": platform.python_version()} | packages,
        "documents": scores["documents"],
        "metrics": scores["metrics"],
        "unknown_word_rate": scores["unknown_word_rate"],
        "stages": list(job.stages),
        "train_key": candidate.model.folder.key,
        "started_from": candidate.model.started_from,
    }
