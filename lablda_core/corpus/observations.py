"""What was seen while a source was read, and the few lines that say how it was read."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import polars as pl

from lablda_core.corpus.choosing.delimiters import NO_DELIMITER, delimiter_name
from lablda_core.corpus.names import listed
from lablda_core.corpus.reading import MISSING_VALUES, Layout, Reading
from lablda_core.labels.usage import NONE_OF_THESE
from lablda_core.report.wording import plural

SAMPLED_WORDS = "Non-ASCII"
_SAMPLE_SIZE = 6
_NON_ASCII_WORD = r"[A-Za-z]{0,15}[^\x00-\x7f\s][\w[^\x00-\x7f\s]]*"
_FORMAT_NAMES = {
    "csv": "CSV", "json": "JSON", "parquet": "Parquet", "excel": "Excel", "text": "one document a file",
    "fasttext": "fastText", "mallet": "MALLET", "jgibb": "JGibb", "auto": "a data frame",
}  # fmt: skip
_SEPARATOR_NAMES = {",": "commas", "\t": "tabs", ";": "semicolons"}


@dataclass
class Observations:
    files: Counter[str] = field(default_factory=Counter)  # by layout
    words: dict[str, list[str]] = field(default_factory=dict)  # some beyond ASCII, by layout
    labels: Counter[str] = field(default_factory=Counter)
    placeholders: list[str] = field(default_factory=list)  # that were taken as no label
    unread: list[str] = field(default_factory=list)  # columns
    notes: list[str] = field(default_factory=list)  # what was left out, or was not taken as it stood

    def note(self, line: str) -> None:
        if line not in self.notes:
            self.notes.append(line)

    def see_file(self, layout: Layout, number: int = 1) -> None:
        described = _describe_layout(layout)
        self.files[described] += number
        self.words[described] = self.words.pop(described, [])

    def see_documents(self, documents: pl.DataFrame) -> None:
        """Of the layout that was seen last."""
        labels = documents["labels"].explode().drop_nulls()
        self.labels.update(dict(labels.value_counts(sort=True).iter_rows()))
        words = next(reversed(self.words.values()))
        if len(words) < _SAMPLE_SIZE:
            texts = pl.concat([labels.unique(maintain_order=True), documents["text"].alias("labels")])
            telling = texts.filter(texts.str.len_bytes() > texts.str.len_chars()).head(20)
            found = telling.str.extract_all(_NON_ASCII_WORD).list.head(3).explode().drop_nulls().str.head(20)
            words[:] = list(dict.fromkeys([*words, *found]))[:_SAMPLE_SIZE]

    @classmethod
    def joined(cls, parts: Sequence["Observations"]) -> Self:
        whole = cls(
            placeholders=sorted({value for part in parts for value in part.placeholders}),
            unread=list(dict.fromkeys(name for part in parts for name in part.unread)),
            notes=list(dict.fromkeys(line for part in parts for line in part.notes)),
        )
        for part in parts:
            whole.files.update(part.files)
            whole.labels.update(part.labels)
            for layout, words in part.words.items():
                whole.words[layout] = list(dict.fromkeys([*whole.words.get(layout, []), *words]))[
                    :_SAMPLE_SIZE
                ]
        return whole

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        stored |= {name: Counter(stored[name]) for name in ("files", "labels")}
        return cls(**stored)

    def warnings(self, most: int = 10) -> list[str]:
        lines = self.notes[:most]
        if (more := len(self.notes) - most) > 0:
            lines.append(f"There are {more:,} more such notes.")
        if self.placeholders:
            lines.append(
                f"Taken as no label: {listed(self.placeholders)}. To keep them, add --empty-labels ''"
            )
        if odd := sorted(label for label in self.labels if label.lower() in MISSING_VALUES):
            flag = f"--empty-labels={shlex.quote(','.join([*odd, *self.placeholders]))}"
            lines.append(f"Kept as labels, though they may stand for none: {listed(odd)}. If so, add {flag}")
        return lines


def describe_reading(reading: Reading, seen: Observations) -> dict[str, str]:
    """A line for each choice, under its title."""
    several = seen.files.total() > 1
    layouts = "; ".join(
        f"{each} ({plural(count, 'file')})" if several else each for each, count in seen.files.items()
    )
    has_columns = reading.layout.has_columns
    text = " + ".join(map(repr, reading.content_columns)) + (", as tokens" if reading.tokens_column else "")
    lines = {
        "Format": layouts + (f", from {reading.export}" if reading.export else ""),
        "Text": text if has_columns else "",
        "Removed": " and ".join(reading.removed_parts),
        "Labels": _describe_labels(reading, seen.labels, has_columns),
        "Ids": (repr(reading.id_column) if reading.id_column else "the rows' numbers") if has_columns else "",
        "Split": repr(reading.split_column)
        if has_columns and reading.split_column not in (None, *seen.unread)
        else "",
        "Not read": listed(seen.unread, 8),
        SAMPLED_WORDS: "  ".join(dict.fromkeys(word for words in seen.words.values() for word in words)),
    }
    return {title: line for title, line in lines.items() if line}


def as_lines(description: dict[str, str]) -> str:
    return "\n".join(f"{title:<12}{line}" for title, line in description.items())


def _describe_layout(layout: Layout) -> str:
    separator = layout.separator and _SEPARATOR_NAMES.get(layout.separator, repr(layout.separator))
    facts = [
        _FORMAT_NAMES.get(layout.format, layout.format) + (f" with {separator}" if separator else ""),
        {"single": "single quotes", "none": "no quotes"}.get(layout.quote or ""),
        layout.headerless and "no header",
        layout.sheet and f"sheet {layout.sheet!r}",
        layout.encoding,
    ]
    return ", ".join(str(fact) for fact in facts if fact)


def _describe_labels(reading: Reading, labels: Counter[str], has_columns: bool) -> str:
    if not labels:
        return "none"
    # Labels that were glued or cut wrongly are mostly rare, so the longest stand beside the commonest.
    labels, zeros = labels - Counter({NONE_OF_THESE: labels[NONE_OF_THESE]}), labels[NONE_OF_THESE]
    ranked = sorted(labels, key=lambda label: (-labels[label], label))
    shown = ranked[:_SAMPLE_SIZE] + sorted(ranked[_SAMPLE_SIZE:], key=len)[-2:]
    found = listed(shown) + (f" and {len(labels) - len(shown):,} more" if len(labels) > len(shown) else "")
    delimiter = reading.label_delimiter
    how = [
        "a column each" if reading.has_column_per_label else listed(reading.label_columns) * has_columns,
        f"{plural(zeros, 'row')} of zeros as none of these" if zeros else "",
        "vectors of 0 and 1" if reading.label_form == "vectors" else "",
        f"cut at {delimiter_name(delimiter)}" if delimiter and delimiter != NO_DELIMITER else "",
    ]
    return ": ".join(filter(None, [", ".join(filter(None, how)), found]))
