"""`lablda serve`: a server, the deployments, and a runner for them, until Ctrl-C."""

import asyncio
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from multiprocessing import resource_tracker
from pathlib import Path
from threading import Event, Thread
from typing import Any

from lablda_core.addresses import absolute_source, check_output, default_name
from lablda_core.errors import InputError
from lablda_core.settings import Settings
from lablda_core.settings.writing import given_settings
from lablda_core.workspace.layout import Workspace
from lablda_flows.cli.display import say, say_log
from lablda_flows.server.session import prefect_session
from lablda_flows.sources import as_parameter, check_inputs

POLL_SECONDS = 2


@dataclass(frozen=True)
class Timing:
    cron: str | None = None
    every: timedelta | None = None
    timezone: str = "UTC"

    def __bool__(self) -> bool:
        return bool(self.cron or self.every)

    def __str__(self) -> str:
        if self.cron:
            return f"at '{self.cron}' ({self.timezone})"
        return f"every {self.every}" if self.every else "when started from Prefect's UI"


@dataclass(frozen=True)
class Tagging:
    source: str
    timing: Timing
    output: Path | None


def serve(
    source: str | None, settings: Settings, timing: Timing, tagging: Tagging | None, port: int | None
) -> None:
    check_inputs(source, settings)
    if tagging and tagging.output:
        from lablda_core.tables import check_table_path

        check_table_path(tagging.output)
        check_output(tagging.output, source, tagging.source)
    workspace = Workspace(settings.workdir)
    name = settings.name or default_name(source)
    given = given_settings(settings) | {"workdir": str(workspace.root), "name": name}

    with prefect_session(workspace.prefect, schedules=True, port=port) as server:
        from prefect import get_client
        from prefect.runner import Runner

        from lablda_flows.tagging import tag_flow
        from lablda_flows.training import run_flow

        deployments = [_deployment(run_flow, name, timing, source, settings=given)]
        if tagging:
            output = str(tagging.output.resolve()) if tagging.output else None
            deployments.append(
                _deployment(tag_flow, name, tagging.timing, tagging.source, settings=given, output=output)
            )

        # One at a time, since runs in one workspace would only wait for each other.
        runner = Runner(name="lablda", limit=1, query_seconds=POLL_SECONDS, prefetch_seconds=POLL_SECONDS)
        with get_client(sync_client=True) as client:
            for deployment in deployments:
                # The first run does not wait for the schedule, so a mistake shows while the user watches.
                client.create_flow_run_from_deployment(runner.add_deployment(deployment))  # type: ignore[arg-type]

        if server:
            say(f"Prefect's UI: {server.address()}  (its password is in {server.password_file})")
        say(f"Training {name} now, and then {timing}." + (f" Tagging {tagging.timing}." if tagging else ""))
        say(f"The current report will be {workspace.store(name).current_report}. Ctrl-C stops.")
        # Runs speak for themselves, but only the runner can tell of one that crashed or could not start.
        say_log(logging.WARNING, "prefect")
        with suppress(KeyboardInterrupt), _ctrl_c_for_this_process_alone():
            asyncio.run(runner.start())
    say("Stopped.")


@contextmanager
def _ctrl_c_for_this_process_alone() -> Iterator[None]:
    """A run's process that Ctrl-C caught starting or exiting would print a traceback; the runner stops it.

    Processes inherit this thread's mask. A thread that was started before it still takes the signal.
    """
    if sys.platform == "win32":
        yield
        return
    resource_tracker.ensure_running()  # Starting it later would lift the mask.
    done = Event()
    Thread(target=done.wait, daemon=True).start()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)
        done.set()


def _deployment(flow: Any, name: str, timing: Timing, source: str | None, **parameters: Any) -> Any:
    from prefect.schedules import Cron, Interval
    from prefect.types.entrypoint import EntrypointType

    try:
        schedules = [Cron(timing.cron, timezone=timing.timezone)] if timing.cron else []
        schedules += [Interval(timing.every)] if timing.every else []
        return flow.to_deployment(
            name,
            schedules=schedules,
            paused=False,
            parameters={"source": as_parameter(absolute_source(source)), **parameters},
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
    except ValueError:
        raise InputError(
            f"Cannot run {timing}: give a cron line such as '0 6 * * *' and a zone such as Europe/Paris."
        ) from None
