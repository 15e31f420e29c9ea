"""Lay people's corrections over the source's labels."""

import logging
import shutil
from functools import partial

import polars as pl

from lablda_core.corpus.names import listed
from lablda_core.files import file_digest
from lablda_core.labels import LabelPlan
from lablda_core.labels.info import LabelInfo, labels_by_name
from lablda_core.pipeline.job import Job
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.ingest import Shards
from lablda_core.review.answers import read_answers
from lablda_core.review.ledger import Ledger
from lablda_core.review.matching import Documents
from lablda_core.settings import Group
from lablda_core.tables import read_table
from lablda_core.workspace.artifacts import digest

log = logging.getLogger(__name__)


class Corrections:
    """The model's ledger, with the run's own sheet taken in, as it bears on these shards."""

    def __init__(self, job: Job, shards: Shards, info: dict[str, LabelInfo]) -> None:
        table = shards.columns("id", "fingerprint", "labels").with_row_index("place")
        documents = Documents(
            table, lambda rows: shards.take(rows, "text").to_series(), bool(job.reading.id_column)
        )
        self.ledger, sheet = Ledger.load(job.store.corrections), job.settings.corrections
        if sheet and file_digest(sheet) != self.ledger.last_sheet:
            tags = {
                *pl.concat([table["labels"], self.ledger.rows["labels"]]).explode().drop_nulls().unique(),
                *info,
            }
            answers = read_answers(sheet, job.reading, tags, labels_by_name(info))
            self.ledger = self.ledger.taking(answers, documents, sheet.name, file_digest(sheet))
        known, others = documents.match(self.ledger.rows)
        self.relabelled, self.added = known.select("shard", "row", labels="answer"), others.drop_nulls("text")
        self.digest = digest(self.relabelled.write_json(), self.added.write_json())

    def __bool__(self) -> bool:
        return any(self.counts.values())

    @property
    def counts(self) -> dict[str, int]:
        return {"relabelled": len(self.relabelled), "added": len(self.added)}

    def warn_of_pruned(self, plan: LabelPlan) -> None:
        tags = (
            pl.concat([self.relabelled["labels"], self.added["labels"]])
            .explode()
            .drop_nulls()
            .unique()
            .sort()
        )
        accounted = {None, *plan.labels}  # dropped by a rule, or kept
        if pruned := [tag for tag in tags if plan.label_of(tag) not in accounted]:
            log.warning(
                "Corrections use labels that are pruned, and so not learned: %s. Mend their spelling, "
                "label more such documents, or lower --min-label-docs.",
                listed(pruned, 10),
            )


@Stage
def correct(step: Step[Group], shards: Shards, corrections: Corrections) -> Shards:
    """Give corrected documents their new labels, and add the new documents in a shard of their own."""
    pieces, first = [], 0
    for part in shards.pieces():
        own = corrections.relabelled.with_columns(pl.col("shard") - first)
        own = own.filter(pl.col("shard").is_between(0, len(part.files) - 1))
        pieces.append(((part.digest, own.write_json()), partial(_relabel, part, own)))
        first += len(part.files)
    if len(added := corrections.added.select("id", "text", "labels", split=pl.lit("train"))):
        if step.job.reading.tokens_column:
            added = added.with_columns(tokens=pl.col("text").str.extract_all(r"\S+"))
        pieces.append(((added.write_json(), ""), partial(_add, added)))
    return step.each(Shards, pieces)


def _relabel(part: Shards, relabelled: pl.DataFrame, out: Shards) -> None:
    shutil.copytree(part.path, out.path, dirs_exist_ok=True, ignore=shutil.ignore_patterns(".*"))
    for (number,), rows in relabelled.partition_by("shard", as_dict=True).items():
        shard = part.files[number][0]
        documents = (
            read_table(shard)
            .with_row_index("row")
            .update(rows.select(pl.col("row").cast(pl.get_index_type()), "labels"), on="row")
        )
        documents.drop("row").write_parquet(out.path / shard.name, compression="lz4")


def _add(documents: pl.DataFrame, out: Shards) -> None:
    out.write(0, documents)
