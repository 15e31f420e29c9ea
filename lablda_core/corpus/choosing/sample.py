"""The first rows of a source, and what each of its columns holds."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.cells import NO, WORDS, YES, as_marks
from lablda_core.errors import InputError

_PROSE_WORDS = 5
_OPTIONS_SHOWN = 6


@dataclass
class Column:
    cells: pl.Series
    files: int = 1  # that have it

    @cached_property
    def as_text(self) -> pl.Series:
        cells = self.cells.alias("")
        if cells.dtype == WORDS:
            return cells.list.join(" ").fill_null("")
        is_plain = not cells.dtype.is_nested() and cells.dtype != pl.Binary
        return (cells if is_plain else cells.is_null()).cast(pl.String).fill_null("")

    @cached_property
    def values(self) -> pl.Series:
        """The cells that hold something."""
        stripped = self.as_text.str.strip_chars()
        return stripped.filter(stripped != "")

    @cached_property
    def size(self) -> int:
        """In characters, without repeats."""
        return int(self.values.unique().str.len_chars().sum())

    @cached_property
    def words(self) -> int:
        """Near the start of each cell. Three characters of a script without spaces count as one."""
        return int(
            self.values.str.head(200).str.count_matches(r"[\p{Han}\p{Thai}\p{Hiragana}]{1,3}|\S+").sum()
        )

    @property
    def is_prose(self) -> bool:
        return self.words >= _PROSE_WORDS * max(len(self.cells), 1)

    @cached_property
    def holds_marks(self) -> bool:
        """A 0/1 column with a few odd cells is still one, so that they are reported and no label is lost."""
        is_mark = as_marks(self.values).is_in(YES + NO)
        return not self.cells.dtype.is_nested() and is_mark.sum() >= 0.8 * len(is_mark) > 0

    @property
    def holds_tokens(self) -> bool:
        """Lists of words, and not of sentences."""
        items = self.cells.explode().drop_nulls() if self.cells.dtype == WORDS else None
        return items is not None and items.str.contains(" ").sum() <= len(items) / 2

    def preview(self) -> str:
        if self.values.is_empty():
            return "no names; a path may reach some" if self.cells.dtype == WORDS else "empty"
        shown = names.listed(self.values.unique(maintain_order=True).head(3).str.head(40).to_list())
        empty = 1 - len(self.values) / len(self.cells)
        return f"{shown}; {empty:.0%} empty" if empty >= 0.1 else shown


class Sample(dict[str, Column]):
    """By name, as the first file that has a column spells it."""

    def __init__(
        self, read_heads: Callable[[Sequence[str]], list[pl.DataFrame]], paths: Sequence[str]
    ) -> None:
        """`read_heads` gives some files' first rows, with a column for each path that leads somewhere."""
        self._read_heads, self._paths = read_heads, paths
        heads = read_heads(paths)
        spelling = {names.key(name): name for head in reversed(heads) for name in head.columns}
        found = defaultdict(list)
        for head in heads:
            for cells in head:
                found[cells.name if head is heads[0] else spelling[names.key(cells.name)]].append(cells)
        for name, pieces in found.items():
            self[name] = Column(
                pl.concat(each for each in pieces if each.dtype == pieces[0].dtype), len(pieces)
            )

    def following(self, paths: Sequence[str]) -> "Sample":
        has_all = all(names.find(path, self) for path in paths)
        return self if has_all else Sample(self._read_heads, (*self._paths, *paths))

    def named(self, wanted: str) -> str:
        if (name := names.find(wanted, self)) is None:
            raise InputError(f"there is no column {wanted!r}. The columns are: {names.listed(list(self))}.")
        return name

    def likeliest(self, role: str, among: Sequence[str]) -> list[str]:
        """By name, of those that most files have."""
        usual = [name for name in among if names.likeliest(role, [name])]
        most = max((self[name].files for name in usual), default=0)
        return names.likeliest(role, [name for name in usual if self[name].files == most])

    def question(self, role: str, flag: str, options: Sequence[Sequence[str]]) -> str:
        """Each option is one column, or a 0/1 column for each label."""
        offers = [
            f"{flag} {shlex.quote(','.join(option))} "
            f"({'a column for each label' if option[1:] else self[option[0]].preview()})"
            for option in options[:_OPTIONS_SHOWN]
        ]
        others = [option[0] for option in options[_OPTIONS_SHOWN:]]
        more = f" There are also {names.listed(others)}." if others else ""
        return f"no one column clearly holds the {role}. Add {' or '.join(offers) or 'one'}.{more}"
