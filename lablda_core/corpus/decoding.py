"""From a file, compressed or not, to bytes and lines of text."""

import bz2
import gzip
import io
import lzma
import math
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
_DECOMPRESSORS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zXZ": lzma.open}
# Other single-byte encodings cannot be told from these with any certainty, so they need --encoding.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252", "latin_1"]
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
        decompress = next((how for magic, how in _DECOMPRESSORS.items() if start.startswith(magic)), None)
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
    """Ask charset-normalizer about the first block that is not plain ASCII."""
    with open_bytes(path) as stream:
        block = next((b for b in iter(lambda: stream.read(_BLOCK_BYTES), b"") if not b.isascii()), None)
    if block is None:
        return "utf_8"
    if len(block) == _BLOCK_BYTES:  # end the sample between two characters
        block = block[: next((end for end in range(len(block), 0, -2) if block[end - 1] <= 0x20), None)]

    import charset_normalizer

    # The library's own ranking now and then puts Windows-1252 above valid UTF-8, so ours is used.
    matches = charset_normalizer.from_bytes(
        block, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    encoding = min((name for match in matches for name in match.could_be_from_charset), key=_ENCODINGS.index)
    return encoding if encoding.startswith("utf") else _unless_garbled(encoding, block)


def _unless_garbled(encoding: str, block: bytes) -> str:
    """Any bytes pass for Windows-1252, also UTF-8 with a flaw, and those of another script."""
    as_utf8 = block.decode(errors="replace")
    if len(re.findall(r"[^\x00-\x7f\ufffd]", as_utf8)) > 2 * as_utf8.count("\ufffd"):
        return "utf_8"
    if 4 * len(re.findall(rb"[\x80-\xff]{4}", block)) > len(block) / 10:
        raise InputError("it is not UTF-8, UTF-16 or Windows-1252 text. Name its encoding with --encoding.")
    return encoding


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
