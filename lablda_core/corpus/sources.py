"""A whole source as documents, outside the pipeline."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.documents import OTHER_COLUMNS
from lablda_core.corpus.faults import faults_of
from lablda_core.corpus.following import read_part
from lablda_core.corpus.formats.table import Request
from lablda_core.corpus.formats.values import frame_batches
from lablda_core.corpus.locating import locate
from lablda_core.corpus.new_documents import read_new
from lablda_core.corpus.observations import Observations
from lablda_core.corpus.parts import Frame, Part
from lablda_core.corpus.reading import Reading
from lablda_core.corpus.survey import survey
from lablda_core.errors import InputError
from lablda_core.labels.usage import without_none
from lablda_core.settings.source import SourceSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Inspection:
    reading: Reading
    seen: Observations
    documents: int
    first_rows: pl.DataFrame


def read_corpus(source: Any = None, **settings: Any) -> pl.DataFrame:
    """A whole corpus, with the columns id, text, labels and split (and tokens, if it came as tokens).

    `settings` are those of the command line, such as `text_columns=["title", "body"]`.
    """
    documents = pl.concat(stream_corpus(source, SourceSettings.parse(**settings)))
    return documents.with_columns(without_none(documents["labels"]))


def stream_corpus(source: Any, settings: SourceSettings) -> Iterator[pl.DataFrame]:
    """Corpus frames of bounded size, from a path, glob, URL, name, or Polars or pandas frame."""
    with _parts_of(source, settings, seen := Observations()) as parts:
        reading = survey(parts, settings, if_unlabelled=log.info)
        yield from _joined(read_part(part, settings, reading, seen) for part in parts)
    _warn(seen)


def stream_new(
    source: Any,
    settings: SourceSettings,
    trained: Reading | None,
    is_label: Callable[[str], bool] | None = None,
    kept: tuple[str, ...] = (),
) -> Iterator[pl.DataFrame]:
    """Corpus frames for a model to tag. They have labels only if `is_label` knows the model's.

    If any columns are to be `kept`, they are among the frames' other columns.
    """
    reading = (trained or Reading()).changed(kept_columns=kept)
    with _parts_of(source, settings, seen := Observations()) as parts:
        yield from _joined(
            (read_new(part, settings, reading, seen, is_label=is_label) for part in parts), bool(kept)
        )
    _warn(seen)


def inspect_source(
    source: Any, settings: SourceSettings, remembered: Reading | None, rows: int
) -> Inspection:
    """All of it is read, so that no fault is left for training to find."""
    sorting = remembered.with_named_format(settings) if remembered else settings
    with _parts_of(source, sorting, seen := Observations()) as parts:
        reading = survey(parts, settings, remembered, seen.note)
        documents, first = 0, []
        for frame in _joined(read_part(part, settings, reading, seen) for part in parts):
            first += [frame.head(rows - documents)] if documents <= rows else []
            documents += len(frame)
    return Inspection(reading, seen, documents, pl.concat(first))


def save_frame(frame: Any, settings: SourceSettings, path: Path) -> None:
    """Write a user's frame as a file that reads as the frame does, so that the model knows its columns."""
    part = _as_part(frame)
    # The file will hold nested values flattened, so every path that may be wanted is followed now.
    paths = [path for export in names.EXPORTS for path in (*export.text, *export.labels)]
    request = Request([*Reading().under(settings).columns, *paths])
    with faults_of(part.name):
        (table,) = frame_batches(part.frame, request, rows=max(len(part.frame), 1))
    has_ids = settings.id_column or names.likeliest("id", table.columns)
    (table if has_ids else table.with_row_index("id", offset=1)).write_parquet(path)


@contextmanager
def _parts_of(source: Any, settings: SourceSettings, seen: Observations) -> Iterator[list[Part]]:
    if source is None or isinstance(source, str | os.PathLike):
        with tempfile.TemporaryDirectory(prefix="lablda-") as scratch:
            yield locate(None if source is None else os.fspath(source), settings, Path(scratch), seen.note)
    else:
        yield [_as_part(source)]


def _as_part(frame: Any) -> Frame:
    frame = frame.collect() if isinstance(frame, pl.LazyFrame) else frame
    if not hasattr(frame, "columns"):
        raise InputError(f"A source is a path, a URL or a data frame, not a {type(frame).__name__}.")
    return Frame("the frame", frame)


def _joined(parts: Iterator[Iterator[pl.DataFrame]], with_others: bool = False) -> Iterator[pl.DataFrame]:
    empty = True
    for documents in chain.from_iterable(parts):
        if documents.height:
            empty = False
            yield documents if with_others else documents.drop(OTHER_COLUMNS, strict=False)
    if empty:
        raise InputError("The source holds no documents.")


def _warn(seen: Observations) -> None:
    for line in seen.warnings():
        log.warning("%s", line)
