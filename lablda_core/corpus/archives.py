"""Unpacking zip and tar files: plain files only, within limits, and never outside the given folder."""

import shutil
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO, Any

from lablda_core.corpus import limits
from lablda_core.corpus.decoding import first_bytes, format_suffix, open_bytes
from lablda_core.corpus.formats import FORMAT_OF_SUFFIX
from lablda_core.errors import InputError

# A name, a size, and how to open it.
Member = tuple[str, int, Callable[[], IO[bytes] | Any]]
_OFFICE_MEMBERS = {"[Content_Types].xml", "mimetype"}
_DAMAGED = "it is cut short or damaged as an archive. Copy it again."


def is_archive(path: Path, name: str) -> bool:
    suffix, start = format_suffix(name), first_bytes(path)
    if suffix in (".zip", ".tar", ".tgz") or start[257:262] == b"ustar":
        return True
    if FORMAT_OF_SUFFIX.get(suffix) == "excel" or not (start.startswith(b"PK") and zipfile.is_zipfile(path)):
        return False
    with zipfile.ZipFile(path) as archive:
        return _OFFICE_MEMBERS.isdisjoint(archive.namelist())


def unpack(path: Path, folder: Path) -> None:
    packed, unpacked = path.stat().st_size, 0
    members = _zip_members(path) if first_bytes(path).startswith(b"PK") else _tar_members(path)
    try:
        for count, (name, size, open_member) in enumerate(members, start=1):
            unpacked += size
            limits.check_expansion(packed, unpacked)
            if count > limits.MAX_ARCHIVE_FILES:
                raise InputError(
                    f"it holds more than {limits.MAX_ARCHIVE_FILES:,} files. Unpack it yourself."
                )
            with open_member() as content:
                _write(content, folder, name)
    except (zipfile.BadZipFile, tarfile.TarError):
        raise InputError(_DAMAGED) from None
    except RuntimeError:  # zipfile's word for a password or an unknown compression
        raise InputError("it needs a password or an unusual decompressor. Unpack it yourself.") from None


def _write(content: IO[bytes], folder: Path, name: str) -> None:
    relative = PureWindowsPath(name)  # understands both kinds of slash, and drive letters
    if relative.anchor or ".." in relative.parts:
        raise InputError(
            f"its file {name[:100]!r} points outside the archive. Pack it again with plain names."
        )
    if len(relative.parts) > limits.MAX_ARCHIVE_DEPTH or len(name) > limits.MAX_ARCHIVE_NAME_CHARACTERS:
        raise InputError(f"the path {name[:100]!r} is too long or deep. Pack it again with shorter names.")
    target = folder.joinpath(*relative.parts)
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            shutil.copyfileobj(content, file)
    except (FileExistsError, NotADirectoryError):
        raise InputError(
            f"it holds a file and a folder of one name, at {name[:100]!r}. Pack it again."
        ) from None


def _zip_members(path: Path) -> Iterator[Member]:
    with zipfile.ZipFile(path) as archive:
        # zipfile never gives more than a member's stated size, so a bomb shows before anything is written.
        limits.check_expansion(path.stat().st_size, sum(member.file_size for member in archive.infolist()))
        for member in archive.infolist():
            is_folder = member.filename.endswith(("/", "\\"))
            if not is_folder and not stat.S_ISLNK(member.external_attr >> 16):
                yield _zip_name(member), member.file_size, partial(archive.open, member)


def _zip_name(member: zipfile.ZipInfo) -> str:
    """The zip tools of macOS and Linux write UTF-8 names without saying so."""
    try:
        return member.filename.encode("cp437").decode()
    except UnicodeError:
        return member.filename


def _tar_members(path: Path) -> Iterator[Member]:
    with open_bytes(path) as stream, tarfile.open(fileobj=stream, mode="r|") as archive:
        for member in archive:
            if member.isfile():
                yield member.name, member.size, partial(archive.extractfile, member)
        # tarfile takes a cut between two files for the end, but a whole archive ends in blocks of zeros.
        if len(archive.fileobj.read(tarfile.BLOCKSIZE)) < tarfile.BLOCKSIZE:
            raise InputError(_DAMAGED)
