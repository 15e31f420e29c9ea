"""Dask workers for a run, through prefect-dask. They start only if some stage has work for them."""

import logging
import operator
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from prefect import task
from prefect.cache_policies import NO_CACHE
from prefect.settings import get_current_settings

from lablda_core.errors import InputError, TransientError

WORKER_WAIT_SECONDS = 120


@task(name="piece", cache_policy=NO_CACHE, persist_result=False)
def _piece(call: Callable[[], Any]) -> Any:
    return call()


class Cluster:
    def __init__(self, address: str, workers: int | None, shared: Path, exit_stack: ExitStack) -> None:
        """`shared` is a folder that the workers must see. `workers` is how many a local cluster gets."""
        if not find_spec("prefect_dask"):
            raise InputError("--dask needs the dask extra: pip install 'lablda[dask]'.")
        self._address = address
        self._workers = workers or os.cpu_count()
        self._shared = shared
        self._exit_stack = exit_stack

    @cached_property
    def client(self) -> Any:
        """A `distributed.Client` that can also run Prefect tasks."""
        from prefect_dask import DaskTaskRunner

        if self._address == "local":
            runner = DaskTaskRunner(
                cluster_kwargs={
                    "n_workers": self._workers,
                    "threads_per_worker": 1,
                    "host": "127.0.0.1",
                    "dashboard_address": None,
                    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
                    "silence_logs": logging.CRITICAL,
                    # Ctrl-C is for this process, which then closes the workers in good order.
                    "preload": ["import signal\nsignal.signal(signal.SIGINT, signal.SIG_IGN)"],
                }
            )
        else:
            runner = DaskTaskRunner(address=self._address, client_kwargs={"timeout": 15})
        try:
            client = self._exit_stack.enter_context(runner).client
            client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot use the Dask cluster {self._address!r}: {error}.") from None
        if not all(client.run(os.path.isdir, self._shared).values()):
            raise InputError(
                f"The Dask workers cannot see {self._shared}: "
                "put the workspace and the source on storage that they all mount at the same path."
            )
        return client

    def map(self, function: Callable[[Any], Any], items: Iterable[Any]) -> Iterator[Any]:
        """Results in order. Each call is a Prefect task run if the workers can reach Prefect's server."""
        from distributed import KilledWorker

        # Inside a partial, an item is safe from Prefect's and Dask's searches for futures.
        calls = [partial(function, item) for item in items]
        piece = _piece if self._workers_reach_prefect() else operator.call
        futures = [self.client.submit(piece, call, pure=False) for call in calls]
        try:
            for future in futures:
                yield future.result()
        except KilledWorker:
            raise TransientError("The Dask workers keep dying; they may be short of memory.") from None
        finally:
            self.client.cancel(futures)

    def _workers_reach_prefect(self) -> bool:
        # Workers that were started elsewhere have no way to a server on this machine's loopback.
        host = urlsplit(get_current_settings().api.url or "").hostname
        return self._address == "local" or host not in ("127.0.0.1", "localhost", "::1")
