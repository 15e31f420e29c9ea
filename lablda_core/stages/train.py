"""Train a model on a prepared corpus, from the start or from the model before it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from lablda_core.fitting import Earlier, fit_tagger
from lablda_core.labels import LabelPlan
from lablda_core.model.memory import refuse_if_over, training_bytes
from lablda_core.model.training import Runtime
from lablda_core.progress import Progress, silent
from lablda_core.scoring.examples import Examples, label_matrix
from lablda_core.settings import ModelSettings
from lablda_core.stages.files import (
    MODEL,
    WordCounts,
    may_train,
    read_documents,
    read_json,
    read_plan,
    read_table,
    read_vocabulary,
    rows_where,
    write_json,
)
from lablda_core.stages.prepared import Prepared
from lablda_core.tagger import Tagger

# Shares of the training documents: those that the earlier model trained on, and those that it validated on.
_ENOUGH_TO_CONTINUE = 0.25
_ENOUGH_TO_KEEP_CHOICES = 2 / 3
_ALWAYS_VALIDATED = 25_000  # documents; with fewer, validating is quick, and new ones still improve it


def train(
    prepared: Prepared,
    labels: Path,
    settings: ModelSettings,
    out: Path,
    *,
    previous: Path | None = None,
    checkpoints: Path | None = None,
    threads: int | None = None,
    progress: Progress = silent,
    client: Any = None,
) -> None:
    """`previous` is an earlier `out`, to continue from if its settings and data are near enough.

    With a Dask `client`, the sweeps run on its workers.
    """
    plan = read_plan(labels)
    examples, trained = training_examples(prepared, plan, settings)
    recipe = settings.model_dump(mode="json") | WordCounts(prepared).about["settings"]
    earlier, chosen_on = None, trained
    if previous and read_json(previous / "training.json")["recipe"] == recipe:
        old = read_table(previous / "trained.parquet")
        if _overlap(old.filter("trained")["fingerprint"], trained) >= _ENOUGH_TO_CONTINUE:
            before, choosers = Tagger.load(previous / MODEL), old.filter("chosen_on")["fingerprint"]
            is_large = len(trained) > _ALWAYS_VALIDATED
            same_task = is_large and (before.labels, before.ranker.single_label) == (
                plan.labels,
                examples.single_label,
            )
            keep = (
                same_task
                and before.ranker.is_calibrated
                and _overlap(choosers, trained) >= _ENOUGH_TO_KEEP_CHOICES
            )
            earlier, chosen_on = Earlier(before, keep), choosers if keep else trained

    runtime = Runtime(threads, progress, checkpoints and checkpoints / "sampler.zip")
    if client:
        from lablda_core.model.distributed import ClusterSweeper

        runtime = replace(runtime, sweeper=ClusterSweeper(client))
    tagger = fit_tagger(examples, read_vocabulary(prepared), plan, settings, runtime, earlier)

    tagger.save(out / MODEL, settings=recipe)
    known = pl.concat([trained, chosen_on]).unique().sort().to_frame()
    known.with_columns(
        trained=pl.col("fingerprint").is_in(trained.implode()),
        chosen_on=pl.col("fingerprint").is_in(chosen_on.implode()),
    ).write_parquet(out / "trained.parquet")
    facts = {"continued": bool(earlier), "sweeps": tagger.topics.trace[-1][0], "recipe": recipe}
    write_json(out / "training.json", facts)


def training_examples(
    prepared: Prepared, plan: LabelPlan, settings: ModelSettings
) -> tuple[Examples, pl.Series]:
    """The documents that train, and their fingerprints. A corpus that cannot fit is refused unread."""
    documents, counts = read_documents(prepared.split, "labels", "split", "fingerprint"), WordCounts(prepared)
    documents = documents.with_columns(plan.apply(documents["labels"]), has_words=counts.entries > 0)
    has_labels = pl.col("labels").list.len() > 0
    wanted = may_train(settings.train_unlabelled) & (has_labels | settings.train_unlabelled)
    rows = rows_where(documents.select(wanted & pl.col("has_words")).to_series())
    tokens = counts.lengths[rows].sum(dtype=float)
    refuse_if_over(training_bytes(tokens), tokens)
    labelled = label_matrix(documents["labels"].gather(rows), plan.labels)
    return Examples(counts.take(rows), labelled), documents["fingerprint"].gather(rows).unique()


def _overlap(old: pl.Series, new: pl.Series) -> float:
    return float(new.is_in(old.implode()).sum()) / max(len(old), len(new))
