"""Artifacts: folders that appear whole or not at all, and a manifest tells whether they still are.

The manifest also says which files lablda wrote. No others are ever removed.
"""

import hashlib
import json
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lablda_core.files import PARTIAL_SUFFIX, file_digest

MANIFEST = ".lablda-manifest.json"


def digest(*values: Any) -> str:
    """A name for JSON-like values that changes whenever they do."""
    text = json.dumps(values, sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


@dataclass
class Artifact:
    """A folder, the key that it was built for, and the digest of each of its files."""

    path: Path
    key: str
    files: dict[str, str]

    @property
    def digest(self) -> str:
        return digest(self.files)

    def holds(self, name: str) -> bool:
        """Whether one file is still as it was written."""
        try:
            return file_digest(self.path / name) == self.files[name]
        except (OSError, KeyError):
            return False

    def is_whole(self) -> bool:
        return all(map(self.holds, self.files))


def read_artifact(folder: Path) -> Artifact | None:
    """What the manifest says, without checking the files."""
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        artifact = Artifact(folder, manifest["key"], dict(manifest["files"]))
        return artifact if manifest["digest"] == artifact.digest else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def open_artifact(folder: Path, key: str) -> Artifact | None:
    """The folder, if it was built for `key` and nothing in it is missing or damaged."""
    artifact = read_artifact(folder)
    return artifact if artifact and artifact.key == key and artifact.is_whole() else None


@contextmanager
def building(folder: Path, key: str, durable: bool = False) -> Iterator[Artifact]:
    """An artifact in an empty folder to write into. If the block succeeds, it moves to `folder`.

    `durable` waits for the disk, for files that could not be rebuilt after a power cut.
    """
    partial = new_partial(folder)
    try:
        yield (artifact := Artifact(partial, key, {}))
        written = sorted(path for path in partial.rglob("*") if path.is_file())
        files = {path.relative_to(partial).as_posix(): file_digest(path) for path in written}
        artifact.path, artifact.files = folder, files
        (partial / MANIFEST).write_text(json.dumps({"key": key, "digest": artifact.digest, "files": files}))
        for name in [*files, MANIFEST] if durable else ():
            with (partial / name).open("rb+") as file:
                os.fsync(file.fileno())
        _install(partial, artifact)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def new_partial(beside: Path) -> Path:
    """An empty folder for unfinished work. `sweep_partials` removes it if its maker is killed."""
    partial = beside.with_name(f".{beside.name}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
    partial.mkdir(parents=True)
    return partial


def sweep_partials(parent: Path) -> None:
    """Remove what killed runs left in `parent`. The caller makes sure that no run is writing there."""
    for partial in parent.glob(f".*{PARTIAL_SUFFIX}"):
        if partial.is_dir():
            shutil.rmtree(partial, ignore_errors=True)
        else:
            partial.unlink(missing_ok=True)


def discard(folder: Path) -> int:
    """Remove an artifact's files, and its folder if they were all. Returns the bytes freed."""
    artifact = read_artifact(folder)
    if artifact is None:
        return 0
    freed = sum(_remove(folder, name) for name in [*artifact.files, MANIFEST])
    with suppress(OSError):
        folder.rmdir()
    return freed


def _install(partial: Path, artifact: Artifact) -> None:
    if not artifact.path.exists():
        partial.rename(artifact.path)
        return
    # A folder that is being repaired may be in use, or hold a user's notes, so it changes file by file.
    old = read_artifact(artifact.path)
    for name in (old.files.keys() if old else set()) - artifact.files.keys():
        _remove(artifact.path, name)
    for name in [*artifact.files, MANIFEST]:
        (artifact.path / name).parent.mkdir(parents=True, exist_ok=True)
        (partial / name).replace(artifact.path / name)


def _remove(folder: Path, name: str) -> int:
    """Remove one file, and the folders inside `folder` that this leaves empty."""
    path = folder / name
    if not path.is_file() or not path.resolve().is_relative_to(folder.resolve()):
        return 0
    size = path.stat().st_size
    path.unlink()
    with suppress(OSError):
        for parent in Path(name).parents[:-1]:
            (folder / parent).rmdir()
    return size
