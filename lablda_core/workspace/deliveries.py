"""The tags that a schedule has delivered to one table. They outlive their files in the inbox."""

import logging
import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from lablda_core.corpus.columns import listed
from lablda_core.files import atomic_path, check_replaceable, is_own, own_file
from lablda_core.tables import write_table
from lablda_core.workspace.artifacts import digest
from lablda_core.workspace.promotion.history import location_of
from lablda_core.workspace.versions import VersionStore

log = logging.getLogger(__name__)

_SAME_DOCUMENT = ["id", "fingerprint"]
_TAG_COLUMNS = ["id", "labels", "ranking", "reason"]
_BATCH_ROWS = 100_000


class Deliveries:
    """A ledger in the model's folder holds every row, so the table can be written again, in any format."""

    def __init__(self, store: VersionStore, root: Path, output: Path) -> None:
        self.output = output
        self.ledger = store.models / "tagged" / f"{digest(location_of(str(output), root))}.parquet"

    def deliver(self, tagged: Iterable[pl.LazyFrame], version: int) -> None:
        """Add the inbox's tags to the earlier ones, in place of any for the same id and text."""
        now = pl.lit(datetime.now(UTC).replace(microsecond=0))
        present = pl.concat(tagged).with_columns(version=pl.lit(version, pl.Int64))
        if self.ledger.exists():
            earlier, unchanged = pl.scan_parquet(self.ledger, glob=False), [*_SAME_DOCUMENT, "version"]
            times = earlier.group_by(unchanged).agg(pl.min("tagged_at"))
            present = present.join(times, on=unchanged, how="left", maintain_order="left")
            present = present.with_columns(pl.col("tagged_at").fill_null(now))
            # Rows from before there was a ledger have no fingerprint, and go by their id alone.
            by_id = earlier.filter(pl.col("fingerprint").is_null()).join(
                present, on="id", how="anti", maintain_order="left"
            )
            rest = earlier.drop_nulls("fingerprint").join(
                present, on=_SAME_DOCUMENT, how="anti", maintain_order="left"
            )
            rows = [by_id, rest, present]
        else:
            present = present.with_columns(tagged_at=now)
            rows = [
                *(table.join(present, on="id", how="anti", maintain_order="left") for table in self._adopt()),
                present,
            ]
        with atomic_path(self.ledger) as unfinished:
            pl.concat(rows, how="diagonal").select(present.collect_schema().names()).sink_parquet(unfinished)
        self._write()

    def _adopt(self) -> list[pl.LazyFrame]:
        """The rows of a table that was delivered without a ledger. One that is no Parquet is set aside."""
        if not (_holds_tags(self.output) or is_own(self.output)):
            return []
        aside = self.output.with_stem(f"{self.output.stem}-until-{datetime.now(UTC):%Y%m%d-%H%M%S}")
        self.output.rename(aside)
        log.warning("The tags that were delivered until now are also in %s.", aside)
        return (
            [pl.scan_parquet(aside, glob=False)]
            if aside.suffix.lower() == ".parquet" and _holds_tags(aside)
            else []
        )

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


def check_deliverable(output: Path) -> None:
    if not _holds_tags(output):
        check_replaceable(output)


def _holds_tags(table: Path) -> bool:
    """Whether it has just the columns that `predict` writes, as the first release's deliveries had."""
    if not table.is_file():
        return False
    if table.suffix.lower() == ".parquet":
        with suppress(pl.exceptions.PolarsError):
            return pl.scan_parquet(table, glob=False).collect_schema().names() == _TAG_COLUMNS
    with table.open("rb") as file:
        return re.match(rb'.?"id".*"labels".*"ranking".*"reason"(:.*)?$', file.readline(100_000)) is not None
