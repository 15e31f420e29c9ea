"""Which documents train the model, and which test it."""

import polars as pl

from lablda_core.corpus import assign_split
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.ingest import Shards
from lablda_core.settings import SplitSettings
from lablda_core.tables import read_table
from lablda_core.workspace.outputs import File, Output


class Splits(Output):
    documents = File("documents.parquet")

    def read(self, *columns: str) -> pl.DataFrame:
        """One row a document: id, labels (as found), split, fingerprint, shard and row."""
        return read_table(self.documents, *columns)

    def may_train(self, train_unlabelled: bool) -> pl.Series:
        """Which documents may shape the model. An unlabelled copy of a test document would leak it."""
        names, fingerprints = self.read("split", "fingerprint")
        is_training = names == "train"
        if not train_unlabelled:
            return is_training
        is_tested = fingerprints.is_in(fingerprints.filter(names == "test").implode())
        return is_training | ((names == "unlabelled") & ~is_tested)


@Stage
def split(step: Step[SplitSettings], shards: Shards) -> Splits:
    """Call each document train, test, unlabelled or dropped."""
    documents = shards.columns("id", "labels", "split", "fingerprint", "has_text")
    with step.writing(Splits) as out:
        documents = documents.with_columns(assign_split(documents, step.settings))
        documents.drop("has_text").write_parquet(out.documents)
    return out
