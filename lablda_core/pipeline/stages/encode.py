"""From text to an encoder's vectors, shard by shard."""

from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from lablda_core.encoder.encoding import Encoder
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.ingest import Shards
from lablda_core.settings import Group
from lablda_core.tables import read_table
from lablda_core.workspace.artifacts import read_artifact
from lablda_core.workspace.outputs import Output


class Vectors(Output):
    """A folder for each shard. Its one table is named for the encoder, and has `fingerprint` and `vector`."""

    def table(self, encoder: Encoder) -> Path:
        return self.path / f"{encoder.digest}.parquet"

    def take(self, places: pl.DataFrame, encoder: Encoder) -> np.ndarray:
        """The vectors of the documents at each `shard` and `row`."""
        pieces, by_shard = self.pieces(), places.group_by("shard", maintain_order=True).agg("row").iter_rows()
        tables = (read_table(pieces[shard].table(encoder), "vector")[rows] for shard, rows in by_shard)
        return pl.concat(tables).to_series().to_numpy(writable=True)


@Stage
def encode(step: Step[Group], shards: Shards, encoder: Encoder) -> Vectors:
    """Encode the documents that no earlier run has encoded."""
    entries = map(read_artifact, step.job.cache.folder.glob(f"{step.name}-*"))
    earlier = [Vectors.at(each.path).table(encoder) for each in entries if each and each.is_whole()]
    write = partial(_encode, encoder, list(filter(Path.exists, earlier)), step.job.settings.threads)
    return step.each(
        Vectors, [((encoder, content), partial(write, shard)) for shard, content in shards.files]
    )


def _encode(encoder: Encoder, earlier: list[Path], threads: int | None, shard: Path, out: Vectors) -> None:
    documents = read_table(shard, "fingerprint", "text")
    is_wanted = pl.col("fingerprint").is_in(documents["fingerprint"].implode())
    known = [pl.scan_parquet(earlier, glob=False).filter(is_wanted).collect()] if earlier else []
    new = documents.unique("fingerprint", maintain_order=True)
    new = new.join(known[0], on="fingerprint", how="anti", maintain_order="left") if known else new
    vectors = pl.concat(
        [*known, new.select("fingerprint", vector=pl.Series(encoder.encode(new["text"], threads)))]
    )
    table = documents.select("fingerprint").join(
        vectors.unique("fingerprint"), on="fingerprint", maintain_order="left"
    )
    table.rechunk().write_parquet(out.table(encoder), compression="uncompressed", statistics=False)
