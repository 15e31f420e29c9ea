"""Parquet, a few pages at a time."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from lablda_core.corpus import limits
from lablda_core.corpus.decoding import seekable
from lablda_core.errors import InputError

_BUFFER_BYTES = 1 << 20


def read(path: Path) -> Iterator[pl.DataFrame]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with (
            seekable(path) as plain,
            pq.ParquetFile(plain, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file,
        ):
            if not file.metadata.num_rows:
                yield pl.DataFrame(file.schema_arrow.empty_table())
                return
            groups = (file.metadata.row_group(number) for number in range(file.num_row_groups))
            row_bytes = max(group.total_byte_size // max(group.num_rows, 1) for group in groups)
            rows = max(1, min(limits.BATCH_ROWS, limits.BATCH_BYTES // max(row_bytes, 1)))
            for batch in file.iter_batches(rows, use_threads=False):
                yield pl.DataFrame(batch)
    except (pa.ArrowException, OSError) as error:
        if getattr(error, "errno", None):  # the disk's fault, not the file's
            raise
        raise InputError("it is cut short or damaged as a Parquet file. Export or copy it again.") from None
