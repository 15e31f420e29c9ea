"""The tags that a schedule has delivered to one table. They outlive their files in the inbox."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from lablda_core.corpus.names import listed
from lablda_core.files import atomic_path, check_replaceable, is_own, own_file
from lablda_core.tables import write_table
from lablda_core.workspace.artifacts import digest
from lablda_core.workspace.promotion.history import location_of
from lablda_core.workspace.versions import VersionStore

log = logging.getLogger(__name__)

# An id that was made of a file's name and a row's number changes when a row is put above it.
_OWN_ID = pl.when(pl.col("id").str.starts_with(pl.col("source") + ":")).then(pl.lit("")).otherwise("id")
_DOCUMENT = pl.struct("source", "fingerprint", id=_OWN_ID)
_TAG_COLUMNS = ["id", "labels", "ranking", "reason"]
_BATCH_ROWS = 100_000


class Deliveries:
    """A ledger in the model's folder holds every row, so the table can be written again, in any format."""

    def __init__(self, store: VersionStore, root: Path, output: Path) -> None:
        self.output = output
        self.ledger = store.models / "tagged" / f"{digest(location_of(str(output), root))}.parquet"

    def deliver(self, tagged: Iterable[pl.LazyFrame], version: int) -> np.ndarray:
        """Add the inbox's tags to the earlier ones, in place of any for the same file, id and text.

        Returns the rows that had none before.
        """
        now = pl.lit(datetime.now(UTC).replace(microsecond=0))
        present = pl.concat(tagged).with_columns(version=pl.lit(version, pl.Int64))
        if self.ledger.exists():
            earlier = pl.scan_parquet(self.ledger, glob=False)
        else:
            earlier = self._adopt(present.with_columns(tagged_at=now).clear())
        earlier, present = (rows.with_columns(document=_DOCUMENT) for rows in (earlier, present))

        new = _without(present.with_row_index(), earlier, "document").select("index").collect().to_series()
        times = earlier.group_by("document", "version").agg(pl.min("tagged_at"))
        present = present.join(times, on=["document", "version"], how="left", maintain_order="left")
        # Rows from before there was a ledger have no source or fingerprint, and go by their id alone.
        adopted = _without(earlier.filter(pl.col("source").is_null()), present, "id")
        rows = [
            adopted,
            _without(earlier.drop_nulls("source"), present, "document"),
            present.with_columns(pl.col("tagged_at").fill_null(now)),
        ]
        with atomic_path(self.ledger) as unfinished:
            pl.concat([present.clear(), *rows], how="diagonal").drop("document").sink_parquet(unfinished)
        self._write()
        return new.to_numpy()

    def catch_up(self) -> None:
        """Write the table if it has been moved away, or tags are waiting that it could not take."""
        if self.ledger.exists() and not (
            self.output.exists() and self.output.stat().st_mtime >= self.ledger.stat().st_mtime
        ):
            self._write()

    def _adopt(self, empty: pl.LazyFrame) -> pl.LazyFrame:
        """Set aside a table that was delivered without a ledger, and take its rows if it is Parquet."""
        if not (_holds_tags(self.output) or is_own(self.output)):
            return empty
        aside = self.output.with_stem(f"{self.output.stem}-until-{datetime.now(UTC):%Y%m%d-%H%M%S}")
        self.output.rename(aside)
        log.warning("What %s held until now is in %s.", self.output.name, aside)
        if aside.suffix.lower() == ".parquet" and _holds_tags(aside):
            return pl.concat([empty, pl.scan_parquet(aside, glob=False)], how="diagonal")
        return empty

    def _write(self) -> None:
        rows = pl.scan_parquet(self.ledger, glob=False).drop("fingerprint")
        write_table(rows.collect_batches(chunk_size=_BATCH_ROWS), self.output, own_file)

    def repeated_ids(self) -> pl.Series:
        ids = pl.scan_parquet(self.ledger, glob=False).select("id").collect().to_series()
        repeated = ids.filter(ids.is_duplicated()).unique(maintain_order=True)
        if len(repeated):
            log.warning(
                "Some ids stand on more than one row of %s: %s.",
                self.output.name,
                listed(repeated.to_list(), 5),
            )
        return repeated


def _without(rows: pl.LazyFrame, others: pl.LazyFrame, key: str) -> pl.LazyFrame:
    return rows.join(others, on=key, how="anti", maintain_order="left")


def check_deliverable(output: Path) -> None:
    if not _holds_tags(output):
        check_replaceable(output)


def _holds_tags(table: Path) -> bool:
    """Whether it has just the columns that `predict` writes, as the first release's deliveries had."""
    with suppress(OSError, pl.exceptions.PolarsError):
        if table.suffix.lower() == ".parquet":
            columns = pl.scan_parquet(table, glob=False).collect_schema().names()
        elif table.suffix.lower() == ".jsonl":
            columns = pl.read_ndjson(table, n_rows=1).columns
        else:
            separator = "\t" if table.suffix.lower() == ".tsv" else ","
            columns = pl.scan_csv(table, separator=separator, glob=False).collect_schema().names()
        return columns in (_TAG_COLUMNS, [*_TAG_COLUMNS, "score"])
    return False
