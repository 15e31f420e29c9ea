"""Read one part of a source by the source's record. A file that does not fit it is an error."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.choosing.labels import could_be_labels
from lablda_core.corpus.choosing.sample import Sample
from lablda_core.corpus.documents import read_documents
from lablda_core.corpus.faults import faults_of
from lablda_core.corpus.formats.table import Request, Table
from lablda_core.corpus.observations import Observations
from lablda_core.corpus.parts import Frame, Part
from lablda_core.corpus.reading import Reading
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings


def read_part(
    part: Part, settings: SourceSettings, reading: Reading, seen: Observations
) -> Iterator[pl.DataFrame]:
    """Corpus frames of bounded size; at least one, though it may be empty."""

    def fitting(request: Request) -> Iterator[pl.DataFrame]:
        batches = table.batches(request)
        first = next(batches)
        if reading.id_column and first.height and not names.find(reading.id_column, first.columns):
            seen.note(f"{part.name} has no {reading.id_column!r}, so its rows are numbered.")
        if (
            first.is_empty()
            or not _lacking(reading, first.columns)
            or _is_read_anyway(part, table, reading, seen)
        ):
            yield first
            yield from batches

    with faults_of(part.name):
        table = part.open(settings, reading)
        yield from documents_of(
            part, replace(table, batches=fitting), reading, seen, not settings.ignore_split
        )


def documents_of(
    part: Part, table: Table, reading: Reading, seen: Observations, with_split: bool
) -> Iterator[pl.DataFrame]:
    seen.see_file(table.layout, len(part.paths) or 1)
    name = "" if isinstance(part, Frame) else part.name
    if with_split:
        return read_documents(table, reading, seen, name, part.split)
    return read_documents(table, reading.changed(split_column=None), seen, name)


def _lacking(reading: Reading, columns: Sequence[str]) -> list[str]:
    return [
        name for name in (*reading.content_columns, *reading.label_columns) if not names.find(name, columns)
    ]


def _is_read_anyway(part: Part, table: Table, reading: Reading, seen: Observations) -> bool:
    """A file that lacks a column may be unlabelled, or no part of the corpus. Any other is an error."""
    sample = Sample(lambda paths: [table.labelled_head(paths, reading.label_columns)], reading.columns)
    columns = list(sample)
    if not (lacking := _lacking(reading, columns)):  # JSON may bring a key late
        return True
    is_unlabelled = lacking == list(reading.label_columns)
    has_text = names.header_score(columns, reading.content_columns)
    if (set(lacking) >= set(reading.label_columns) or not has_text) and part.is_about(columns):
        seen.note(f"Leaving out {part.name!r}, which describes the corpus and has no labelled documents.")
        return False
    spare = (name for name in columns if not names.find(name, reading.columns))
    if is_unlabelled and (part.split == "test" or not any(could_be_labels(sample, name) for name in spare)):
        seen.note(f"{part.name} has no {names.listed(lacking, 3)}, so its documents are unlabelled.")
        return True
    raise InputError(
        f"it lacks {names.listed(lacking)}, which the rest of the source has. Its columns are: "
        f"{names.listed(columns)}. Rename or add them, or move the file away."
    )
