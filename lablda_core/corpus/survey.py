"""Decide how a whole source is read: by the settings, then by the model's record, then by a look at it."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import methodcaller

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.cells import WORDS
from lablda_core.corpus.choosing.delimiters import NO_DELIMITER, delimiter_name, find_delimiter
from lablda_core.corpus.choosing.exports import as_export
from lablda_core.corpus.choosing.labels import NoLabels, choose_labels
from lablda_core.corpus.choosing.sample import Sample
from lablda_core.corpus.choosing.text import choose_text
from lablda_core.corpus.decoding import is_unicode, shared_encoding
from lablda_core.corpus.documents import as_text, columns_in
from lablda_core.corpus.faults import faults_of
from lablda_core.corpus.formats.table import Request, Table
from lablda_core.corpus.parts import Part, TextFiles
from lablda_core.corpus.reading import Reading
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings

_FILES_SAMPLED = 20
_ENOUGH_CELLS = 100_000
_ONE_DOCUMENT = "it is one plain document, with no labels. If it holds many, name its --input-format."


def survey(
    parts: Sequence[Part],
    settings: SourceSettings,
    remembered: Reading | None = None,
    if_unlabelled: Callable[[str], None] | None = None,
) -> Reading:
    """If no one column is called what labels are, that is an error, or else `if_unlabelled` is told."""
    recalled = remembered.without_own_names() if remembered else Reading()
    reading = _with_encoding(parts, recalled.under(settings, parts[0].usually_removed))
    if isinstance(parts[0], TextFiles):
        return reading.of_text_files()

    files = _DataFiles(parts, settings, reading)
    sample = Sample(files.heads, reading.columns)
    with faults_of(files.first.name):
        layout = files.open(files.first).layout
        if remembered and remembered.layout.has_columns == layout.has_columns:
            reading = _recalled(reading, sample, settings)
        else:
            reading = reading.changed(layout=layout).laid_out(
                encoding=reading.layout.encoding or layout.encoding
            )
        sample, reading = as_export(sample, reading)
        reading = choose_text(sample, reading)
        # Ids that one export lacks may come back in the next.
        reading = reading.changed(id_column=reading.id_column or recalled.id_column)
        try:
            reading = choose_labels(sample, reading)
        except NoLabels as doubt:
            why = _ONE_DOCUMENT if layout.format == "text" else str(doubt)
            if not if_unlabelled:
                raise InputError(why) from None
            if_unlabelled(f"In {files.first.name}, {why}")
            return reading.without_labels()

    if settings.label_delimiter or not _may_need_cutting(reading, sample):
        return reading
    if reading.named_format == "mallet":
        return reading.changed(label_delimiter=reading.label_delimiter or " ")
    cells = {part.name: files.count_cells(part, reading.label_columns) for part in parts}
    return reading.changed(label_delimiter=_shared_delimiter(cells, reading))


class _DataFiles:
    def __init__(self, parts: Sequence[Part], settings: SourceSettings, usual: Reading) -> None:
        # The last stays open: most sources are one file, and a workbook is slow to open.
        self.open: Callable[[Part], Table] = lru_cache(maxsize=1)(methodcaller("open", settings, usual))
        self.first = parts[0]  # that holds documents, once `heads` has looked
        self._sampled, self._labels = parts[:: len(parts) // _FILES_SAMPLED + 1], usual.label_columns

    def heads(self, paths: Sequence[str]) -> list[pl.DataFrame]:
        found = {}
        for part in self._sampled:
            with faults_of(part.name):
                found[part] = self.open(part).labelled_head(paths, self._labels)
        telling = [part for part, head in found.items() if head.height and not part.is_about(head.columns)]
        self.first = next(iter(telling or found))
        return [found[part] for part in telling or found]

    def count_cells(self, part: Part, columns: Sequence[str]) -> Counter[str]:
        cells = Counter[str]()
        with faults_of(part.name):
            for batch in self.open(part).batches(Request(columns)):
                for column in columns_in(batch, columns):
                    if column.dtype != pl.List:
                        cells.update(dict(as_text(column).drop_nulls().value_counts(sort=True).iter_rows()))
                if len(cells) >= _ENOUGH_CELLS:
                    break
        return cells


def _with_encoding(parts: Sequence[Part], reading: Reading) -> Reading:
    paths, known = [path for part in parts for path in part.paths], reading.layout.encoding
    if len(paths) == 1 or not is_unicode(known):
        return reading
    return reading.laid_out(encoding=shared_encoding(paths) or known)


def _recalled(reading: Reading, sample: Sample, settings: SourceSettings) -> Reading:
    """The model's record, less the ids and split that the source no longer has."""
    given = Reading().under(settings).columns
    gone = [name for name in reading.columns if name not in given and not names.find(name, sample)]
    if reading.id_column in gone:
        reading = reading.changed(id_column=None)
    if reading.split_column in gone:
        reading = reading.changed(split_column=None)
    if gone := [name for name in gone if name in reading.columns]:
        flag = "--label-columns" if gone[0] in reading.label_columns else "--text-columns"
        raise InputError(
            f"it lacks {names.listed(gone)}, which the model was trained on. Choose anew with {flag} from "
            f"{names.listed(list(sample))}, or give this source a model of its own with --name."
        )
    return reading


def _may_need_cutting(reading: Reading, sample: Sample) -> bool:
    kinds = [sample[name].cells.dtype for name in reading.label_columns]
    has_strings = not all(kind == WORDS or kind.is_numeric() for kind in kinds)
    return has_strings and reading.label_form == "names" and reading.label_delimiter != NO_DELIMITER


def _shared_delimiter(cells: dict[str, Counter[str]], reading: Reading) -> str | None:
    """`cells` has each file's. A file whose own cells clearly show another delimiter is an error."""
    plural = any(names.says("plural", name) for name in reading.label_columns)
    usual = names.usual_delimiter(reading.export, reading.layout.format)
    whole = Counter[str]()
    for own in cells.values():
        whole.update(own)
    with faults_of(next(iter(cells)) if len(cells) == 1 else "the source"):
        delimiter = reading.label_delimiter or find_delimiter(whole, plural, usual)
    for name, own in cells.items():
        other = None
        if delimiter and not any(delimiter in cell for cell in own):
            with suppress(InputError):  # a doubt is settled by the rest of the source
                other = find_delimiter(own, plural, None)
        if delimiter and other:
            raise InputError(
                f"Cannot read {name}: its labels are parted by {delimiter_name(other)}, and the source's by "
                f"{delimiter_name(delimiter)}. Make them alike, or choose with --label-delimiter."
            )
    return delimiter
