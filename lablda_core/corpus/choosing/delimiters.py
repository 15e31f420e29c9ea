"""What parts the labels in a cell: as a whole column shows it, or as a model's own labels do."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from statistics import fmean

from lablda_core.corpus.cells import written_list
from lablda_core.errors import InputError

NO_DELIMITER = "none"

_NAMES = {" ": "space", ",": "comma", "--": "dashes", "\t": "tab"}
_SURE = ("|", ";", "；", "\n", "\t")  # labels all but never hold these
_DOUBTFUL = ("--", ",", "，", "、", "#", " ")
_ENTITY = re.compile(r"&#?\w+;")
_THOUSANDS = re.compile(r"\d,\d{3}\b")


def delimiter_name(mark: str) -> str:
    """As it is typed after --label-delimiter."""
    return _NAMES.get(mark, repr(mark))


def cut_cell(cell: str, delimiter: str | None) -> list[str]:
    cell = cell.strip()
    items = written_list(cell)
    if items is not None:
        return items
    return [cell] if delimiter in (None, NO_DELIMITER) else cell.split(delimiter)


def cut_into_known(cell: str, is_known: Callable[[str], bool], usual: str | None) -> list[str]:
    """The cut that gives most known labels. At spaces it must give no others, unless they are `usual`."""
    marks = [*([usual] if usual not in (None, NO_DELIMITER) else []), *_SURE, *_DOUBTFUL]
    cuts = [(mark, _pieces(cell, mark)) for mark in marks if mark and not is_known(cell)]
    allowed = [cut for mark, cut in cuts if mark != " " or mark == usual or all(map(is_known, cut))]
    return max([[cell], *allowed], key=lambda cut: sum(map(is_known, cut)))


def find_delimiter(cells: Mapping[str, int], plural: bool, usual: str | None) -> str | None:
    """Judged from a whole column: each distinct cell, with its count. None if no cell shows one.

    `plural` says that the column's name promises several labels, and `usual` is what its layout has.
    """
    plain = Counter[str]()
    for cell, count in cells.items():
        if cell.strip() and written_list(cell.strip()) is None:
            plain[_ENTITY.sub("&", cell.strip())] += count

    sure = max(_SURE, key=lambda mark: sum(mark in cell for cell in plain))
    has_sure = sum(sure in cell for cell in plain)
    if has_sure > sum("," in cell for cell in plain) / 10:  # a stray semicolon does not outweigh the commas
        return sure
    for mark in _DOUBTFUL:
        joined = {cell: pieces for cell in plain if len(pieces := _pieces(cell, mark)) > 1}
        verdict = _parts_labels(mark, plain, joined, plural, mark == usual) if joined else False
        if verdict is None:
            raise InputError(
                f"{next(iter(joined))[:80]!r} could be one label or several. Add --label-delimiter "
                f"{delimiter_name(mark)} to cut such cells, or --label-delimiter none to keep them."
            )
        if verdict:
            return mark
    return sure if has_sure else None


def _parts_labels(
    mark: str, cells: Counter[str], joined: dict[str, list[str]], plural: bool, is_usual: bool
) -> bool | None:
    """By how the pieces on either side of the mark behave elsewhere in the column. None is doubt."""
    alone = cells.keys() - joined.keys()
    # "France" recurs in "Paris, France" and "Lyon, France", but a label also stands alone or moves about.
    moving = {each[0] for each in joined.values()} & {piece for each in joined.values() for piece in each[1:]}
    free, uses = (
        alone | moving,
        Counter([*alone, *(piece for each in joined.values() for piece in set(each))]),
    )
    some_free = fmean(not free.isdisjoint(each) for each in joined.values())
    all_alone = fmean(alone.issuperset(each) for each in joined.values())
    looks_like_lists = fmean(cells[cell] for cell in joined) < 2 and len(joined) > len(cells) / 2
    if mark == "#":
        is_in_names = any(re.search(r"\s#|#\s|#$", cell) for cell in cells)  # as in c# and Line #2
        return is_usual or (not is_in_names and fmean(map(free.issuperset, joined.values())) >= 0.5)
    if mark == " ":
        if any(re.search(r"[,;|]", cell) for cell in joined) and some_free < 0.8:
            return False
        if is_usual and (some_free >= 0.5 or any(re.search("_|://", cell) for cell in joined)):
            return True
        if plural and all_alone >= 0.8:
            return len(joined) >= 5 or None
        is_likely = plural and len(joined) >= 5 and some_free >= (0.5 if looks_like_lists else 0.8)
        return None if is_likely or (is_usual and all(map(str.islower, joined))) else False
    # People put a space after a comma; programs that join labels mostly do not.
    by_program = fmean(f"{mark} " not in cell and not _THOUSANDS.search(cell) for cell in joined) > 0.5
    by_program &= mark.isascii()
    all_recur = fmean(all(uses[piece] > 1 for piece in each) for each in joined.values())
    if some_free >= 0.5 and (by_program or all_recur >= 0.5 or (plural and len(joined) >= 3)):
        return True
    if by_program:
        return plural or None
    return None if plural and (some_free >= 0.25 or looks_like_lists) else False


def _pieces(cell: str, mark: str) -> list[str]:
    return [piece.strip() for piece in cell.split(mark) if piece.strip()]
