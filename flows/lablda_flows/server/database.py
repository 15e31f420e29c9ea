"""The embedded server's SQLite database: ready quickly, and never half made."""

import os
import shutil
import sqlite3
import zlib
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

from lablda_core.files import atomic_path


def prepare_database(database: Path, prefect_version: str, migrate: Callable[[], None]) -> None:
    """Leave `database` migrated for this version of Prefect.

    A stamp is written only after the migrations. A database without one was cut short or is damaged, and
    is made anew: it holds only the log of flow runs. Migrating takes seconds, so the result is kept as a
    template for the user's other workspaces.
    """
    stamp = zlib.crc32(prefect_version.encode()) >> 1
    template = _user_cache() / f"prefect-{prefect_version}.db"
    if not _read_stamp(database):
        for suffix in ("", "-wal", "-shm"):
            Path(f"{database}{suffix}").unlink(missing_ok=True)
        if _read_stamp(template) == stamp:
            with atomic_path(database) as unfinished:
                shutil.copyfile(template, unfinished)
    if _read_stamp(database) == stamp:
        return

    empty = not database.exists()
    _write_stamp(database, 0)
    migrate()
    _write_stamp(database, stamp)
    if empty:
        # The template only saves time, so a home folder that cannot be written is no fault.
        with (
            suppress(OSError, sqlite3.Error),
            atomic_path(template) as unfinished,
            closing(sqlite3.connect(database)) as connection,
        ):
            connection.execute("VACUUM INTO ?", [str(unfinished)])


def _user_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lablda"


def _read_stamp(database: Path) -> int:
    with suppress(OSError, sqlite3.DatabaseError):
        if database.is_file():
            with closing(sqlite3.connect(database)) as connection:
                return connection.execute("PRAGMA user_version").fetchone()[0]
    return 0


def _write_stamp(database: Path, stamp: int) -> None:
    with closing(sqlite3.connect(database)) as connection:
        connection.execute(f"PRAGMA user_version = {stamp}")
