"""Start the workspace's server, or join the one that `lablda serve` has up there."""

import os
import secrets
import shutil
import subprocess
import sys
import time
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Self

from filelock import FileLock, Timeout

from lablda_core.errors import LabldaError
from lablda_core.files import atomic_path
from lablda_flows.cli.display import say
from lablda_flows.server import PASSWORD_FILE

START_SECONDS = 600
_LITTLE_ROOM = 5_000_000  # bytes


class EmbeddedServer:
    """Entering returns at once, so that the caller can do its imports while the server starts.

    One server at a time uses a workspace's database. A second run waits for the first one's to stop.
    """

    def __init__(self, home: Path, schedules: bool = False, port: int | None = None) -> None:
        self.home = home
        self.password_file = home / PASSWORD_FILE
        self._options = (["--schedules"] if schedules else []) + ([] if port is None else [f"--port={port}"])
        self._schedules = schedules
        self._published = home / "address"
        self.log = home / "server.log"
        self._lock = FileLock(home / "server.lock")
        self._process: subprocess.Popen[str] | None = None
        self._address: Future[str] = Future()

    def __enter__(self) -> Self:
        self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if address := self._wait_for_turn():
            self._address.set_result(address)
            return self
        try:
            self._start()
        except BaseException:
            self._lock.release()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        if self._process is None:
            return
        try:
            self._published.unlink(missing_ok=True)
            assert self._process.stdin
            self._process.stdin.close()
            self._process.wait()
        finally:
            self._lock.release()

    @property
    def is_joined(self) -> bool:
        """Whether another process started the server, and will stop it."""
        return self._process is None

    @property
    def is_shared(self) -> bool:
        return self._schedules or self.is_joined

    def is_ready(self) -> bool:
        return self._address.done()

    def address(self) -> str:
        """Wait until the server answers."""
        try:
            address = self._address.result(START_SECONDS)
        except TimeoutError:
            raise LabldaError(f"Prefect's server did not start in time: see {self.log}.") from None
        if not address:
            lines = self.log.read_text(errors="replace").strip().splitlines() or ["it was stopped"]
            raise LabldaError(
                self.disk_fault() or f"Prefect's server did not start: {lines[-1]} (see {self.log})."
            )
        if self._process and self._schedules and not self._published.exists():
            with atomic_path(self._published) as unfinished:
                unfinished.write_text(address)
        return address

    def disk_fault(self) -> str | None:
        """A server on a full disk fails in many ways, and cannot even log why."""
        if shutil.disk_usage(self.home).free >= _LITTLE_ROOM:
            return None
        return f"The disk of {self.home} is full. Make room, with `lablda clean` for one."

    def password(self) -> str:
        return self.password_file.read_text().strip()

    def _wait_for_turn(self) -> str | None:
        """Take the lock, or return the address that its holder has published."""
        told = False
        while True:
            with suppress(Timeout):
                self._lock.acquire(timeout=0)
                return None
            with suppress(FileNotFoundError):
                return self._published.read_text()
            if not told:
                say(f"Waiting for another run in {self.home.parents[1]}")
                told = True
            time.sleep(0.2)

    def _start(self) -> None:
        self._published.unlink(missing_ok=True)
        (self.home / ".gitignore").write_text("*\n")
        if not self.password_file.exists() or not self.password():
            with atomic_path(self.password_file) as unfinished:
                unfinished.touch(mode=0o600)
                unfinished.write_text(f"lablda:{secrets.token_urlsafe(24)}\n")
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "lablda_flows.server", str(self.home), *self._options],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
                # Settings meant for another Prefect server must not reach this one, by variable or by file.
                env={name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")},
                cwd=self.home,
                # Ctrl-C reaches the parent alone, which records how the run ended before it stops the server.
                start_new_session=True,
            )
        Thread(target=self._read_address, daemon=True).start()

    def _read_address(self) -> None:
        assert self._process and self._process.stdout
        with self._process.stdout as output:
            self._address.set_result(output.readline().strip())
