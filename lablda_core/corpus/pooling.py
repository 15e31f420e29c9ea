"""One document from the rows that a join or an annotation tool made of it."""

from collections.abc import Callable, Iterator
from itertools import chain, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from lablda_core.labels.usage import or_none
from lablda_core.report.wording import plural


def pool_rows(
    frames: Iterator[pl.DataFrame], by_text: bool, note: Callable[[str], None]
) -> Iterator[pl.DataFrame]:
    """Of rows with one id, text and split, the first stays, with the labels of all.

    Such rows may lie far apart, so a file of several frames waits on disk until all have been seen.
    """
    start = list(islice(frames, 2))
    if len(start) == 1:
        yield from _pooled(lambda: iter(start), _keys(start[0], by_text), note)
        return
    with TemporaryDirectory(prefix="lablda-") as folder:
        files, keys = [], []
        for number, frame in enumerate(chain(start, frames)):
            files.append(Path(folder, f"{number}.arrow"))
            frame.write_ipc(files[-1], compression="lz4")
            keys.append(_keys(frame, by_text))
        start.clear()
        yield from _pooled(lambda: (pl.read_ipc(file.read_bytes()) for file in files), pl.concat(keys), note)


def _keys(frame: pl.DataFrame, by_text: bool) -> pl.Series:
    name = pl.col("text").hash(1) if by_text else pl.col("id").hash()
    return frame.select(key=pl.struct(a=name, b=pl.col("text").hash(), c=pl.col("split").hash())).to_series()


def _pooled(
    frames: Callable[[], Iterator[pl.DataFrame]], keys: pl.Series, note: Callable[[str], None]
) -> Iterator[pl.DataFrame]:
    is_first = keys.is_first_distinct()
    if is_first.all():
        yield from frames()
        return
    rows = pl.DataFrame([keys, pl.concat(frame["labels"] for frame in frames())])
    pooled = pl.col("labels").explode().drop_nulls().unique(maintain_order=True)
    labels = or_none(rows.group_by("key", maintain_order=True).agg(pooled)["labels"])
    note(f"{len(keys):,} rows are {plural(len(labels), 'document')}: those that repeat one were pooled.")
    row = document = 0
    for frame in frames():
        kept = frame.filter(is_first[row : row + len(frame)])
        row, document = row + len(frame), document + len(kept)
        if len(kept):
            yield kept.with_columns(labels[document - len(kept) : document])
