"""The pieces of a source that are read, and cached, one at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.decoding import find_encoding
from lablda_core.corpus.documents import SCHEMA
from lablda_core.corpus.faults import faults_of
from lablda_core.corpus.formats import open_table, read_document
from lablda_core.corpus.formats.rows import batches
from lablda_core.corpus.formats.table import Request, Table
from lablda_core.corpus.formats.values import frame_batches
from lablda_core.corpus.reading import Layout, Reading
from lablda_core.errors import InputError
from lablda_core.files import file_digest
from lablda_core.settings.source import PostPart, SourceSettings
from lablda_core.workspace.artifacts import digest

Skip = Callable[[str], None]


@dataclass(frozen=True)
class Part(ABC):
    """One data file, one group of text files, or a frame."""

    name: str
    split: str | None = field(default=None, kw_only=True)  # what its name says of the split
    usually_removed: tuple[PostPart, ...] = field(default=(), kw_only=True)

    @abstractmethod
    def fingerprint(self) -> str:
        """A hash of the content, and of all else about the files that decides their rows."""

    @abstractmethod
    def open(self, settings: SourceSettings, usual: Reading, skip: Skip | None = None) -> Table:
        """A group of files leaves out those that cannot be read, if it can tell `skip` why."""

    def is_about(self, columns: Sequence[str]) -> bool:
        """Whether it is called what a list of labels or notes on a corpus are, and has no documents."""
        has_documents = names.header_score(columns, ()) and names.likeliest("labels", columns)
        return names.says("about", self.name.rpartition("/")[2]) and not has_documents

    @property
    def paths(self) -> list[Path]:
        return []

    @property
    def file_names(self) -> pl.Expr:
        """The file that each row of its frames came from."""
        return pl.lit(self.name)


@dataclass(frozen=True)
class DataFile(Part):
    """A file of many documents."""

    path: Path
    charset: str | None = None  # as the server that it came from names it

    def fingerprint(self) -> str:
        with faults_of(self.name):
            return digest([(self.name, self.split, self.usually_removed, self.charset, _content(self.path))])

    def open(self, settings: SourceSettings, usual: Reading, skip: Skip | None = None) -> Table:
        if self.charset and not settings.encoding:
            settings = SourceSettings.parse(**dict(settings) | {"encoding": self.charset})
        return open_table(self.path, self.name, settings, usual)

    @property
    def paths(self) -> list[Path]:
        return [self.path]


@dataclass(frozen=True)
class TextFile:
    """A file that is one document."""

    name: str
    path: Path
    label: str | None
    split: str | None
    labels_file: Path | None = None  # beside it, with a label on each line, as Annif has


@dataclass(frozen=True)
class TextFiles(Part):
    """Neighbouring files of a folder, each one document."""

    files: tuple[TextFile, ...]

    def fingerprint(self) -> str:
        with faults_of(self.name):
            return digest(
                [(f.name, f.label, f.split, _content(f.path), _content(f.labels_file)) for f in self.files]
            )

    def open(self, settings: SourceSettings, usual: Reading, skip: Skip | None = None) -> Table:
        def text_of(path: Path) -> str:
            return read_document(path, settings.encoding or find_encoding(path, usual.layout.encoding))

        def labels_of(file: TextFile) -> list[str]:
            if file.labels_file:
                return [line.split("\t")[0].strip("<> ") for line in text_of(file.labels_file).splitlines()]
            return [file.label] if file.label else []

        def rows() -> Iterator[tuple[str, str, list[str], str | None]]:
            for file in self.files:
                try:
                    with faults_of(file.name):
                        text, labels = text_of(file.path), labels_of(file)
                    if skip and not text.strip():
                        raise InputError(f"{file.name} is empty.")
                    yield file.name, text, labels, file.split
                except InputError as error:
                    if not skip:
                        raise
                    skip(str(error))

        def tables(_: Request) -> Iterator[pl.DataFrame]:
            for batch in batches(rows(), lambda row: len(row[1])):
                yield pl.DataFrame(batch, SCHEMA, orient="row")

        return Table(Layout(format="text", encoding=settings.encoding or usual.layout.encoding), tables)

    @property
    def paths(self) -> list[Path]:
        return [file.path for file in self.files]

    @property
    def file_names(self) -> pl.Expr:
        return pl.col("id")


@dataclass(frozen=True)
class Frame(Part):
    """A Polars or pandas frame."""

    frame: Any = field(compare=False)

    def fingerprint(self) -> str:
        raise TypeError("A frame is saved to a file before it is cached.")

    def open(self, settings: SourceSettings, usual: Reading, skip: Skip | None = None) -> Table:
        return Table(Layout(), partial(frame_batches, self.frame))


@dataclass(frozen=True)
class Unreadable(Part):
    """A file of a kind that lablda does not read, such as a PDF."""

    def fingerprint(self) -> str:
        return digest(self.name)

    def open(self, settings: SourceSettings, usual: Reading, skip: Skip | None = None) -> Table:
        raise InputError("it is no text or table. Unpack it, or save it as one.")


def _content(path: Path | None) -> str | None:
    """A file that may not be opened fails when it is read, where it need not stop the others."""
    with suppress(PermissionError):
        return file_digest(path) if path else None
    return None
