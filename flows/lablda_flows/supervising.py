"""Carry out the runs of some deployments until Ctrl-C, or until the server goes away."""

import asyncio
import contextvars
import logging
import signal
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from threading import Thread
from typing import Any

import httpx
import psutil
from prefect import get_client
from prefect.runner import Runner
from prefect.settings import PREFECT_CLIENT_MAX_RETRIES, temporary_settings

from lablda_core.errors import LabldaError
from lablda_flows.cli.display import say_error
from lablda_flows.flow_runs import FIRST_RUN_TAG, skip_missed
from lablda_flows.server.embedded import EmbeddedServer

POLL_SECONDS = 2
_STOP_SECONDS = 60


class Lane:
    """One deployment's runs, one at a time, from when it `is_ready`. Lanes do not wait for each other."""

    def __init__(self, deployment: Any, is_ready: Callable[[], object] = lambda: True) -> None:
        self.is_ready = is_ready
        self._runner = Runner("lablda", POLL_SECONDS, POLL_SECONDS, limit=1, pause_on_shutdown=False)
        self.deployment: Any = self._runner.add_deployment(deployment)
        self._thread = Thread(target=contextvars.copy_context().run, args=[self._run], daemon=True)
        self.fault: BaseException | None = None

    def start_if_ready(self) -> None:
        if self._thread.ident is None and self.is_ready():
            skip_missed(self.deployment)
            # The first run does not wait for the schedule, so a mistake shows while the user watches.
            with get_client(sync_client=True) as client:
                client.create_flow_run_from_deployment(self.deployment, tags=[FIRST_RUN_TAG])
            self._thread.start()

    def stop(self, seconds: float) -> None:
        """Cancel the run that is under way, and wait for that to be recorded."""
        deadline = time.monotonic() + seconds
        while self._thread.is_alive():
            if self._runner.started:
                self._runner.execute_in_background(self._runner.astop)
            self._thread.join(0.1)
            if time.monotonic() > deadline:
                break

    def _run(self) -> None:
        # Runs inherit this thread's mask. One that a signal caught starting would print a traceback.
        if sys.platform != "win32":
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGHUP})
        try:
            asyncio.run(self._runner.start())
        except BaseException as error:
            self.fault = error


def supervise(lanes: Sequence[Lane], own_server: EmbeddedServer | None) -> None:
    """Returns when told to stop, with the schedules paused. A server that has gone raises httpx's error."""
    patience = _STOP_SECONDS
    with get_client(sync_client=True) as client:
        try:
            with suppress(KeyboardInterrupt), _stopped_by_signals():
                _watch(lanes, client, own_server)
        except httpx.HTTPError:
            patience = 0
            raise
        finally:
            logging.getLogger("prefect").setLevel(logging.CRITICAL)
            for lane in lanes:
                lane.stop(patience)
            _kill_runs()
        for lane in lanes:
            client.pause_deployment(lane.deployment)


def _watch(lanes: Sequence[Lane], client: Any, own_server: EmbeddedServer | None) -> None:
    said = None
    while True:
        # A team's server may only be restarting.
        with temporary_settings({PREFECT_CLIENT_MAX_RETRIES: 1 if own_server else 7}):
            client.hello()
        if own_server and said != (said := own_server.disk_fault()) and said:
            say_error(said)
        for lane in lanes:
            if lane.fault:
                raise LabldaError(f"Prefect's runner has stopped: {lane.fault!r}")
            lane.start_if_ready()
        time.sleep(POLL_SECONDS / 2)


def _kill_runs() -> None:
    """Without a server the runner cannot cancel them, and they would call it for minutes."""
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "prefect.engine" in child.cmdline():
                child.kill()


@contextmanager
def _stopped_by_signals() -> Iterator[None]:
    """A service manager's stop and a closed terminal act as Ctrl-C, unless they are ignored, as by nohup."""
    stopping = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    heeded = [each for each in stopping if signal.getsignal(each) == signal.SIG_DFL]
    for each in heeded:
        signal.signal(each, signal.default_int_handler)
    try:
        yield
    finally:
        for each in heeded:
            signal.signal(each, signal.SIG_DFL)
