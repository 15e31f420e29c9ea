"""One document a line, as fastText, MALLET, Annif, JGibbLabeledLDA and TopicModel4J write them."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path
from statistics import fmean

import polars as pl

from lablda_core.corpus.decoding import read_lines
from lablda_core.corpus.formats.rows import string_tables
from lablda_core.corpus.formats.table import Request, Table
from lablda_core.corpus.reading import Layout
from lablda_core.errors import InputError
from lablda_core.settings.source import InputFormat

_MISTYPED_LABEL = re.compile(r"\s*_+label_", re.IGNORECASE)
_URIS = re.compile(r"""(.*?)\t((?:[\s"]*+<?https?://\S++)+)\s*""")
_JGIBB_LABELS = re.compile(r"\s*\[([\d\s,;]*)\]\s*")
_LOST_BRACKET = re.compile(r"\s*(\[\s*\d+[\s,][^]]*$|\d[\d\s,]*\])")
_QUOTED_FIELD = re.compile(r'"((?:[^"]|"")*+)"')  # as a spreadsheet saves it

TABBED = ("mallet", "labels-tab-text", "text-tab-labels")

Fields = list[str]


def recognise(lines: Sequence[str]) -> InputFormat | None:
    """The layout that a file's first lines follow, if any."""
    if not lines:
        return None
    if fmean("__label__" in line for line in lines) >= 0.5:
        return "fasttext"
    bracketed = [match[1] for line in lines if (match := _JGIBB_LABELS.match(line))]
    numbered_list = bracketed == [str(number + 1) for number in range(len(bracketed))]
    if len(bracketed) >= len(lines) / 2 and not numbered_list:
        return "jgibb"
    if fmean(bool(_URIS.fullmatch(line)) for line in lines) >= 0.5:
        return "text-tab-labels"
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


def open_table(path: Path, layout: Layout) -> Table:
    names, fields_of = _LAYOUTS[layout.format]

    def rows() -> Iterator[Fields]:
        for number, line in enumerate(read_lines(path, layout.encoding or "utf-8"), start=1):
            if line.strip():
                fields = fields_of(line.rstrip("\r\n"), layout.separator)
                if len(fields) != len(names):
                    advice = _ADVICE.get(
                        layout.format, f"`{' TAB '.join(names)}`. Correct it, or check --input-format."
                    )
                    raise InputError(f"line {number}, {line.strip()[:40]!r}, is not {advice}")
                yield [*fields[:-1], fields[-1].rstrip()]

    def tables(_: Request) -> Iterator[pl.DataFrame]:
        spaced = layout.format in ("fasttext", "jgibb")
        for table in string_tables(rows(), names):
            yield table.with_columns(pl.col("labels").str.extract_all(r"\S+")) if spaced else table

    return Table(layout, tables)


def _fasttext(line: str, separator: str | None) -> Fields:
    """`separator` may end a label, as a space does."""
    label = _fasttext_label(separator)
    labels = [name if separator else name.rstrip(",;") for name in label.findall(line)]
    text = label.sub("", line)
    is_glued = not separator and any(re.search(r"[,;|]\D|__label__", name) for name in labels)
    return [] if is_glued or _MISTYPED_LABEL.match(text) else [" ".join(labels), text]


@cache
def _fasttext_label(separator: str | None) -> re.Pattern[str]:
    ends = rf"\s{re.escape(separator or '')}"
    return re.compile(rf"(?<![^{ends}])__label__([^{ends}]+)[{ends}]*")


def _jgibb(line: str, _: str | None) -> Fields:
    if match := _JGIBB_LABELS.match(line):
        return [re.sub("[,;]", " ", match[1]), line[match.end() :]]
    return [] if _LOST_BRACKET.match(line) else ["", line]


def _mallet(line: str, _: str | None) -> Fields:
    return _tabbed(line, 3) if "\t" in line else line.split(maxsplit=2)


def _text_first(line: str, _: str | None) -> Fields:
    match = _URIS.fullmatch(line)
    text, tab, labels = (match[1], "\t", match[2]) if match else line.rpartition("\t")
    return [" ".join(map(_unquoted, labels.split("\t"))), _unquoted(text)] if tab else []


def _tabbed(line: str, count: int) -> Fields:
    fields = line.split("\t", count - 1)
    fields[-1] = fields[-1].rstrip()
    return list(map(_unquoted, fields))


def _unquoted(field: str) -> str:
    return match[1].replace('""', '"') if (match := _QUOTED_FIELD.fullmatch(field)) else field


_LAYOUTS: dict[InputFormat, tuple[Fields, Callable[[str, str | None], Fields]]] = {
    "fasttext": (["labels", "text"], _fasttext),
    "jgibb": (["labels", "text"], _jgibb),
    "mallet": (["id", "labels", "text"], _mallet),
    "labels-tab-text": (["labels", "text"], lambda line, _: _tabbed(line, 2)),
    "text-tab-labels": (["labels", "text"], _text_first),
    "lines": (["text"], lambda line, _: [line]),
}
_ADVICE = {
    "fasttext": "`__label__a __label__b text`. If a comma ends its labels, add --input-format fasttext "
    "--separator comma; if labels hold commas, --input-format fasttext --separator space.",
    "jgibb": "`[0 1] text`. Correct its brackets.",
    "text-tab-labels": "`text TAB labels`. Correct it, or check --input-format.",
}
