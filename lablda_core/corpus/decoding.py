"""From a file, compressed or not, to bytes and lines of text."""

import bz2
import codecs
import gzip
import io
import lzma
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO, Any

from lablda_core.corpus import limits
from lablda_core.corpus.faults import faults_of
from lablda_core.errors import InputError, LabldaError

COMPRESSED_SUFFIXES = {".gz", ".gzip", ".bz2", ".xz"}
_DECOMPRESSORS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY|\x17rE)": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_SAMPLE_BYTES = 100_000
_PIECE_BYTES = 512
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


def find_encoding(path: Path, usual: str | None = None) -> str:
    """chardet's choice, or the source's `usual` encoding where the file says too little."""
    return _detect(_sample(path), usual)


def shared_encoding(paths: Iterable[Path]) -> str | None:
    """The encoding of the files that are not Unicode, judged together: a short one says little by itself."""
    pooled = b""
    for path in paths:
        with suppress(LabldaError), faults_of(path.name):  # they are reported when it is read
            if not is_unicode(_detect(sample := _sample(path))):
                pooled += b"\n" + sample if pooled else sample
        if len(pooled) >= _SAMPLE_BYTES:
            break
    return _detect(pooled) if pooled else None


def is_unicode(encoding: str | None) -> bool:
    return codecs.lookup(encoding or "utf-8").name.startswith("utf")


def _sample(path: Path) -> bytes:
    """The file's start, and the stretches of it that are not plain ASCII."""
    with open_bytes(path) as stream:
        start = stream.read(_PIECE_BYTES)
        blocks = (block for block in iter(lambda: stream.read(_BLOCK_BYTES), b"") if not block.isascii())
        pieces = (
            block[at : at + _PIECE_BYTES] for block in blocks for at in range(0, len(block), _PIECE_BYTES)
        )
        telling = (piece for piece in pieces if not piece.isascii())
        return start + b"".join(islice(telling, _SAMPLE_BYTES // _PIECE_BYTES))


def _detect(sample: bytes, usual: str | None = None) -> str:
    if sample.isascii() and b"\0" not in sample:
        return "utf-8"

    import chardet

    guesses = chardet.detect_all(sample, ignore_threshold=True, prefer_superset=True, compat_names=False)
    if not guesses[0]["encoding"]:
        raise InputError("it is not a text file, or needs --encoding.")
    if is_unicode(guesses[0]["encoding"]):
        return codecs.lookup(guesses[0]["encoding"]).name
    if _is_partly_utf8(sample):  # any other encoding would garble those lines, so the rest are refused
        return "utf-8"
    # English with a few accents fits many encodings equally well, and is then mostly Windows-1252.
    odds = {"cp1252": 1.1}
    if usual:  # The less a file shows for itself, the more the rest of its source counts.
        odds[codecs.lookup(usual).name] = 1.1 + 30 / sum(byte > 127 or not byte for byte in sample)
    named = [
        (codecs.lookup(each["encoding"]).name, each["confidence"]) for each in guesses if each["encoding"]
    ]
    return max(named, key=lambda guess: guess[1] * odds.get(guess[0], 1))[0]


def _is_partly_utf8(sample: bytes) -> bool:
    lines = [line for line in re.findall(rb"[^\r\n]{1,200}\S*", sample) if not line.isascii()]
    return sum("\ufffd" not in line.decode(errors="replace") for line in lines) > len(lines) / 10


@contextmanager
def _open_text(path: Path, encoding: str) -> Iterator[IO[str]]:
    try:
        with open_bytes(path) as stream, io.TextIOWrapper(stream, encoding, newline="") as text:
            yield text
    except UnicodeError:
        raise InputError(
            f"line {_first_bad_line(path, encoding)} is not {encoding}. "
            "Save the whole file in one encoding, or name the right one with --encoding."
        ) from None


def _first_bad_line(path: Path, encoding: str) -> int:
    def lines(errors: str) -> Iterator[str]:
        with open_bytes(path) as stream, suppress(UnicodeError):  # as for UTF-16 without its mark
            text = io.TextIOWrapper(stream, encoding, errors)
            yield from iter(lambda: text.readline(limits.MAX_LINE_CHARACTERS), "")

    pairs = enumerate(zip(lines("replace"), lines("ignore"), strict=False), start=1)
    return next((number for number, (marked, dropped) in pairs if marked != dropped), 1)


def read_lines(path: Path, encoding: str) -> Iterator[str]:
    """The file's lines, each with its own line end."""
    with _open_text(path, encoding) as text:
        while line := text.readline(limits.MAX_LINE_CHARACTERS):
            if len(line) >= limits.MAX_LINE_CHARACTERS:
                raise InputError(
                    f"a line is past the limit of {limits.MAX_LINE_CHARACTERS:,} characters. "
                    "Put each document on a line of its own."
                )
            yield line.removeprefix("\ufeff")  # files that were joined have one each


def read_text(path: Path, encoding: str, most: int) -> str:
    """The file's first `most` characters."""
    with _open_text(path, encoding) as text:
        return text.read(most + 1).removeprefix("\ufeff")[:most]
