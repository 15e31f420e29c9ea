"""Apply a model: to the corpus that it came from, or to new documents."""

from collections.abc import Iterator
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from lablda_core.pipeline.corpus import Corpus
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.ingest import Shards
from lablda_core.settings import PredictSettings
from lablda_core.tables import read_table, write_table
from lablda_core.workspace.outputs import File, Output
from lablda_core.workspace.versions import Model

if TYPE_CHECKING:
    from lablda_core.tagger import Tagger


class Predictions(Output):
    table = File("predictions.parquet")
    verdicts = File("verdicts.parquet")


@Stage
def infer(step: Step[PredictSettings], corpus: Corpus, model: Model) -> Predictions:
    """Tag every document, a block at a time, and note how each scorer did on the test documents."""
    documents, blocks = corpus.splits.read("id", "split", "labels"), corpus.counts.blocks
    work = partial(_tag_block, corpus, model, step.settings, step.job.settings.threads)
    verdicts = []

    def tagged() -> Iterator[pl.DataFrame]:
        pieces = [(number, documents[rows]) for number, rows in enumerate(blocks)]
        for predictions, judged in step.job.map(work, pieces):
            verdicts.append(judged)
            step.progress("Tagging", len(verdicts), len(blocks))
            yield predictions
        _load.cache_clear()

    with step.writing(Predictions) as out:
        write_table(tagged(), out.table)
        pl.concat(verdicts, rechunk=True).write_parquet(out.verdicts)
    return out


@lru_cache(maxsize=1)
def _load(folder: Path, digest: str) -> "Tagger":
    """`digest` keeps a worker from taking an earlier model in this folder for this one."""
    return Model.at(folder).load()


def _tag_block(
    corpus: Corpus,
    model: Model,
    settings: PredictSettings,
    threads: int | None,
    piece: tuple[int, pl.DataFrame],
) -> tuple[pl.DataFrame, pl.DataFrame]:
    from lablda_core.scoring.predictions import predictions_table

    (number, documents), tagger = piece, _load(model.path, model.digest)
    block = corpus.counts.blocks[number]
    batch = corpus.batch(np.arange(block.start, block.stop))
    # A run's metrics leave out the labels that the model lacks, and give their share as its coverage.
    tested = documents.select(pl.when(split="test").then("labels").otherwise([])).to_series()
    verdicts, picks, _ = tagger.evaluate(batch, tagger.plan.apply(tested), threads, settings)
    rows = documents.select("id", "split", has_text=pl.col("split") != "dropped")
    judged = pl.concat(table.with_columns(scorer=pl.lit(name)) for name, table in verdicts.items())
    return predictions_table(rows, picks, tagger.plan), judged


class Tags(Output):
    table = File("tags.parquet")


@Stage
def tag(step: Step[PredictSettings], shards: Shards, model: Model) -> Tags:
    """Tag the shards that this model has not seen."""
    write = partial(_tag_shard, model, step.settings, step.job.settings.threads)
    return step.each(Tags, [((model, content), partial(write, shard)) for shard, content in shards.files])


def _tag_shard(model: Model, settings: PredictSettings, threads: int | None, shard: Path, out: Tags) -> None:
    documents = read_table(shard)
    tags = _load(model.path, model.digest).tag(documents, settings, threads)
    tags.hstack(documents["source", "fingerprint"]).write_parquet(out.table)
