"""Decide how a whole source is read: by the settings, then by the model's record, then by a look at it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache
from operator import methodcaller

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.cells import WORDS
from lablda_core.corpus.columns import NoLabels, Sample, choose_columns, choose_labels, filled
from lablda_core.corpus.decoding import is_unicode, shared_encoding
from lablda_core.corpus.delimiters import NO_DELIMITER, delimiter_name, find_delimiter
from lablda_core.corpus.documents import as_text, columns_in
from lablda_core.corpus.faults import faults_of
from lablda_core.corpus.formats.table import Request, Table
from lablda_core.corpus.parts import Part, TextFiles
from lablda_core.corpus.reading import EMPTY_LABELS, Reading
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings

_FILES_SAMPLED = 20
_ONE_DOCUMENT = "it is one plain document, with no labels. If it holds many, name its --input-format."
_ENOUGH_CELLS = 100_000


def survey(
    parts: Sequence[Part],
    settings: SourceSettings,
    remembered: Reading | None = None,
    if_unlabelled: Callable[[str], None] | None = None,
) -> Reading:
    """If no one column is called what labels are, that is an error, or else `if_unlabelled` is told."""
    reading = (remembered or Reading()).under(settings)
    reading = reading.changed(remove=reading.remove or parts[0].usually_removed)
    if len(paths := [path for part in parts for path in part.paths]) > 1 and is_unicode(
        reading.layout.encoding
    ):
        reading = reading.laid_out(
            encoding=settings.encoding or shared_encoding(paths) or reading.layout.encoding
        )
    if isinstance(parts[0], TextFiles):
        return reading.of_text_files()

    # The last stays open: most sources are one file, and a workbook is slow to open.
    open_table = lru_cache(maxsize=1)(methodcaller("open", settings, reading))
    part, heads = _first_rows(parts, open_table, reading)
    with faults_of(part.name):
        layout = open_table(part).layout
        if remembered:
            reading = _recalled(reading, heads(reading.columns), settings)
        else:
            reading = reading.changed(
                layout=layout.changed(encoding=reading.layout.encoding or layout.encoding)
            )
        reading, sample = choose_columns(heads, reading, with_split=not settings.ignore_split)
        try:
            reading = choose_labels(sample, reading)
        except NoLabels as doubt:
            why = _ONE_DOCUMENT if layout.format == "text" else str(doubt)
            if not if_unlabelled:
                raise InputError(why) from None
            if_unlabelled(f"In {part.name}, {why}")
            return reading.without_labels()

    labels = [sample[name] for name in reading.label_columns]
    if reading.empty_labels is None:  # beside a plus, a minus is a label too
        is_sign = any("+" in filled(column) for column in labels)
        reading = reading.changed(empty_labels=tuple(v for v in EMPTY_LABELS if not is_sign or v.strip("-")))
    has_cells = reading.label_form == "names" and not all(
        each.dtype == WORDS or each.dtype.is_numeric() for each in labels
    )
    if not has_cells or settings.label_delimiter or reading.label_delimiter == NO_DELIMITER:
        return reading
    if reading.named_format == "mallet":
        return reading.changed(label_delimiter=reading.label_delimiter or " ")
    cells = {each.name: _count_cells(each, open_table, reading) for each in parts}
    return reading.changed(label_delimiter=_shared_delimiter(cells, reading))


def _first_rows(
    parts: Sequence[Part], open_table: Callable[[Part], Table], reading: Reading
) -> tuple[Part, Callable[[Sequence[str]], Sample]]:
    """The first part that holds documents, and what gives a sample of several with some paths followed."""
    sampled = parts[:: len(parts) // _FILES_SAMPLED + 1]

    def heads(columns: Sequence[str]) -> dict[Part, pl.DataFrame]:
        found = {}
        for part in sampled:
            with faults_of(part.name):
                found[part] = open_table(part).labelled_head(columns, reading.label_columns)
        telling = {
            part: head for part, head in found.items() if head.height and not part.is_about(head.columns)
        }
        return telling or found

    first = heads(reading.columns)
    return next(iter(first)), lambda columns: _pooled(
        list((first if columns == reading.columns else heads(columns)).values()), columns
    )


def _pooled(heads: list[pl.DataFrame], wanted: Sequence[str]) -> Sample:
    """Of the columns that may be text, or labels, only those that most files have are left to choose from."""
    spelling = {names.key(name): name for head in reversed(heads) for name in head.columns}
    found: dict[str, list[pl.Series]] = defaultdict(list)
    for head in heads:
        for column in head:
            found[column.name if head is heads[0] else spelling[names.key(column.name)]].append(column)
    for role in ("text", "labels"):
        usual = [name for name in found if names.likeliest(role, [name])]
        most = max((len(found[name]) for name in usual), default=0)
        for name in usual:
            if len(found[name]) < most and not names.find(name, wanted):
                del found[name]
    return {
        name: pl.concat(each for each in columns if each.dtype == columns[0].dtype)
        for name, columns in found.items()
    }


def _recalled(reading: Reading, sample: Sample, settings: SourceSettings) -> Reading:
    """The model's record, less the ids and split that the source no longer has."""
    given = Reading().under(settings).columns
    gone = [name for name in reading.columns if name not in given and not names.find(name, sample)]
    reading = reading.changed(
        **{role: None for role in ("id_column", "split_column") if getattr(reading, role) in gone}
    )
    if gone := [name for name in gone if name in reading.columns]:
        if not reading.layout.has_columns:  # its names were lablda's own
            return Reading(layout=reading.layout, remove=reading.remove).under(settings)
        flag = "--label-columns" if gone[0] in reading.label_columns else "--text-columns"
        raise InputError(
            f"it lacks {names.listed(gone)}, which the model was trained on. Choose anew with {flag} from "
            f"{names.listed(list(sample))}, or give this source a model of its own with --name."
        )
    return reading


def _count_cells(part: Part, open_table: Callable[[Part], Table], reading: Reading) -> Counter[str]:
    cells = Counter[str]()
    with faults_of(part.name):
        for batch in open_table(part).batches(Request(reading.label_columns)):
            for column in columns_in(batch, reading.label_columns):
                if column.dtype != pl.List:
                    cells.update(dict(as_text(column).drop_nulls().value_counts(sort=True).iter_rows()))
            if len(cells) >= _ENOUGH_CELLS:
                break
    return cells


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
