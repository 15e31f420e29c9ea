"""Read documents for a model to tag, as its own were read."""

import shlex
from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.choosing.delimiters import NO_DELIMITER, cut_into_known
from lablda_core.corpus.choosing.exports import as_export
from lablda_core.corpus.choosing.labels import choose_labels
from lablda_core.corpus.choosing.sample import Sample
from lablda_core.corpus.choosing.text import choose_text
from lablda_core.corpus.documents import recut
from lablda_core.corpus.faults import faults_of
from lablda_core.corpus.following import documents_of
from lablda_core.corpus.formats.table import Table
from lablda_core.corpus.observations import Observations
from lablda_core.corpus.parts import Part, Skip, TextFiles
from lablda_core.corpus.reading import Reading
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings


def read_new(
    part: Part,
    settings: SourceSettings,
    trained: Reading,
    seen: Observations,
    skip: Skip | None = None,
    is_label: Callable[[str], bool] | None = None,
) -> Iterator[pl.DataFrame]:
    """Corpus frames. They have labels only if `is_label` tells which the model knows."""
    trained = trained.without_own_names()
    wanted = trained.under(settings, part.usually_removed).changed(split_column=None)
    wanted = wanted if is_label else wanted.without_labels()
    with faults_of(part.name):
        table = part.open(settings, wanted, skip)
        if isinstance(part, TextFiles):
            reading = wanted.of_text_files()
        else:
            reading = _adapted(table, wanted, trained, with_labels=bool(is_label))
            for lack in _stand_ins(reading, wanted):
                seen.note(f"{part.name} lacks the model's {lack}.")
        reading = reading if is_label else reading.without_labels()
        reading = reading.changed(label_delimiter=settings.label_delimiter or NO_DELIMITER)
        for documents in documents_of(part, table, reading, seen, with_split=False):
            if reading.removed_parts and (documents["text"].str.strip_chars() == "").any():
                removed = " and ".join(reading.removed_parts)
                seen.note(f"Some documents have no text once their {removed} are cut. Try --remove none.")
            if is_label and not settings.label_delimiter:
                documents = recut(
                    documents, partial(cut_into_known, is_known=is_label, usual=trained.label_delimiter)
                )
            yield documents


def _adapted(table: Table, wanted: Reading, trained: Reading, with_labels: bool) -> Reading:
    sample = Sample(lambda paths: [table.head(paths)], wanted.columns)
    # Columns that only the user has named must be there. For the model's own, the usual ones may stand in.
    gone = {name for name in wanted.columns if name in trained.columns and not names.find(name, sample)}
    sample, wanted = as_export(
        sample, _without(gone, wanted, has_plain_text=bool(names.find("text", sample)))
    )
    reading = choose_text(sample, wanted)
    try:
        return choose_labels(sample, reading) if with_labels else reading
    except InputError:
        if wanted.label_columns:
            raise
        return reading.without_labels()


def _without(gone: set[str], wanted: Reading, has_plain_text: bool) -> Reading:
    if lacking := [name for name in wanted.content_columns if name in gone]:
        rest = [name for name in wanted.content_columns if name not in gone]
        if rest and not has_plain_text:
            raise InputError(
                f"it lacks {names.listed(lacking)} of the model's {names.listed(wanted.content_columns)}. "
                f"Add that column, or tag with less text: --text-columns {shlex.quote(','.join(rest))}"
            )
        wanted = wanted.changed(text_columns=(), tokens_column=None)
    if wanted.id_column in gone:
        wanted = wanted.changed(id_column=None)
    if gone.intersection(wanted.label_columns):
        wanted = wanted.changed(label_columns=(), label_form=None, pool_by_text=False)
    return wanted


def _stand_ins(reading: Reading, wanted: Reading) -> Iterator[str]:
    """What a file has in place of the model's columns. Plain `text` with no `id` needs no saying."""
    found, asked = (list(map(names.key, each.content_columns)) for each in (reading, wanted))
    if asked and found not in (asked, ["text"]):
        lacking = names.listed(wanted.content_columns)
        yield f"{lacking}, so its text is {names.listed(reading.content_columns)}"
    if wanted.id_column and not reading.id_column and (found != ["text"] or wanted.id_column != "id"):
        yield f"{wanted.id_column!r}, so its rows are numbered. Name their ids with --id-column"
