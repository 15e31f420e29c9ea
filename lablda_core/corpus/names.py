"""Columns' names: the usual ones, those of known exports, and which of a file's a name refers to."""

import re
import tomllib
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

_KNOWN = tomllib.loads(Path(__file__).with_name("known.toml").read_text(encoding="utf-8"))
_RANKS = {role: [set(rank.split()) for rank in ranks] for role, ranks in _KNOWN["names"].items()}
_WORDS = {kind: set(words.split()) for kind, words in _KNOWN["words"].items()}
_ENDINGS = {
    role: set().union(*_RANKS[role][:ranks]) for role, ranks in (("text", 3), ("title", 2), ("labels", 4))
}
_REPEAT = re.compile(r"(?: \(\d+\)|\.\d+)$")  # `Labels (2)`, or pandas' `Labels.1`


@dataclass(frozen=True)
class Export:
    name: str
    has: Sequence[str]
    holds: Mapping[str, list[str]] = field(default_factory=dict)
    text: Sequence[str] = ()
    labels: Sequence[str] = ()
    id: str | None = None
    delimiter: str | None = None
    pool_by_text: bool = False


EXPORTS = [Export(**export) for export in _KNOWN["export"]]


@lru_cache(maxsize=1 << 14)
def key(name: str) -> str:
    """Alike for names that differ in case or spacing, but not for C, C++ and C#."""
    return re.sub(r"[^\w+#]+|_", "", unicodedata.normalize("NFKC", name).casefold()) or name


def find(wanted: str, names: Collection[str]) -> str | None:
    """The column of that name, however it is cased or spaced."""
    return wanted if wanted in names else next((name for name in names if key(name) == key(wanted)), None)


def with_repeats(wanted: str, names: Collection[str]) -> list[str]:
    first = find(wanted, names)
    return [name for name in names if first in (name, _REPEAT.sub("", name))]


def without_repeats(names: Collection[str]) -> list[str]:
    return [name for name in names if (first := _REPEAT.sub("", name)) == name or first not in names]


def likeliest(role: str, names: Iterable[str]) -> list[str]:
    """Those of the best rank. Names that only end in a usual one, as `comment_text` does, come last."""
    ranks, last_words = _RANKS[role], _ENDINGS.get(role, ())

    def rank_of(name: str) -> int | None:
        words = _words(name)
        as_ending = len(ranks) - (role == "text") if len(words) <= 3 and words[-1] in last_words else None
        return next((place for place, rank in enumerate(ranks) if key(name) in rank), as_ending)

    ranked = {name: rank for name in names if (rank := rank_of(name)) is not None}
    best = min(ranked.values(), default=None)
    return [name for name, rank in ranked.items() if rank == best]


def says(kind: str, name: str) -> bool:
    """Whether a name has a word of that kind."""
    return not _WORDS[kind].isdisjoint(_words(name))


def usual_delimiter(export: str | None, layout: str) -> str | None:
    if layout in ("mallet", "text-tab-labels"):
        return " "
    return next((each.delimiter for each in EXPORTS if each.name == export and each.delimiter), None)


def header_score(cells: Sequence[str], wanted: Sequence[str]) -> int:
    """How many known names a row has; 0 if none is for text. One that the user gave counts twice."""
    names = [cell for cell in cells if len(cell) <= 100]
    is_usual = likeliest("text", names) or likeliest("title", names) or likeliest("tokens", names)
    text = 2 if any(find(name, names) for name in wanted) else int(bool(is_usual))
    return text and text + sum(bool(likeliest(role, names)) for role in ("labels", "id", "split"))


def listed(names: Sequence[str], most: int = 30) -> str:
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(repr(name[:60]) for name in names[:most]) + more


def _words(name: str) -> list[str]:
    return [word.lower() for word in re.split(r"[ _.:-]+|(?<=[a-z])(?=[A-Z])", name.strip())]
