"""Tasks that train a model, apply it and score it."""

import json
import shutil
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from lablda_core.settings import ModelSettings, PredictSettings
from lablda_core.stages.prepared import Prepared
from lablda_core.versions import Version
from lablda_core.versions.folders import Sealed, digest
from lablda_core.versions.store import MODEL_FILES
from lablda_tasks.job import Job, stage
from lablda_tasks.keys import stage_key
from lablda_tasks.prepare import Corpus

_ORIGIN = "origin.json"


@dataclass(frozen=True)
class Model:
    folder: Sealed
    started_from: int | None

    @property
    def digest(self) -> str:
        return digest([self.folder.files[name] for name in MODEL_FILES])


@stage
def train(job: Job, corpus: Corpus, plan: Sealed) -> Model:
    """Sample the topics, continuing from the current model where that is possible."""
    settings = job.settings.only(ModelSettings)
    # Distributed sampling is approximate, so its model must not answer a call for a local one.
    key = stage_key("stages.train", settings, corpus.digest, plan.digest, bool(job.cluster))
    previous = job.store.current() if job.settings.warm_start else None
    if previous and previous.has_model() and not (job.cache.find("train", key) or _trained_as(job, key)):
        # A continued model belongs to this name's history. It must not answer a call for a fresh one.
        key = digest(key, job.name)
    else:
        previous = None

    def fill(out: Path) -> None:
        if twin := _trained_as(job, key):
            # Training again would start from elsewhere, and so turn a lost cache into a new version.
            for name in MODEL_FILES:
                shutil.copyfile(twin.folder.path / name, out / name)
            started_from = twin.record["started_from"]
        else:
            started_from = _sample(job, corpus.prepared, plan, settings, previous, key, out)
        (out / _ORIGIN).write_text(json.dumps(started_from))

    folder = job.cache.get("train", key, fill)
    return Model(folder, json.loads((folder.path / _ORIGIN).read_bytes()))


@stage
def infer(job: Job, corpus: Corpus, model: Model) -> Sealed:
    """Tag every document."""
    settings = job.settings.only(PredictSettings)

    def fill(out: Path) -> None:
        from lablda_core.stages.infer import infer

        options: dict[str, Any] = {"threads": job.settings.threads, "progress": job.progress}
        if job.cluster:
            options["spread"] = job.cluster.map
        infer(corpus.prepared, model.folder.path, settings, out, **options)

    return job.cache.get("infer", stage_key("stages.infer", settings, corpus.digest, model.digest), fill)


@stage
def evaluate(job: Job, corpus: Corpus, model: Model, inferred: Sealed) -> Sealed:
    """Score the tags of the test documents, and the topics."""

    def fill(out: Path) -> None:
        from lablda_core.stages.evaluate import evaluate

        evaluate(corpus.prepared, model.folder.path, inferred.path, out, threads=job.settings.threads)

    key = stage_key("stages.evaluate", None, corpus.digest, model.digest, inferred.key)
    return job.cache.get("evaluate", key, fill)


@stage
def trials(job: Job, corpus: Corpus, plan: Sealed) -> list[dict[str, Any]]:
    """Score each candidate's settings on validation documents. Returns the results, best first."""
    from lablda_core.stages.tune import candidates, trial

    given = job.settings.model_dump(include=set(ModelSettings.model_fields), exclude_unset=True)
    threads = 1 if job.settings.dask == "local" else job.settings.threads
    wanted = [
        (
            stage_key("stages.tune", settings, corpus.digest, plan.digest),
            partial(trial, corpus.prepared, plan.path, settings, threads=threads),
        )
        for settings in candidates(ModelSettings(**given))
    ]
    entries = job.cache.get_many("trial", wanted, job.spread)
    results = [json.loads((entry.path / "trial.json").read_bytes()) for entry in entries]
    return sorted(results, key=lambda result: -result["lrap"])


def _trained_as(job: Job, key: str) -> Version | None:
    twins = (version for version in job.store.versions() if version.record["train_key"] == key)
    return next((version for version in twins if version.has_model()), None)


def _sample(
    job: Job,
    prepared: Prepared,
    plan: Sealed,
    settings: ModelSettings,
    previous: Version | None,
    key: str,
    out: Path,
) -> int | None:
    """Train into `out`. Returns the version that training continued from, if it did."""
    from lablda_core.stages.train import train

    checkpoints = job.cache.checkpoints(digest(key, previous and previous.folder.digest))
    train(
        prepared,
        plan.path,
        settings,
        out,
        previous=previous.folder.path if previous else None,
        checkpoints=checkpoints,
        threads=job.settings.threads,
        progress=job.progress,
        client=job.cluster.client if job.cluster else None,
    )
    shutil.rmtree(checkpoints)
    continued = json.loads((out / "training.json").read_bytes())["continued"]
    return previous.number if previous and continued else None
