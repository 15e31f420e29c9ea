"""The labels in one cell: a written list, `<a><b>`, or a string cut where the file shows a delimiter."""

import ast
import json
import re
import warnings
from collections import Counter
from collections.abc import Callable, Mapping
from statistics import fmean

from lablda_core.errors import InputError

NO_DELIMITER = "none"
# Cells that match none of this hold one label, whatever the rest of the file shows.
MAY_HOLD_SEVERAL = re.compile(r"[^\w./-]|--")

_SURE_DELIMITERS = ("|", ";", "；", "\n", "\t")  # labels all but never hold these
_DOUBTFUL_DELIMITERS = ("--", ",", "，", "、")
_ENTITY = re.compile(r"&#?\w+;")
_THOUSANDS = re.compile(r"\d,\d{3}\b")
_ANGLED = re.compile(r"(?:<[^<>]+>\s*)+")
_QUOTED = r"""(?:"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')"""
_ITEM = re.compile(rf"{_QUOTED}|[^,\s][^,]*")
# Commas are optional, because NumPy prints arrays without them.
_QUOTED_ITEMS = re.compile(rf"(?:[\s,]*+{_QUOTED})*+[\s,]*")


def written_list(cell: str) -> list[str] | None:
    """The items of a JSON, Python, NumPy or PostgreSQL list, or of `<a><b>`; None for other cells."""
    if _ANGLED.fullmatch(cell):
        return re.findall("<([^<>]+)>", cell)
    brackets, inside = cell[:1] + cell[-1:], cell[1:-1]
    if brackets in ("[]", "{}", "()") and _QUOTED_ITEMS.fullmatch(inside):
        return [_unquote(item) for item in re.findall(_QUOTED, inside)]
    if brackets in ("[]", "{}") and brackets[1] not in re.sub(_QUOTED, "", inside):
        if re.fullmatch(r"[\d.\s]+", inside):
            return inside.split()
        return [_unquote(item) for item in _ITEM.findall(inside) if item.strip() not in ("null", "None")]
    return None


def cut_cell(cell: str, delimiter: str) -> list[str]:
    cell = cell.strip()
    items = written_list(cell)
    if items is not None:
        return items
    return [cell] if delimiter == NO_DELIMITER else cell.split(delimiter)


def find_delimiter(cells: Mapping[str, int], column: str, plural: bool) -> str:
    """What stands between labels, judged from a whole column: each distinct cell, with its count.

    `plural` says that the column's name promises several labels.
    """
    plain = Counter[str]()
    for cell, count in cells.items():
        if cell.strip() and written_list(cell.strip()) is None:
            plain[_ENTITY.sub("&", cell.strip())] += count

    sure = max(_SURE_DELIMITERS, key=lambda mark: sum(mark in cell for cell in plain))
    commas = sum("," in cell for cell in plain)
    # One stray semicolon does not outweigh a column full of commas.
    has_sure = sum(sure in cell for cell in plain)
    if has_sure > commas / 10:
        return sure
    for mark in (*_DOUBTFUL_DELIMITERS, " "):
        usage = _MarkUsage(plain, mark)
        if not usage.joined:
            continue
        verdict = usage.spaces_part_labels(plural) if mark == " " else usage.mark_parts_labels(plural)
        if verdict is None:
            flag = {" ": "space", ",": "comma", "--": "dashes"}.get(mark, mark)
            raise InputError(
                f"{next(iter(usage.joined))[:80]!r} in column {column!r} could be one label or several. "
                f"Pass --label-delimiter {flag} to cut such cells, or --label-delimiter none to keep them."
            )
        if verdict:
            return mark
    return sure if has_sure else NO_DELIMITER


def shows_spaced_labels(cells: Counter[str]) -> bool:
    """Whether a column bears out a layout which says that spaces part its labels."""
    usage = _MarkUsage(cells, " ")
    punctuated = sum(bool(re.search(r"[,;|]|--", cell)) for cell in usage.joined)
    return punctuated < len(usage.joined) / 10 and usage.share_with_a_free_piece() >= 0.5


class _MarkUsage:
    """How the pieces on either side of a mark behave elsewhere in the column. None is doubt."""

    def __init__(self, cells: Counter[str], mark: str) -> None:
        self.cells, self.mark = cells, mark
        pieces = {cell: [piece.strip() for piece in cell.split(mark) if piece.strip()] for cell in cells}
        self.joined = {cell: found for cell, found in pieces.items() if len(found) > 1}
        self.alone = {found[0] for found in pieces.values() if len(found) == 1}
        self.cells_with = Counter(piece for found in pieces.values() for piece in set(found))
        # "France" recurs in "Paris, France" and "Lyon, France", but a label also stands alone or moves about.
        leading = {found[0] for found in self.joined.values()}
        following = {piece for found in self.joined.values() for piece in found[1:]}
        self.free = self.alone | (leading & following)

    def _share(self, holds: Callable[[list[str]], bool]) -> float:
        return fmean(holds(pieces) for pieces in self.joined.values())

    def share_with_a_free_piece(self) -> float:
        return self._share(lambda pieces: not self.free.isdisjoint(pieces))

    def mark_parts_labels(self, plural: bool) -> bool | None:
        some_free = self.share_with_a_free_piece()
        all_recur = self._share(lambda pieces: all(self.cells_with[piece] > 1 for piece in pieces))
        # People put a space after a comma; programs that join labels mostly do not.
        by_program = (
            self.mark.isascii()
            and fmean(f"{self.mark} " not in cell and not _THOUSANDS.search(cell) for cell in self.joined)
            > 0.5
        )
        if some_free >= 0.5 and (by_program or all_recur >= 0.5 or (plural and len(self.joined) >= 3)):
            return True
        if by_program:
            return plural or None
        mostly_unique = fmean(self.cells[cell] for cell in self.joined) < 2
        looks_like_lists = mostly_unique and len(self.joined) > len(self.cells) / 2
        return None if plural and (some_free >= 0.25 or looks_like_lists) else False

    def spaces_part_labels(self, plural: bool) -> bool | None:
        if not plural or len(self.joined) < 5:
            return False
        if self._share(self.alone.issuperset) >= 0.8:
            return True
        return None if self._share(lambda words: not self.alone.isdisjoint(words)) >= 0.8 else False


def _unquote(item: str) -> str:
    if not re.fullmatch(_QUOTED, item):
        return item
    if "\\" not in item:
        return item[1:-1]
    try:
        with warnings.catch_warnings(action="ignore"):
            return json.loads(item) if item[0] == '"' else ast.literal_eval(item)
    except (ValueError, SyntaxError):
        return item[1:-1]
