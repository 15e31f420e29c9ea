"""From what a user names (a path, glob, URL, corpus or frame) to parts and documents."""

import glob
import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import polars as pl
import polars.selectors as cs

from lablda_core.addresses import expanded, is_url
from lablda_core.corpus import archives, folders, newsgroups
from lablda_core.corpus.columns import choose_columns, listed
from lablda_core.corpus.documents import OTHER_COLUMNS, read_documents
from lablda_core.corpus.formats.values import frame_batches
from lablda_core.corpus.parts import DataFile, Part, reading
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings
from lablda_core.tables import write_table
from lablda_core.workspace.layout import is_output

SAMPLE = Path(__file__).with_name("sample.csv")
_WILDCARD = re.compile(r"[*?[]")


def locate(source: str | None, settings: SourceSettings, scratch: Path, is_inbox: bool = False) -> list[Part]:
    """The parts of a source; None is the bundled sample.

    Downloads and unpacked archives go under `scratch`, which must outlast the parts.
    """
    if source is None:
        return [DataFile(SAMPLE.name, SAMPLE)]
    if is_url(source):
        return _downloaded_parts(source, settings, scratch)
    path, arrange = expanded(source), folders.arrange_inbox if is_inbox else folders.arrange
    with reading(source):
        is_folder, is_file = bool(source) and path.is_dir(), path.is_file()
    if is_folder:
        return arrange(source, path.absolute(), folders.walk(path.absolute()), settings)
    if is_file:
        return _file_parts(path.absolute(), settings, scratch)
    if source == newsgroups.NAME:
        posts = _new_folder(scratch) / "posts.parquet"
        newsgroups.fetch_newsgroups(posts)
        return [DataFile(source, posts, usually_removed=newsgroups.USUALLY_REMOVED)]
    if _WILDCARD.search(source):
        return _glob_parts(source, path, settings, scratch, arrange)
    if source and path.exists():
        raise InputError(f"{source} is a pipe or a device. Save its content to a file, and name that.")
    raise InputError(
        f"There is no file or folder {source!r}. Name one, or a glob, a URL or {newsgroups.NAME}."
    )


def is_empty_inbox(source: str) -> bool:
    """Whether this is a folder, or a pattern in one, that has no files just now."""
    path = expanded(source)
    if not source or is_url(source):
        return False
    if path.is_dir():
        return not any(folders.walk(path))
    return not path.exists() and _glob_root(path).is_dir() and not any(_glob_files(path))


def stream_corpus(source: Any, settings: SourceSettings) -> Iterator[pl.DataFrame]:
    """Corpus frames of bounded size, from a path, glob, URL, name, or Polars or pandas frame."""
    empty = True
    for documents in _frames(source, settings):
        if documents.height:
            empty = False
            yield documents.drop(OTHER_COLUMNS, strict=False)
    if empty:
        raise InputError("The source holds no documents.")


def read_corpus(source: Any = None, **settings: Any) -> pl.DataFrame:
    """A whole corpus, with the columns id, text, labels and split (and tokens, if it came as tokens).

    `settings` are those of the command line, such as `text_columns=["title", "body"]`.
    """
    return pl.concat(stream_corpus(source, SourceSettings.parse(**settings)), how="diagonal")


def save_frame(frame: Any, settings: SourceSettings, path: Path) -> None:
    """Write a user's frame as a corpus file. Its other columns follow, under longer names."""
    others = cs.by_name(OTHER_COLUMNS, require_all=False)
    write_table((each.unnest(others, separator=".") for each in _frames(frame, settings)), path)


def require_labels(parts: Sequence[Part], settings: SourceSettings) -> None:
    """Before training: if no data file has a column of labels, say which columns there are."""
    found: list[str] = []
    for part in parts:
        if not isinstance(part, DataFile):
            return
        with reading(part.name):
            table = next(part.table(settings)())
            columns = choose_columns(table, settings)
        if columns.labels or columns.indicators:
            return
        found = found or table.columns
    if found == ["id", "text"] and table["id"].to_list() == [parts[0].name]:
        raise InputError(
            f"{parts[0].name} reads as one plain document, with no labels. "
            "If it holds many, name its layout with --input-format."
        )
    raise InputError(
        f"No one column of {parts[0].name} clearly holds labels. "
        f"Choose with --label-columns from: {listed(found)}."
    )


def _frames(source: Any, settings: SourceSettings) -> Iterator[pl.DataFrame]:
    if isinstance(source, pl.LazyFrame):
        source = source.collect()
    if hasattr(source, "columns"):
        with reading("the frame"):
            yield from read_documents(partial(frame_batches, source), settings)
    elif source is None or isinstance(source, str | os.PathLike):
        with tempfile.TemporaryDirectory(prefix="lablda-") as scratch:
            for part in locate(None if source is None else os.fspath(source), settings, Path(scratch)):
                yield from part.read(settings)
    else:
        raise InputError(f"A source is a path, a URL or a data frame, not a {type(source).__name__}.")


def _downloaded_parts(url: str, settings: SourceSettings, scratch: Path) -> list[Part]:
    from lablda_core.corpus.download import download

    first, *others = download(url, _new_folder(scratch))
    parts = _file_parts(first.path, settings, scratch, first.name, first.charset)
    for number, page in enumerate(others, 2):
        parts += _file_parts(page.path, settings, scratch, f"page-{number}/{first.name}", page.charset)
    return parts


def _file_parts(
    path: Path, settings: SourceSettings, scratch: Path, name: str = "", charset: str | None = None
) -> list[Part]:
    name = name or folders.printable(path.name)
    with reading(name):
        if not archives.is_archive(path, name):
            return [DataFile(name, path, charset=charset)]
        unpacked = _new_folder(scratch)
        archives.unpack(path, unpacked)
    return folders.arrange(name, unpacked, folders.walk(unpacked), settings)


def _glob_root(pattern: Path) -> Path:
    return Path(*takewhile(lambda step: not _WILDCARD.search(step), pattern.parts)).absolute()


def _glob_files(pattern: Path) -> Iterator[Path]:
    root = _glob_root(pattern)
    for match in glob.iglob(str(pattern), recursive=True):  # noqa: PTH207 (Path.glob matches hidden files)
        path = Path(match).absolute()
        steps = [step for step in (path, *path.parents) if step != root and step.is_relative_to(root)]
        if not any(folders.is_housekeeping(step.name) or is_output(step) for step in steps):
            yield from folders.walk(path) if path.is_dir() else [path]


def _glob_parts(
    source: str, pattern: Path, settings: SourceSettings, scratch: Path, arrange: folders.Arrange
) -> list[Part]:
    root, files = _glob_root(pattern), set(_glob_files(pattern))
    if not files:
        raise InputError(f"No file matches {source!r}.")
    if len(files) == 1 and archives.is_archive(only := next(iter(files)), only.name):
        return _file_parts(only, settings, scratch)
    return arrange(source, root, files, settings)


def _new_folder(scratch: Path) -> Path:
    scratch.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=scratch)).absolute()
