"""What the files of a folder, glob or archive are: data files, or documents in a folder per label."""

import re
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import takewhile
from pathlib import Path, PurePosixPath

from lablda_core.corpus.decoding import format_suffix
from lablda_core.corpus.faults import faults_of
from lablda_core.corpus.formats import FORMAT_OF_SUFFIX, find_format
from lablda_core.corpus.listing import is_set_aside, printable
from lablda_core.corpus.names import listed
from lablda_core.corpus.parts import DataFile, Part, TextFile, TextFiles, Unreadable
from lablda_core.corpus.reading import Reading
from lablda_core.corpus.split import splits_named_by
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings

_UNREADABLE = re.compile(
    r"\.(zip|tar|tgz|7z|rar|zst|pdf|docx?|pptx?|odt|png|jpe?g|gif|webp|mp[34]|wav|exe|so|pyc|db|sqlite|pkl|np[yz]"
    r"|arrow|ris|n?bib|enw)"
)
_NO_LABEL = re.compile(
    r"\.(backups?|bak|old|archived?|hidden|snapshots?|staging|te?mp|trash|history)|[^.].*", re.IGNORECASE
)
_FILES_PER_PART = 4096
_FILES_TO_SAMPLE = 20

Files = dict[str, Path]  # by name


def arrange(
    source: str,
    root: Path,
    paths: Iterable[Path],
    settings: SourceSettings,
    note: Callable[[str], None],
    is_inbox: bool,
) -> list[Part]:
    """The parts that the files make, in the order of their names relative to `root`.

    A corpus is data files or text files. Every file of an inbox is meant to be tagged, whatever its kind.
    """
    found = _by_name(root, paths)
    files = {name: path for name, path in found.items() if not is_set_aside(path)}
    label_files = _label_files(files)
    beside = set(label_files.values())
    files = {name: path for name, path in files.items() if name not in beside}
    readable = {name: path for name, path in files.items() if not _UNREADABLE.fullmatch(format_suffix(name))}
    data = _data_files(readable, settings)
    documents = {name: path for name, path in readable.items() if name not in data}
    if not is_inbox:
        if not readable:
            only = f" It has only {listed(list(found), 3)}; name an archive directly." if found else ""
            raise InputError(f"{source} holds no data files or text files.{only}")
        is_data = len(data) >= len(documents) or (data and not _are_a_corpus(documents))
        data, documents = (data, {}) if is_data else ({}, _with_hidden_labels(root, documents, found))

    used = {*(files if is_inbox else data), *documents, *(label_files.get(name) for name in documents)}
    used |= {name.rpartition("/")[0] for name in documents}
    if left_out := [name for name in found if name not in used]:
        kind = "files" if is_inbox else "data files" if data else "text files"
        note(f"Reading the {kind} of {source}, and leaving out {listed(left_out, 5)}.")
    unreadable = [Unreadable(name) for name in files if is_inbox and name not in readable]
    return [
        *_data_parts(data),
        *_text_parts(documents, {name: found[own] for name, own in label_files.items()}),
        *unreadable,
    ]


def _by_name(root: Path, paths: Iterable[Path]) -> Files:
    return dict(sorted((printable(path.relative_to(root).as_posix()), path) for path in paths))


def _label_files(files: Files) -> dict[str, str]:
    """Annif keeps the labels of `1.txt` in `1.key` or `1.tsv`. Gives that file's name by the text's."""
    own = {name: name[:-4] + ".txt" for name in files if name.endswith((".key", ".tsv"))}
    paired = {text: name for name, text in own.items() if text in files}
    return paired if len(paired) > max(1, len(own) / 2) else {}


def _data_files(files: Files, settings: SourceSettings) -> Files:
    """The files that hold many documents each."""
    if settings.input_format != "auto":
        return {} if settings.input_format == "text" else files

    def has_records(name: str) -> bool:
        with suppress(InputError), faults_of(name):
            return find_format(files[name], name, settings, Reading().under(settings)) != "text"
        return False

    unnamed = [name for name in files if format_suffix(name) not in FORMAT_OF_SUFFIX]
    sample = unnamed[:: len(unnamed) // _FILES_TO_SAMPLE + 1]
    look_inside = sum(map(has_records, sample)) >= len(sample) / 2
    plain = {name for name in unnamed if not (look_inside and has_records(name))}
    return {name: path for name, path in files.items() if name not in plain}


def _are_a_corpus(documents: Files) -> bool:
    """Whether the text files are the corpus, rather than a few notes beside its data files."""
    return len(documents) >= 10 or len({PurePosixPath(name).parent for name in documents}) > 1


def _with_hidden_labels(root: Path, documents: Files, found: Files) -> Files:
    """A folder such as `.net` is a label's if it stands among labels' folders, with files like theirs."""
    kinds = {(path.parent.parent, path.suffix) for path in documents.values()}
    hidden = [path for path in found.values() if not _NO_LABEL.fullmatch(path.name) and path.is_dir()]
    inside = (path for folder in hidden for path in folder.iterdir() if (folder.parent, path.suffix) in kinds)
    more = _by_name(root, (path for path in inside if path.is_file() and not is_set_aside(path)))
    return dict(sorted((documents | more).items())) if more else documents


def _below_wrappers(names: Iterable[str]) -> dict[str, list[str]]:
    """Each file's path, without the folders that all of them are in."""
    steps = {name: name.split("/") for name in names}
    levels = zip(*(path[:-1] for path in steps.values()), strict=False)
    shared = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    return {name: path[shared:] for name, path in steps.items()}


def _data_parts(files: Files) -> list[Part]:
    steps = _below_wrappers(files)
    splits = splits_named_by(path[0] for path in steps.values()) or splits_named_by(
        path[-1] for path in steps.values()
    )
    return [
        DataFile(name, path, split=splits.get(steps[name][0]) or splits.get(steps[name][-1]))
        for name, path in files.items()
    ]


def _text_parts(files: Files, label_files: Files) -> list[Part]:
    folders = {name: path[:-1] for name, path in _below_wrappers(files).items()}
    splits = splits_named_by(path[0] for path in folders.values() if path)
    if not label_files and not any(splits.get(path[0]) for path in folders.values() if len(path) > 1):
        splits = {}  # with no folders inside, "training" and "testing" are labels

    groups: list[list[TextFile]] = [[]]
    for name, path in files.items():
        split = splits.get(folders[name][0]) if folders[name] else None
        below = folders[name][1:] if split else folders[name]
        label = below[0] if below and not label_files else None
        groups[-1].append(TextFile(name, path, label, split, label_files.get(name)))
        # A name alone decides whether it ends a group, so a new file leaves the other groups as they were.
        if zlib.crc32(name.encode()) % _FILES_PER_PART == 0:
            groups.append([])
    return [TextFiles(_group_name(group), tuple(group)) for group in groups if group]


def _group_name(group: list[TextFile]) -> str:
    return group[0].name if len(group) == 1 else f"{group[0].name} to {group[-1].name}"
