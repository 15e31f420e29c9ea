"""What a run has to say for itself, as data and in words."""

from typing import Any

from lablda_core.corpus.observations import as_lines, describe_reading
from lablda_core.pipeline.job import Job
from lablda_core.report.outcomes import describe_metrics
from lablda_core.workspace.versions import Version

_CLEARLY_WORSE = "It is clearly worse."  # the only reason that the first release had, and did not record


def outcome_of(job: Job, version: Version, is_new: bool) -> dict[str, Any]:
    """The object that `lablda run --json` prints."""
    record, current = version.record, job.store.current()
    return {
        "model": str(version.files.model),
        "report": str(job.store.report(version.number).page),
        "predictions": str(version.files.predictions),
        "label_map": str(version.files.label_map),
        "documents": record["documents"],
        "metrics": record["metrics"],
        "reading": job.reading.model_dump(mode="json"),
        "how_read": describe_reading(job.reading, job.seen),
        "corrections": job.corrections.counts if job.corrections else None,
        "stages": job.stages,
        "name": job.name,
        "version": version.number,
        "new_version": is_new,
        "started_from": record["started_from"],
        "comparison": record["comparison"],
        "promoted": record["promoted"],
        "held_back": record.get("held_back", [_CLEARLY_WORSE]) if job.store.is_held_back(version) else [],
        "current_version": current.number if current else None,
        "current_model": str(job.store.current_model),
        "current_report": str(job.store.current_report),
    }


def headline(outcome: dict[str, Any]) -> str:
    name, number, current = outcome["name"], outcome["version"], outcome["current_version"]
    if reasons := outcome["held_back"]:
        return (
            f"Version {number} of {name} is {'' if outcome['new_version'] else 'still '}held back, "
            f"and version {current} stays current. {' '.join(reasons)} "
            f"If the change is meant, accept it with: lablda promote {number} --name {name}"
        )
    if not outcome["new_version"]:
        return f"Nothing has changed since version {number} of {name}. Version {current} is current."
    start = f", continued from version {outcome['started_from']}," if outcome["started_from"] else ""
    return f"Version {number} of {name}{start} is now current."


def describe(outcome: dict[str, Any]) -> str:
    documents, metrics = outcome["documents"], outcome["metrics"]
    splits = ", ".join(
        f"{documents[split]:,} {split}" for split in ("train", "test", "unlabelled", "dropped")
    )
    rows = dict(outcome["how_read"])
    if corrected := outcome["corrections"]:
        rows["Corrections"] = f"{corrected['relabelled']:,} relabelled, {corrected['added']:,} added"
    rows |= {
        "Documents": f"{documents['read']:,} read: {splits}",
        "Test scores": describe_metrics(metrics) or "none, as there are no test documents",
        "Model": outcome["model"],
        "Predictions": outcome["predictions"],
        "Report": outcome["report"],
    }
    return as_lines(rows)
