"""Files that appear whole or not at all, and never in place of a user's own."""

import hashlib
import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from lablda_core.errors import InputError

PARTIAL_SUFFIX = ".lablda-partial"


@contextmanager
def atomic_path(target: Path) -> Iterator[Path]:
    """Yield a path to write to, which replaces `target` only if the block succeeds."""
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = target.with_name(f".{target.name}.{secrets.token_hex(4)}{PARTIAL_SUFFIX}")
    try:
        yield partial
        with partial.open("rb+") as written:
            os.fsync(written.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def own_file(target: Path) -> Iterator[Path]:
    """As `atomic_path`, for a file among the user's. A hidden receipt beside it says what lablda wrote."""
    with atomic_path(target) as partial:
        yield partial
        check_replaceable(target)
        # The old digest stays too, in case this process dies before the file is replaced.
        written = [file_digest(path) for path in (partial, target) if path == partial or is_own(path)]
        write_json(_receipt(target), written)


def check_replaceable(target: Path) -> None:
    if target.is_file() and target.stat().st_size and not is_own(target):
        raise InputError(
            f"{target} would be lost: lablda has no record of writing it, or it has been edited since. "
            "Move or remove it first, or name another file."
        )


def is_own(path: Path) -> bool:
    with suppress(OSError, ValueError, TypeError):
        written = read_json(_receipt(path))
        return file_digest(path) in written
    return False


def discard_own(path: Path) -> None:
    """Remove what `own_file` wrote, unless it has been edited since."""
    if is_own(path):
        path.unlink()
        _receipt(path).unlink()


def _receipt(path: Path) -> Path:
    return path.with_name(f".{path.name}.lablda-written")


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def write_json(path: Path, value: Any) -> None:
    with atomic_path(path) as unfinished:
        unfinished.write_text(json.dumps(value, indent=1, allow_nan=False))
