"""What the user says of each label: a name to show, a description, and a broader label."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import polars as pl

from lablda_core.errors import InputError

_MOST_ROWS = 200_000
_DEEPEST = 50
_CODE = re.compile(r"[\d.-]+|<?\w+://\S+")
_LONGEST_NAME, _LONGEST_DESCRIPTION = 300, 5000
# The headings that each column may have, the likeliest first. A heading serves only the first that takes it.
_HEADINGS = {
    "label": ("code", "uri", "notation", "labelid", "label", "tag", "category", "class", "id"),
    "name": ("name", "displayname", "labelname", "preflabel", "title", "label"),
    "description": ("description", "definition", "scopenote"),
    "broader": ("broader", "broaderlabel", "parent", "parentlabel", "parentid"),
}


class LabelInfo(NamedTuple):
    name: str | None = None
    description: str | None = None
    broader: str | None = None


def read_label_info(path: Path | None) -> dict[str, LabelInfo]:
    """By each label as the file spells it."""
    from lablda_core.corpus.faults import faults_of

    if path is None:
        return {}
    found: dict[str, LabelInfo] = {}
    with faults_of(str(path)):
        for label, *cells in _read_columns(path).iter_rows():
            info = LabelInfo(*cells)
            if label is None and any(info):
                raise InputError(f"the row of {next(filter(None, info))[:60]!r} has no label.")
            if label is not None and found.setdefault(label, info) != info:
                raise InputError(f"the label {label!r} has two rows that differ. Keep one.")
        if not found:
            raise InputError("it lists no labels.")
    return found


def _read_columns(path: Path) -> pl.DataFrame:
    from lablda_core.corpus import names
    from lablda_core.corpus.formats import open_table
    from lablda_core.corpus.formats.table import Request
    from lablda_core.corpus.reading import Reading
    from lablda_core.settings import SourceSettings

    def refuse(problem: str) -> None:
        raise InputError(problem)

    # The reader finds the header, below any title, by the columns that it expects.
    expected = Reading(text_columns=tuple(heading for each in _HEADINGS.values() for heading in each))
    frames, rows = [], 0
    for frame in open_table(path, path.name, SourceSettings(), expected).batches(Request((), True, refuse)):
        frames.append(frame)
        if (rows := rows + len(frame)) > _MOST_ROWS:
            raise InputError(f"it is past the limit of {_MOST_ROWS:,} labels.")
    table = pl.concat(frames, how="diagonal_relaxed")

    left = {names.key(column): column for column in reversed(table.columns)}
    has_name = any(heading in left for heading in _HEADINGS["name"][:-1])
    chosen: dict[str, str | None] = {}
    for role, headings in _HEADINGS.items():
        # Beside a name, `label` is the label itself. Beside only a code, it is that code's name.
        order = ("label", *headings) if role == "label" and has_name else headings
        chosen[role] = next((left.pop(heading) for heading in order if heading in left), None)
    if not chosen["label"] or not any(list(chosen.values())[1:]):
        raise InputError(
            "it needs a column `label`, and any of `name`, `description` and `broader`; "
            f"it has {names.listed(table.columns)}."
        )
    lengths = {"name": _LONGEST_NAME, "description": _LONGEST_DESCRIPTION}
    cells = {
        role: pl.lit(table[column] if column else None)
        .cast(pl.String)
        .str.strip_chars()
        .replace("", None)
        .str.head(lengths.get(role, 10_000))
        for role, column in chosen.items()
    }
    return table.select(**cells)


def by_label(info: dict[str, LabelInfo], label_of: Callable[[str], str | None]) -> dict[str, LabelInfo]:
    """The same by the plan's labels. Of tags that became one, the label's row counts, or else the first."""
    found: dict[str, LabelInfo] = {}
    for tag, each in info.items():
        label, broader = label_of(tag), each.broader and label_of(each.broader)
        if label is not None and (label == tag or label not in found):
            found[label] = each._replace(broader=None if broader == label else broader)
    for label in found:
        ancestors(label, found)
    return found


def ancestors(label: str, info: dict[str, LabelInfo]) -> list[str]:
    chain = [label]
    while broader := info.get(chain[-1], LabelInfo()).broader:
        if broader in chain or len(chain) > _DEEPEST:
            raise InputError(
                f"In --label-info, the labels above {label!r} run in a circle, or past {_DEEPEST} steps."
            )
        chain.append(broader)
    return chain[1:]


def in_words(name: str) -> str:
    """A name as a text would say it. A number or an address is a code, and says nothing."""
    return "" if _CODE.fullmatch(name) else re.sub(r"[-_./]+", " ", name)


def described(label: str, info: LabelInfo) -> str:
    return ". ".join(filter(None, [in_words(info.name or label), info.description]))
