"""How kernels are compiled and spread over threads."""

import os
import zlib
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba

T = TypeVar("T")

# numba's disk cache misses an edit to a callee in another file, so these files' digest joins each key.
_SHARED_FILES = ("compiled.py", "model/arrays.py", "model/lanes.py", "model/draws.py", "model/word_rows.py")
_SHARED_DIGEST = zlib.crc32(b"".join((Path(__file__).parent / name).read_bytes() for name in _SHARED_FILES))


def kernel(function: Callable[..., T]) -> Callable[..., T]:
    """Compile on first use, once per install, and release the GIL. No fastmath: one seed, one result."""
    function.__qualname__ += f"_{_SHARED_DIGEST:08x}"
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError):  # With nowhere to write, as in a read-only container, each process compiles.
        compiled.enable_caching()
    return compiled


def inline(function: Callable[..., T]) -> Callable[..., T]:
    """A piece of a kernel, compiled into its callers. It may not allocate.

    That lets it skip counting references to its arrays, which in an inner loop costs more than the work.
    """
    options: dict[str, Any] = {"forceinline": True, "error_model": "numpy", "_nrt": False}
    return numba.njit(**options)(function)


def thread_count(threads: int | None) -> int:
    """`threads`, or every core that this process may use."""
    return threads or numba.config.NUMBA_DEFAULT_NUM_THREADS  # type: ignore[attr-defined]


@cache
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    # Keyed by process, because a fork inherits the pool and not its threads.
    return ThreadPoolExecutor(size, thread_name_prefix="lablda")


def in_threads(job: Callable[[Any], T], items: Iterable[Any], threads: int | None) -> list[T]:
    """`[job(item) for item in items]`, on several threads.

    The caller works too. Jobs may last under a millisecond, so a helper that wakes late must cost nothing.
    """
    numbered, results = list(enumerate(items)), {}
    waiting = iter(numbered)  # a list's iterator gives each item to one thread

    def work() -> None:
        try:
            for place, item in waiting:
                results[place] = job(item)
        finally:
            numbered.clear()  # after an error, the others stop too

    size = thread_count(threads) - 1
    helpers = [_pool(size, os.getpid()).submit(work) for _ in range(min(size, len(numbered) - 1))]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[place] for place in range(len(results))]


def over_rows(job: Callable[[int, int], T], rows: int, threads: int | None, at_least: int = 128) -> list[T]:
    """Call `job(first, last)` on ranges that cover `rows`: several a thread, since rows differ in cost."""
    step = max(at_least, -(-rows // (4 * thread_count(threads))))
    return in_threads(
        lambda first: job(first, min(first + step, rows)), range(0, max(rows, 1), step), threads
    )
