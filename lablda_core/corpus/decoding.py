"""From a file, compressed or not, to bytes and lines of text."""

import bz2
import gzip
import io
import lzma
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple

from lablda_core.corpus import limits
from lablda_core.errors import InputError

COMPRESSED_SUFFIXES = {".gz", ".gzip", ".bz2", ".xz"}
_DECOMPRESSORS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY|\x17rE)": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
# Other Latin encodings are left out: they are often mistaken for Windows-1252, and it for them.
_ENCODINGS = [
    "utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp874",
    "gb18030", "big5", "cp932", "cp949",
]  # fmt: skip
_SAMPLE_BYTES = 4096
_BLOCK_BYTES = 1 << 20


def format_suffix(name: str) -> str:
    """`.csv` for both `a.CSV` and `a.csv.gz`."""
    path = Path(name.lower())
    return path.with_suffix("").suffix if path.suffix in COMPRESSED_SUFFIXES else path.suffix


class _Expanding(io.RawIOBase):
    """Decompressed bytes, which stop at the limit of expansion."""

    def __init__(self, stream: IO[bytes], packed: int) -> None:
        self._stream, self._packed = stream, packed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._stream.read(len(buffer))
        limits.check_expansion(self._packed, self._stream.tell())
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, decompressing it if its first bytes ask for that."""
    with path.open("rb") as file:
        start = file.peek(8)
        decompress = next((how for magic, how in _DECOMPRESSORS.items() if re.match(magic, start)), None)
        if decompress is None:
            yield file
        else:
            with decompress(file) as stream:
                yield io.BufferedReader(_Expanding(stream, path.stat().st_size), _BLOCK_BYTES)


@contextmanager
def seekable(path: Path) -> Iterator[Path]:
    """The file itself or, if it is compressed, a plain copy for readers that jump about."""
    with open_bytes(path) as stream:
        if stream.seekable():
            yield path
            return
        with tempfile.TemporaryDirectory(prefix="lablda-") as folder:
            with (Path(folder) / "plain").open("wb") as copy:
                shutil.copyfileobj(stream, copy)
            yield Path(copy.name)


def first_bytes(path: Path, count: int = 512) -> bytes:
    with open_bytes(path) as stream:
        return stream.read(count)


class Encoding(NamedTuple):
    name: str
    errors: str


def find_encoding(path: Path, named: str | None) -> Encoding:
    """A named encoding must fit. In one that was found, a stray byte becomes U+FFFD."""
    return Encoding(named, "strict") if named else Encoding(_detect(path), "replace")


def _detect(path: Path) -> str:
    """Ask chardet, from where the file stops being plain ASCII."""
    with open_bytes(path) as stream:
        blocks = iter(lambda: stream.read(_SAMPLE_BYTES), b"")
        sample = next((block for block in blocks if not block.isascii()), b"") + next(blocks, b"")
    if not sample:
        return "utf-8"

    import chardet

    return chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"] or "utf-8"


def read_lines(path: Path, encoding: Encoding) -> Iterator[str]:
    """The file's lines, each with its own line end."""
    with open_bytes(path) as stream, io.TextIOWrapper(stream, *encoding, newline="") as text:
        line = text.readline(limits.MAX_LINE_CHARACTERS).removeprefix("\ufeff")
        while line:
            if len(line) >= limits.MAX_LINE_CHARACTERS:
                raise InputError(
                    f"a line is past the limit of {limits.MAX_LINE_CHARACTERS:,} characters. "
                    "Put each document on a line of its own."
                )
            yield line
            line = text.readline(limits.MAX_LINE_CHARACTERS)


def read_text(path: Path, encoding: Encoding, most: int) -> str:
    """The file's first `most` characters."""
    with open_bytes(path) as stream, io.TextIOWrapper(stream, *encoding, newline="") as text:
        return text.read(most + 1).removeprefix("\ufeff")[:most]
