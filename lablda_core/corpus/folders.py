"""What the files of a folder, glob or archive are: data files, or documents in a folder per label."""

import logging
import os
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PurePosixPath

from lablda_core.corpus.columns import listed
from lablda_core.corpus.decoding import format_suffix
from lablda_core.corpus.formats import FORMAT_OF_SUFFIX, find_format
from lablda_core.corpus.parts import DataFile, Part, TextFile, TextFiles, Unreadable, reading
from lablda_core.corpus.split import split_named_by
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings
from lablda_core.workspace.layout import is_output

log = logging.getLogger(__name__)

_HOUSEKEEPING = re.compile(
    r"[.].*|~\$.*|.*~|__MACOSX|__pycache__|_SUCCESS|_(common_)?metadata|Thumbs\.db|desktop\.ini|lablda\.toml"
    r"|.*\.(lablda|crdownload|part|partial|tmp)|(README|LICEN[CS]E|COPYING|CITATION)(\.\w+)?",
    re.IGNORECASE,
)
_UNREADABLE = re.compile(
    r"\.(zip|tar|tgz|7z|rar|zst|pdf|docx?|pptx?|odt|png|jpe?g|gif|webp|mp[34]|wav|exe|so|pyc|db|sqlite|pkl|np[yz])"
)
_FILES_PER_PART = 4096
_FILES_TO_SAMPLE = 20

Arrange = Callable[[str, Path, Iterable[Path], SourceSettings], list[Part]]


def is_housekeeping(name: str) -> bool:
    """Whether a file or folder is hidden, half-written, or about the corpus rather than of it."""
    return bool(_HOUSEKEEPING.fullmatch(name))


def walk(root: Path) -> Iterator[Path]:
    """The files under `root` that may hold documents."""

    def refuse(error: OSError) -> None:
        with reading(str(error.filename)):
            raise error

    seen = set()
    for parent, folders, names in os.walk(root, onerror=refuse, followlinks=True):
        here = Path(parent)
        if here.resolve() in seen or (here != root and is_output(here)):  # links may lead in a circle
            folders.clear()
            continue
        seen.add(here.resolve())
        folders[:] = sorted(name for name in folders if not is_housekeeping(name))
        yield from (here / name for name in names if not is_housekeeping(name) and (here / name).is_file())


def arrange(source: str, root: Path, paths: Iterable[Path], settings: SourceSettings) -> list[Part]:
    """The parts that the files make, in the order of their names relative to `root`."""
    files, data, documents = _sort_out(root, paths, settings)
    if not (data or documents):
        found = f" It has only {listed(list(files), 3)}; name an archive directly." if files else ""
        raise InputError(f"{source} holds no data files or text files.{found}")

    used = data if len(data) >= len(documents) or (data and not _are_a_corpus(documents)) else documents
    if left_out := [name for name in files if name not in used]:
        kind = "data files" if used is data else "text files"
        log.warning("Reading the %s of %s, and leaving out %s.", kind, source, listed(left_out, 5))
    return _data_parts(data) if used is data else _text_parts(documents)


def arrange_inbox(source: str, root: Path, paths: Iterable[Path], settings: SourceSettings) -> list[Part]:
    """Every file of an inbox is meant to be tagged, so none is left out for being unlike the others."""
    files, data, documents = _sort_out(root, paths, settings)
    unreadable = [Unreadable(name) for name in files if name not in data and name not in documents]
    return [*_data_parts(data), *_text_parts(documents), *unreadable]


def _sort_out(root: Path, paths: Iterable[Path], settings: SourceSettings) -> tuple[dict[str, Path], ...]:
    """By name: all the files, those of many documents, and those of one."""
    files = dict(sorted((printable(path.relative_to(root).as_posix()), path) for path in paths))
    readable = {name: path for name, path in files.items() if not _UNREADABLE.fullmatch(format_suffix(name))}
    data = _data_files(readable, settings)
    return files, data, {name: path for name, path in readable.items() if name not in data}


def printable(name: str) -> str:
    """A file's name as valid text, with any bytes that are not UTF-8 spelled out."""
    return name.encode(errors="surrogateescape").decode(errors="backslashreplace")


def _data_files(files: dict[str, Path], settings: SourceSettings) -> dict[str, Path]:
    """The files that hold many documents each."""
    if settings.input_format != "auto":
        return {} if settings.input_format == "text" else files

    def has_records(name: str) -> bool:
        with suppress(InputError), reading(name):
            return find_format(files[name], name, settings) != "text"
        return False

    unnamed = [name for name in files if format_suffix(name) not in FORMAT_OF_SUFFIX]
    sample = unnamed[:: len(unnamed) // _FILES_TO_SAMPLE + 1]
    look_inside = sum(map(has_records, sample)) >= len(sample) / 2
    plain = {name for name in unnamed if not (look_inside and has_records(name))}
    return {name: path for name, path in files.items() if name not in plain}


def _are_a_corpus(documents: dict[str, Path]) -> bool:
    """Whether the text files are the corpus, rather than a few notes beside its data files."""
    return len(documents) >= 10 or len({PurePosixPath(name).parent for name in documents}) > 1


def _splits(names: Iterable[str]) -> dict[str, str | None]:
    """What each name says of the split. Without both splits, `train.csv` is only a name."""
    splits = {name: split_named_by(name) for name in names}
    return splits if {"train", "test"} <= set(splits.values()) else {}


def _below_wrappers(names: Iterable[str]) -> dict[str, list[str]]:
    """Each file's path, without the folders that all of them are in."""
    steps = {name: name.split("/") for name in names}
    levels = zip(*(path[:-1] for path in steps.values()), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    return {name: path[shared:] for name, path in steps.items()}


def _data_parts(files: dict[str, Path]) -> list[Part]:
    steps = _below_wrappers(files)
    splits = _splits(path[0] for path in steps.values()) or _splits(path[-1] for path in steps.values())
    return [
        DataFile(name, path, splits.get(steps[name][0]) or splits.get(steps[name][-1]))
        for name, path in files.items()
    ]


def _text_parts(files: dict[str, Path]) -> list[Part]:
    folders = {name: path[:-1] for name, path in _below_wrappers(files).items()}
    splits = _splits({path[0] for path in folders.values() if path})
    if not any(splits.get(path[0]) for path in folders.values() if len(path) > 1):
        splits = {}  # with no folders inside, "training" and "testing" are labels

    groups: list[list[TextFile]] = [[]]
    for name, path in files.items():
        split = splits.get(folders[name][0]) if folders[name] else None
        below = folders[name][1:] if split else folders[name]
        groups[-1].append(TextFile(name, path, below[0] if below else None, split))
        # A name alone decides whether it ends a group, so a new file leaves the other groups as they were.
        if zlib.crc32(name.encode()) % _FILES_PER_PART == 0:
            groups.append([])
    return [TextFiles(_group_name(group), tuple(group)) for group in groups if group]


def _group_name(group: list[TextFile]) -> str:
    return group[0].name if len(group) == 1 else f"{group[0].name} to {group[-1].name}"
