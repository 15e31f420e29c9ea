"""Train a model on a prepared corpus, from the start or from the model before it."""

import shutil
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

import numpy as np
import polars as pl
from pydantic import BeforeValidator

from lablda_core.files import write_json
from lablda_core.pipeline.corpus import Corpus
from lablda_core.pipeline.job import Job
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.labels import Plan
from lablda_core.settings import ModelSettings
from lablda_core.tables import read_table
from lablda_core.workspace.artifacts import digest
from lablda_core.workspace.versions import Model
from lablda_core.workspace.warm_start import Start, choose_start, trained_as

if TYPE_CHECKING:
    from lablda_core.fitting import Fitting


class _Settings(ModelSettings):
    dask: Annotated[bool, BeforeValidator(bool)] = False  # distributed sampling gives another model


@Stage
def train(step: Step[_Settings], corpus: Corpus, plan: Plan, start: Start | None) -> Model:
    """Sample the topics, continuing from the current model where that is possible."""
    with step.writing(Model) as out:
        if twin := trained_as(step.job.store, step.key):
            # Training again would start from elsewhere, and so turn a lost cache into a new version.
            twin.files.copy_model(out)
        else:
            _fit(step, corpus, plan, start, out)
    return out


def start_for(job: Job, corpus: Corpus, plan: Plan) -> Start | None:
    """A model that was trained afresh on this very corpus is used again, and not continued from."""
    start, latest = choose_start(job.store) if job.settings.warm_start else None, job.store.latest()
    fresh, continued = (train.key(job.settings, (corpus, plan, each)) for each in (None, start))
    if latest and latest.record["train_key"] == continued:  # Another name's run may have filled the cache.
        return start
    return None if job.cache.holds(train.name, fresh) or trained_as(job.store, fresh) else start


def prepare_fitting(
    corpus: Corpus, plan: Plan, settings: ModelSettings, threads: int | None
) -> tuple["Fitting", pl.Series]:
    """The documents that train, and their fingerprints. A corpus that cannot fit is refused unread."""
    from lablda_core.archive import read_archive
    from lablda_core.fitting import Fitting, can_train
    from lablda_core.model.memory import refuse_if_over, training_bytes
    from lablda_core.scoring.examples import Examples, label_matrix
    from lablda_core.text.vocabulary import Vocabulary

    label_plan, (ids, tags, fingerprints) = plan.load(), corpus.splits.read("id", "labels", "fingerprint")
    labels, lengths = label_plan.apply(tags), read_table(corpus.counts.lengths)["words"].to_numpy()
    rows = np.flatnonzero(corpus.splits.may_train(settings.train_unlabelled))
    rows = rows[can_train(lengths[rows] > 0, labels.list.len().to_numpy()[rows] > 0, settings)]
    tokens = lengths[rows].sum(dtype=float)
    refuse_if_over(training_bytes(tokens), tokens)
    targets = label_matrix(labels.gather(rows), label_plan.labels)
    vocabulary = Vocabulary.from_members(read_archive(corpus.counts.vocabulary))
    examples = Examples(corpus.batch(rows), targets, vocabulary, ids.gather(rows), encoder=corpus.encoder)
    return Fitting(examples, label_plan, settings, threads), fingerprints.gather(rows).unique()


def _fit(step: Step[_Settings], corpus: Corpus, plan: Plan, start: Start | None, out: Model) -> None:
    from lablda_core.model.training import Runtime

    job, settings = step.job, step.settings.only(ModelSettings)
    fitting, trained = prepare_fitting(corpus, plan, settings, job.settings.threads)
    recipe = settings.model_dump(mode="json") | corpus.counts.about["settings"]
    earlier, chosen_on = start.earlier(fitting, recipe, trained) if start else (None, trained)

    checkpoints = job.cache.checkpoints(digest(step.key, start and start.version.artifact.digest))
    sweeper = job.cluster.sweeper() if job.cluster else None
    tagger = fitting.fit(
        Runtime(job.settings.threads, step.progress, checkpoints / "sampler.zip", sweeper), earlier
    )
    shutil.rmtree(checkpoints)

    tagger = replace(tagger, fingerprints=trained.sort().to_numpy())
    tagger.save(out.model, settings=recipe, reading=corpus.reading.model_dump())
    known = pl.concat([trained, chosen_on]).unique().sort().to_frame()
    known.with_columns(
        trained=pl.col("fingerprint").is_in(trained.implode()),
        chosen_on=pl.col("fingerprint").is_in(chosen_on.implode()),
    ).write_parquet(out.trained)
    started_from = start.version.number if start and earlier else None
    write_json(out.training, {"key": step.key, "started_from": started_from, "recipe": recipe})
