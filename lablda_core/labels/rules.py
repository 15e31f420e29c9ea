"""The user's rules file: one `verb: name, name` a line."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fnmatch import translate
from pathlib import Path

from lablda_core.errors import InputError
from lablda_core.labels.spelling import fold

MAX_BYTES = 5_000_000
EXAMPLES = {
    "merge": "merge: nlp, natural language processing",
    "rename": "rename: ml -> machine learning",
    "drop": "drop: misc, pycon*",
    "keep apart": "keep apart: window, windows",
}

_VERB = re.compile(r"(merge|rename|drop|keep[ _-]?apart)(?: ?:| |$) *", re.IGNORECASE)
# A name, quoted or bare, and what ends it: a comma, an arrow, a comment or the end of the line.
_NAME = re.compile(r' *(?:("(?:[^"\\]|\\.)*") *|(?!["\s])(.*?))(,|->|(?:(?<= )| )#(?: .*)?$|$)')
_NEEDS_QUOTES = re.compile(r'[,"*?]|->|(?:^| )#(?: |$)|^ | $|^$')


@dataclass(frozen=True)
class Rule:
    verb: str
    names: tuple[str, ...]
    patterns: tuple[str, ...]
    line: int

    def fault(self, problem: str) -> InputError:
        return _fault(self.line, problem)


def read_rules(path: Path | None) -> list[Rule]:
    if path is None:
        return []
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read the label rules {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"The label rules {path} are not UTF-8 text. Save the file as UTF-8.") from None
    if len(text) > MAX_BYTES:
        raise InputError(f"The label rules {path} exceed {MAX_BYTES:,} characters. Is it the right file?")
    lines = (re.sub(r"\s", " ", line).strip() for line in text.split("\n"))
    return [_parse(line, number) for number, line in enumerate(lines, 1) if line and line[0] != "#"]


def quoted(name: str) -> str:
    """The name as it is written in a rule, with nothing in it that a terminal would act on."""
    if name.isprintable() and not _NEEDS_QUOTES.search(name):
        return name
    escaped = (c if c.isprintable() and c not in '"\\' else json.dumps(c)[1:-1] for c in name)
    return f'"{"".join(escaped)}"'


class Patterns:
    """Tags to drop, where * is any text and ? any one character, whatever the case."""

    def __init__(self, patterns: Iterable[str]) -> None:
        expressions = [translate(fold(pattern).replace("[", "[[]")) for pattern in patterns]
        self._any = re.compile("|".join(expressions)) if expressions else None

    def match(self, tag: str) -> bool:
        return self._any is not None and self._any.match(fold(tag)) is not None


def _parse(text: str, line: int) -> Rule:
    start = _VERB.match(text)
    if not start:
        raise _fault(line, f"{text[:40]!r} should start with merge:, rename:, drop: or keep apart:")
    verb = start[1].lower() if start[1].lower() in EXAMPLES else "keep apart"
    names, patterns, links = _split(text[start.end() :], line)
    if patterns and verb != "drop":
        raise _fault(line, f"only drop takes patterns; if {patterns[0]!r} is a name, put it in double quotes")
    if verb == "rename":
        well_formed = links == ["->"] and len(names) == 2
    else:
        well_formed = "->" not in links and len({*names, *patterns}) >= (1 if verb == "drop" else 2)
    if not well_formed:
        raise _fault(line, f"write it like `{EXAMPLES[verb]}`")
    return Rule(verb, tuple(dict.fromkeys(names)), tuple(patterns), line)


def _split(text: str, line: int) -> tuple[list[str], list[str], list[str]]:
    """The names and the patterns in `text`, and the commas and arrows between them."""
    names: list[str] = []
    patterns: list[str] = []
    links: list[str] = []
    position = 0
    while found := _NAME.match(text, position):
        in_quotes, bare, link = found.groups()
        try:
            name = json.loads(in_quotes) if in_quotes else bare.strip()
            name.encode()
        except ValueError:
            raise _fault(line, r"inside quotes, write a backslash as \\") from None
        if name.strip():
            (patterns if bare and re.search(r"[*?]", bare) else names).append(name)
        if link not in (",", "->"):
            return names, patterns, links
        links.append(link)
        position = found.end()
    raise _fault(line, "a name in double quotes must be closed, and followed by a comma or the line's end")


def _fault(line: int, problem: str) -> InputError:
    return InputError(f"Label rules, line {line}: {problem}.")
