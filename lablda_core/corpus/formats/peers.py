"""One document a line, as fastText, MALLET, JGibbLabeledLDA and TopicModel4J write them."""

import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from statistics import fmean

import polars as pl

from lablda_core.corpus.decoding import read_lines
from lablda_core.corpus.formats.rows import string_tables
from lablda_core.errors import InputError
from lablda_core.settings.source import InputFormat

_FASTTEXT_LABEL = re.compile(r"(?<!\S)__label__(\S+)[ \t]*")
_JGIBB_LABELS = re.compile(r"\s*\[([\d ]*)\] *")
_PUNCTUATED = re.compile(r"[,;|]|--")

Fields = Sequence[str]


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
    rows = [line.split("\t") for line in lines]
    # A short last field on the first line is a header's, or a label's that follows its text.
    ends_in_text = len(rows[0][-1].split()) > 2 or len(rows[0][-1]) > 24 or not rows[0][-1].isascii()
    longest_last = sum(len(row[-1]) for row in rows) > sum(len(row[0]) for row in rows) / 2
    if len(rows) > 1 and ends_in_text and longest_last and fmean(len(row) > 1 for row in rows) >= 0.9:
        if fmean(len(row) > 2 for row in rows) >= 0.9:
            return "mallet" if fmean(len(row) == 3 for row in rows) >= 0.5 else None
        return "labels-tab-text" if any(row[0].strip() for row in rows) else None
    return None


def read(path: Path, encoding: str, layout: InputFormat) -> Iterator[pl.DataFrame]:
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
                yield fields

    for table in string_tables(rows(), names):
        # Where the layout itself says that spaces part the labels, there is nothing to find out.
        yield table.with_columns(pl.col("labels").str.split(" ")) if layout in _SPACED else table


def _fasttext(line: str) -> Fields:
    return " ".join(_FASTTEXT_LABEL.findall(line)), _FASTTEXT_LABEL.sub("", line).strip()


def _jgibb(line: str) -> Fields:
    match = _JGIBB_LABELS.match(line)
    return (match[1], line[match.end() :]) if match else ("", line)


def _mallet(line: str) -> Fields:
    fields = line.split("\t", 2) if "\t" in line else line.split(maxsplit=2)
    if len(fields) == 3 and not _PUNCTUATED.search(fields[1]):
        fields[1] = "|".join(fields[1].split())
    return fields


_SPACED = ("fasttext", "jgibb")
_LAYOUTS: dict[InputFormat, tuple[Fields, Callable[[str], Fields]]] = {
    "fasttext": (["labels", "text"], _fasttext),
    "jgibb": (["labels", "text"], _jgibb),
    "mallet": (["id", "labels", "text"], _mallet),
    "labels-tab-text": (["labels", "text"], lambda line: line.split("\t", 1)),
    "lines": (["text"], lambda line: [line]),
}
