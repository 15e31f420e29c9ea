"""The files in a folder, or those that a pattern matches."""

import glob
import os
import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

from lablda_core.corpus.faults import faults_of
from lablda_core.workspace.layout import is_output

WILDCARD = re.compile(r"[*?[]")
# What systems, tools and lablda itself leave in folders. Nobody misses these, so they go unmentioned.
_LITTER = re.compile(
    r"\.(DS_Store|_.*|git\w*|hg|svn|venv|idea|vscode|\w*cache|ipynb_checkpoints|Trash.*|~.*|.*\.crc)|~\$.*|__MACOSX"
    r"|__pycache__|_SUCCESS|_(common_)?metadata|Thumbs\.db|desktop\.ini|lablda\.toml|.*\.lablda(-[\w.-]+)?",
    re.IGNORECASE,
)
_HIDDEN_OR_UNFINISHED = re.compile(r"\..*|.*~|.*\.(crdownload|part|partial|tmp)", re.IGNORECASE)
_ABOUT = re.compile(r"(README|LICEN[CS]E|COPYING|CITATION)(\.(txt|md|rst|cff|bib|html))?", re.IGNORECASE)


def is_set_aside(path: Path) -> bool:
    """Whether a file is hidden, half-written, or about the corpus rather than of it."""
    return bool(_HIDDEN_OR_UNFINISHED.fullmatch(path.name) or _ABOUT.fullmatch(path.name))


def walk(root: Path) -> Iterator[Path]:
    """The files under `root`. A hidden folder is given itself, and not entered."""

    def refuse(error: OSError) -> None:
        with faults_of(str(error.filename)):
            raise error

    seen = set()
    for parent, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        here = Path(parent)
        if here.resolve() in seen or (here != root and is_output(here)):  # links may lead in a circle
            folders.clear()
            continue
        seen.add(here.resolve())
        kept = sorted(name for name in folders if not _LITTER.fullmatch(name))
        folders[:] = [name for name in kept if not _HIDDEN_OR_UNFINISHED.fullmatch(name)]
        yield from (here / name for name in kept if _HIDDEN_OR_UNFINISHED.fullmatch(name))
        yield from (here / name for name in names if not _LITTER.fullmatch(name) and (here / name).is_file())


def glob_root(pattern: Path) -> Path:
    return Path(*takewhile(lambda step: not WILDCARD.search(step), pattern.parts)).absolute()


def glob_files(pattern: Path) -> Iterator[Path]:
    root = glob_root(pattern)
    for match in glob.iglob(str(pattern), recursive=True):  # noqa: PTH207 (Path.glob matches hidden files)
        path = Path(match).absolute()
        steps = [step for step in (path, *path.parents) if step != root and step.is_relative_to(root)]
        if any(_LITTER.fullmatch(step.name) or is_output(step) for step in steps):
            continue
        unfinished = [step for step in steps if _HIDDEN_OR_UNFINISHED.fullmatch(step.name)]
        yield from unfinished[-1:] or (walk(path) if path.is_dir() else [path])


def printable(name: str) -> str:
    """A file's name as valid text, with any bytes that are not UTF-8 spelled out."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")
