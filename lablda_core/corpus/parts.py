"""The pieces of a source that are read, and cached, one at a time."""

import errno
import lzma
import zlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from gzip import BadGzipFile
from pathlib import Path
from zipfile import BadZipFile

import polars as pl

from lablda_core.corpus.decoding import find_encoding
from lablda_core.corpus.documents import SCHEMA, Table, read_documents
from lablda_core.corpus.formats import open_table, read_document
from lablda_core.corpus.formats.rows import batches
from lablda_core.errors import InputError, TransientError
from lablda_core.files import file_digest
from lablda_core.settings.source import PostPart, SourceSettings
from lablda_core.workspace.artifacts import digest

Skip = Callable[[str], None]
_DAMAGE = (
    EOFError, BadGzipFile, BadZipFile, zlib.error, lzma.LZMAError, pl.exceptions.PanicException,
    NotImplementedError,  # zipfile's, for a version number that makes no sense
)  # fmt: skip


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever goes wrong with a file into one line that names it."""
    damaged = f"Cannot read {name}: it is cut short or damaged. Copy it again."
    try:
        yield
    except InputError as error:
        if str(error).startswith("Cannot read "):
            raise
        raise InputError(f"Cannot read {name}: {error}") from None
    except UnicodeError as error:
        tried = getattr(error, "encoding", "in one encoding")
        raise InputError(
            f"Cannot read {name}: it is not all {tried}. Name its encoding with --encoding."
        ) from None
    except _DAMAGE:
        raise InputError(damaged) from None
    except pl.exceptions.PolarsError as error:
        raise InputError(
            f"Cannot read {name}: {str(error).splitlines()[0]}. Save its columns as text."
        ) from None
    except OSError as error:
        if error.errno == errno.EINVAL:  # an offset in the file that points before its start
            raise InputError(damaged) from None
        is_permanent = error.errno is None or isinstance(error, PermissionError | IsADirectoryError)
        fault = InputError if is_permanent else TransientError
        raise fault(f"Cannot read {name}: {error.strerror or error}.") from None


@dataclass(frozen=True)
class Part(ABC):
    """One data file, or one group of text files."""

    name: str

    @abstractmethod
    def fingerprint(self) -> str:
        """A hash of the content, and of all else about the files that decides their rows."""

    @abstractmethod
    def read(self, settings: SourceSettings, skip: Skip | None = None) -> Iterator[pl.DataFrame]:
        """Corpus frames of bounded size; at least one, though it may be empty.

        A group of files leaves out those that cannot be read, if it can tell `skip` why.
        """

    @property
    def file_names(self) -> pl.Expr:
        """The file that each row of its frames came from."""
        return pl.lit(self.name)


@dataclass(frozen=True)
class DataFile(Part):
    """A file of many documents."""

    path: Path
    split: str | None = None  # what its name says of the split
    usually_removed: tuple[PostPart, ...] = ()
    charset: str | None = None  # as the server that it came from names it

    def fingerprint(self) -> str:
        with reading(self.name):
            return digest([(self.name, self.split, self.usually_removed, self.charset, _content(self.path))])

    def table(self, settings: SourceSettings) -> Table:
        if self.charset and not settings.encoding:
            settings = SourceSettings.parse(**dict(settings) | {"encoding": self.charset})
        return open_table(self.path, self.name, settings)

    def read(self, settings: SourceSettings, skip: Skip | None = None) -> Iterator[pl.DataFrame]:
        if settings.remove is None:
            settings = settings.model_copy(update={"remove": self.usually_removed})
        with reading(self.name):
            yield from read_documents(self.table(settings), settings, f"{self.name}:", self.split)


@dataclass(frozen=True)
class TextFile:
    """A file that is one document."""

    name: str
    path: Path
    label: str | None
    split: str | None


@dataclass(frozen=True)
class TextFiles(Part):
    """Neighbouring files of a folder, each one document."""

    files: tuple[TextFile, ...]

    def fingerprint(self) -> str:
        with reading(self.name):
            return digest([(each.name, each.label, each.split, _content(each.path)) for each in self.files])

    def read(self, settings: SourceSettings, skip: Skip | None = None) -> Iterator[pl.DataFrame]:
        def rows() -> Iterator[tuple[str, str, list[str], str | None]]:
            for file in self.files:
                try:
                    with reading(file.name):
                        text = read_document(file.path, find_encoding(file.path, settings.encoding))
                    if skip and not text.strip():
                        raise InputError(f"{file.name} is empty.")
                    yield file.name, text, [file.label] if file.label else [], file.split
                except InputError as error:
                    if not skip:
                        raise
                    skip(str(error))

        def table() -> Iterator[pl.DataFrame]:
            for batch in batches(rows(), lambda row: len(row[1])):
                yield pl.DataFrame(batch, SCHEMA, orient="row")

        # Files have no columns, so the settings that name some do not apply.
        relevant = SourceSettings(remove=settings.remove, ignore_split=settings.ignore_split)
        with reading(self.name):
            yield from read_documents(table, relevant)

    @property
    def file_names(self) -> pl.Expr:
        return pl.col("id")


@dataclass(frozen=True)
class Unreadable(Part):
    """A file of a kind that lablda does not read, such as a PDF."""

    def fingerprint(self) -> str:
        return digest(self.name)

    def read(self, settings: SourceSettings, skip: Skip | None = None) -> Iterator[pl.DataFrame]:
        raise InputError(f"Cannot read {self.name}: it is no text or table. Unpack it, or save it as one.")


def _content(path: Path) -> str | None:
    """A file that may not be opened fails when it is read, where it need not stop the others."""
    with suppress(PermissionError):
        return file_digest(path)
    return None
