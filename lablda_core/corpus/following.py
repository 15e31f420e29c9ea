"""Reading one part by a record: that of the source it belongs to, or that of the model which is to tag it."""

import shlex
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.columns import Sample, choose_columns, choose_labels, label_candidates
from lablda_core.corpus.delimiters import NO_DELIMITER, cut_into_known
from lablda_core.corpus.documents import read_documents, recut
from lablda_core.corpus.faults import faults_of
from lablda_core.corpus.formats.table import Request, Table
from lablda_core.corpus.observations import Observations
from lablda_core.corpus.parts import Frame, Part, Skip, TextFiles
from lablda_core.corpus.reading import EMPTY_LABELS, Reading
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings


def read_part(
    part: Part, settings: SourceSettings, reading: Reading, seen: Observations
) -> Iterator[pl.DataFrame]:
    """Corpus frames of bounded size; at least one, though it may be empty."""

    def fitting(request: Request) -> Iterator[pl.DataFrame]:
        batches = table.batches(request)
        first = next(batches)
        if first.is_empty() or _fits(part, table, first.columns, reading, seen):
            yield first
            yield from batches

    with faults_of(part.name):
        table = part.open(settings, reading)
        yield from _documents(part, replace(table, batches=fitting), settings, reading, seen)


def read_new(
    part: Part,
    settings: SourceSettings,
    trained: Reading | None,
    seen: Observations,
    skip: Skip | None = None,
    is_label: Callable[[str], bool] | None = None,
) -> Iterator[pl.DataFrame]:
    """Documents to tag, read as the model's were. Labels are read only if `is_label` tells the model's."""
    trained = trained or Reading()
    reading = trained.under(settings).changed(split_column=None)
    reading = reading.changed(remove=reading.remove or part.usually_removed)
    with faults_of(part.name):
        table = part.open(settings, reading, skip)
        if isinstance(part, TextFiles):
            reading = reading.of_text_files()
        else:
            reading = _adapted(
                table, reading if is_label else reading.without_labels(), trained, bool(is_label)
            )
            for line in _stand_ins(reading, trained.under(settings), trained):
                seen.note(f"{part.name} lacks the model's {line}.")
        if not is_label:
            yield from _documents(part, table, settings, reading.without_labels(), seen)
        elif settings.label_delimiter:
            yield from _documents(part, table, settings, reading, seen)
        else:
            for documents in _documents(
                part, table, settings, reading.changed(label_delimiter=NO_DELIMITER), seen
            ):
                yield recut(documents, lambda cell: cut_into_known(cell, is_label, trained.label_delimiter))


def _stand_ins(reading: Reading, wanted: Reading, trained: Reading) -> Iterator[str]:
    """What a file to tag has in place of the model's columns. A plain `text` needs no saying."""
    own, asked = (list(map(names.key, each.content_columns)) for each in (reading, wanted))
    if not trained.layout.has_columns or (own == ["text"] != asked):
        return
    if asked and own != asked:
        lacking, found = (names.listed(each.content_columns) for each in (wanted, reading))
        yield f"{lacking}, so its text is {found}"
    if wanted.id_column and not reading.id_column and own != ["text"]:
        yield f"{wanted.id_column!r}, so its rows are numbered. Name their ids with --id-column"


def _documents(
    part: Part, table: Table, settings: SourceSettings, reading: Reading, seen: Observations
) -> Iterator[pl.DataFrame]:
    seen.see_file(table.layout, len(part.paths) or 1)
    if settings.ignore_split:
        reading = reading.changed(split_column=None)
    name = "" if isinstance(part, Frame) else part.name
    return read_documents(table, reading, seen, name, None if settings.ignore_split else part.split)


def _fits(part: Part, table: Table, columns: Sequence[str], reading: Reading, seen: Observations) -> bool:
    """Whether the part holds documents. One whose columns are not the source's is an error."""
    lacking = [
        name for name in (*reading.content_columns, *reading.label_columns) if not names.find(name, columns)
    ]
    if not lacking:
        return True
    head = table.labelled_head(reading.columns, reading.label_columns)
    if not (lacking := [name for name in lacking if not names.find(name, head.columns)]):
        return True
    has_no_labels = set(lacking) >= set(reading.label_columns) > set()
    if (has_no_labels or not names.header_score(head.columns, reading.content_columns)) and part.is_about(
        head.columns
    ):
        seen.note(f"Leaving out {part.name!r}, which describes the corpus and has no labelled documents.")
        return False
    spare = {column.name: column for column in head if not names.find(column.name, reading.columns)}
    if lacking == list(reading.label_columns) and (part.split == "test" or not label_candidates(spare)):
        seen.note(f"{part.name} has no {names.listed(lacking, 3)}, so its documents are unlabelled.")
        return True
    raise InputError(
        f"it lacks {names.listed(lacking)}, which the rest of the source has. Its columns are: "
        f"{names.listed(columns)}. Rename or add them, or move the file away."
    )


def _adapted(table: Table, wanted: Reading, trained: Reading, with_labels: bool) -> Reading:
    """Columns that the user named must be there. For the model's own, the usual ones may stand in."""

    def heads(columns: Sequence[str]) -> Sample:
        return {column.name: column for column in table.head(columns)}

    sample, asked = heads(wanted.columns), wanted.columns
    gone = [name for name in wanted.columns if name in trained.columns and not names.find(name, sample)]
    if lacking := [name for name in wanted.content_columns if name in gone]:
        rest = [name for name in wanted.content_columns if name not in gone]
        if rest and not names.find("text", sample):
            raise InputError(
                f"it lacks {names.listed(lacking)} of the model's {names.listed(wanted.content_columns)}. "
                f"Add that column, or tag with less text: --text-columns {shlex.quote(','.join(rest))}"
            )
        wanted = wanted.changed(text_columns=(), tokens_column=None)
    if wanted.id_column in gone:
        wanted = wanted.changed(id_column=None)
    if not set(wanted.label_columns).isdisjoint(gone):
        wanted = wanted.changed(label_columns=(), label_form=None, pool_by_text=False)
    reading, sample = choose_columns(
        lambda columns: sample if set(columns) <= set(asked) else heads(columns), wanted, False
    )
    if not with_labels:
        return reading
    try:
        reading = choose_labels(sample, reading)
    except InputError:
        if wanted.label_columns:
            raise
        return reading.without_labels()
    return reading.changed(
        empty_labels=EMPTY_LABELS if reading.empty_labels is None else reading.empty_labels
    )
