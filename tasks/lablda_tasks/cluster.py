"""Dask workers for a run, through prefect-dask. They start only if some stage has work for them."""

import logging
import operator
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cached_property, partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from lablda_core.errors import InputError, TransientError

WORKER_WAIT_SECONDS = 120


class Cluster:
    def __init__(self, address: str, workers: int | None, shared: Path) -> None:
        """`shared` is a folder that the workers must see. `workers` is how many a local cluster gets."""
        if not find_spec("prefect_dask"):
            raise InputError("--dask needs the dask extra: pip install 'lablda[dask]'.")
        self._address = address
        self._workers = workers or os.cpu_count()
        self._shared = shared
        self._exit_stack = ExitStack()

    def close(self) -> None:
        self._exit_stack.close()

    @cached_property
    def client(self) -> Any:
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

    def sweeper(self) -> Any:
        from lablda_core.model.distributed import ClusterSweeper

        return ClusterSweeper(self.client)

    def map(self, function: Callable[[Any], Any], items: list[Any]) -> Iterator[Any]:
        """Results in order."""
        from distributed import KilledWorker

        # Inside a partial, an item is safe from Dask's search for futures.
        futures = [self.client.submit(operator.call, partial(function, item), pure=False) for item in items]
        try:
            for future in futures:
                yield future.result()
        except KilledWorker:
            raise TransientError("The Dask workers keep dying; they may be short of memory.") from None
        finally:
            if futures:
                self.client.cancel(futures)
