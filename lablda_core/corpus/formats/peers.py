"""One document a line, as fastText, MALLET, JGibbLabeledLDA and TopicModel4J write them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import polars as pl

from lablda_core.corpus.decoding import Encoding, read_lines
from lablda_core.corpus.formats.rows import string_tables
from lablda_core.corpus.label_cells import shows_spaced_labels
from lablda_core.errors import InputError
from lablda_core.settings.source import InputFormat

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)\s*")
_JGIBB_LABELS = re.compile(r"\s*\[([\d\s]*)\]\s*")
_QUOTED_FIELD = re.compile(r'"((?:[^"]|"")*+)"')  # as a spreadsheet saves it

Fields = list[str]


def recognise(lines: Sequence[str]) -> InputFormat | None:
    """The layout that a file's first lines follow, if any."""
    if not lines:
        return None
    if fmean(bool(_FASTTEXT_LABEL.search(line)) for line in lines) >= 0.5:
        return "fasttext"
    bracketed = [match[1] for line in lines if (match := _JGIBB_LABELS.match(line))]
    numbered_list = bracketed == [str(number + 1) for number in range(len(bracketed))]
    if len(bracketed) >= len(lines) / 2 and not numbered_list:
        return "jgibb"
    rows = [line.rstrip().split("\t") for line in lines]
    if len(rows) < 2 or fmean("\t" in line for line in lines) < 0.9 or not _starts_with_a_document(rows):
        return None
    if fmean(len(row) > 2 for row in rows) >= 0.8:
        return "mallet" if fmean(len(row) == 3 for row in rows) >= 0.5 else None
    return "labels-tab-text" if any(row[0].strip() for row in rows) else None


def _starts_with_a_document(rows: list[Fields]) -> bool:
    """Whether the first row ends in labels and a text, rather than being a header or a title."""
    first, *others = (row for row in rows if len(row) > 1 or row is rows[0])
    if len(first) < 2 or sum(len(row[-1]) - len(row[-2]) / 2 for row in others) <= 0:
        return False
    label_words = {word for row in others for word in re.findall(r"\w+", row[-2])}
    return (
        len(first[-1].split()) > 2
        or len(first[-1]) > 24
        or not label_words.isdisjoint(re.findall(r"\w+", first[-2]))
    )


def read(path: Path, encoding: Encoding, layout: InputFormat, stated: bool) -> Iterator[pl.DataFrame]:
    """`stated` says that the user named the layout."""
    names, fields_of = _LAYOUTS[layout]

    def rows() -> Iterator[Fields]:
        for number, line in enumerate(read_lines(path, encoding), start=1):
            if line.strip():
                fields = fields_of(line.rstrip("\r\n"))
                if len(fields) != len(names):
                    expected = " TAB ".join(names)
                    raise InputError(
                        f"line {number} is not `{expected}`. Correct it, or check --input-format."
                    )
                yield [*fields[:-1], fields[-1].rstrip()]

    # Any table of three columns looks like MALLET's, and its labels may hold spaces.
    spaced = layout in ("fasttext", "jgibb") or (
        layout == "mallet" and (stated or shows_spaced_labels(Counter(row[1] for row in rows())))
    )
    for table in string_tables(rows(), names):
        yield table.with_columns(pl.col("labels").str.extract_all(r"\S+")) if spaced else table


def _fasttext(line: str) -> Fields:
    return [" ".join(_FASTTEXT_LABEL.findall(line)), _FASTTEXT_LABEL.sub("", line)]


def _jgibb(line: str) -> Fields:
    match = _JGIBB_LABELS.match(line)
    return [match[1], line[match.end() :]] if match else ["", line]


def _mallet(line: str) -> Fields:
    return _tabbed(line, 3) if "\t" in line else line.split(maxsplit=2)


def _tabbed(line: str, count: int) -> Fields:
    fields = line.split("\t", count - 1)
    fields[-1] = fields[-1].rstrip()
    return [match[1].replace('""', '"') if (match := _QUOTED_FIELD.fullmatch(f)) else f for f in fields]


_LAYOUTS: dict[InputFormat, tuple[Fields, Callable[[str], Fields]]] = {
    "fasttext": (["labels", "text"], _fasttext),
    "jgibb": (["labels", "text"], _jgibb),
    "mallet": (["id", "labels", "text"], _mallet),
    "labels-tab-text": (["labels", "text"], lambda line: _tabbed(line, 2)),
    "lines": (["text"], lambda line: [line]),
}
