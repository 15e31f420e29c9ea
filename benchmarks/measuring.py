"""Clocks, memory and tables."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryFile
from threading import Event, Thread
from typing import Any, TypeVar

import psutil

from lablda_flows.cli.display import columns
from lablda_flows.server.embedded import EmbeddedServer

T = TypeVar("T")

THREADS = 2
LABLDA = (sys.executable, "-m", "lablda_flows")


def timed(job: Callable[[], T], repeats: int = 3) -> tuple[float, T]:
    """The median seconds, and the last result."""
    seconds = []
    for _ in range(repeats):
        started = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - started)
    return median(seconds), result


@dataclass
class Peak:
    gigabytes: float = 0.0


@contextmanager
def watch_memory() -> Iterator[Peak]:
    """The most that this process's descendants hold at once, sampled ten times a second."""
    peak, done = Peak(), Event()

    def sample() -> None:
        while not done.wait(0.1):
            with suppress(psutil.Error):
                held = sum(child.memory_info().rss for child in psutil.Process().children(recursive=True))
                peak.gigabytes = max(peak.gigabytes, held / 1e9)

    Thread(target=sample, daemon=True).start()
    try:
        yield peak
    finally:
        done.set()


def alone(function: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    """A function's result from a new process, and that process's peak gigabytes."""
    with watch_memory() as peak, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result(), peak.gigabytes


def output_of(*command: str | Path, environment: Mapping[str, str] | None = None) -> str:
    with TemporaryFile("w+") as errors:
        done = subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=errors, text=True)
        if done.returncode:
            errors.seek(0)
            sys.exit(errors.read())
    return done.stdout


@contextmanager
def running_server(folder: Path) -> Iterator[dict[str, str]]:
    """A Prefect server, and the environment in which commands use it."""
    with EmbeddedServer(folder / "data" / "prefect") as server:
        yield os.environ | {
            "PREFECT_API_URL": f"{server.address()}/api",
            "PREFECT_API_AUTH_STRING": server.password(),
            "PREFECT_HOME": str(folder / "prefect"),
            "DO_NOT_TRACK": "1",
            "no_proxy": "127.0.0.1",
        }


def show(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    cells = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in rows]
    print(columns([list(header), *cells]), end="\n\n", flush=True)
