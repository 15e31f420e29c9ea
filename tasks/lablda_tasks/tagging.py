"""The task that tags a source with a saved model."""

from functools import partial
from pathlib import Path

from lablda_core.settings import PredictSettings
from lablda_core.versions import Version
from lablda_core.versions.store import MODEL
from lablda_tasks.job import Job, stage
from lablda_tasks.keys import stage_key
from lablda_tasks.prepare import Ingested

_TAGS = "tags.parquet"


@stage
def tag(job: Job, ingested: Ingested, version: Version, output: Path) -> int:
    """Tag the shards that this model has not seen, and write all tags to `output`. Returns how many."""
    import polars as pl

    from lablda_core.tables import write_table

    settings = job.settings.only(PredictSettings)
    wanted = [
        (
            stage_key("tagger", settings, version.folder.files[MODEL], shard.digest),
            partial(_tag_shard, version.folder.path / MODEL, shard.path, settings, job.settings.threads),
        )
        for shard in ingested.shards
    ]
    tables = [entry.path / _TAGS for entry in job.cache.get_many("tag", wanted, job.spread)]
    write_table((pl.read_parquet(table, glob=False) for table in tables), output)
    return sum(pl.scan_parquet(table, glob=False).select(pl.len()).collect().item() for table in tables)


def _tag_shard(model: Path, shard: Path, settings: PredictSettings, threads: int | None, out: Path) -> None:
    import polars as pl

    from lablda_core.tagger import Tagger

    documents = pl.read_parquet(shard, glob=False)
    Tagger.load(model).tag(documents, settings.top_k, threads=threads).write_parquet(out / _TAGS)
