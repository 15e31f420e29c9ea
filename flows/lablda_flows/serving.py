"""`lablda serve`: a server, the deployments, and a runner for them, until Ctrl-C."""

import logging
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import Any

from lablda_core.addresses import absolute_source, check_output, default_name
from lablda_core.errors import InputError
from lablda_core.settings import Settings
from lablda_core.settings.writing import given_settings
from lablda_core.workspace.layout import Workspace
from lablda_flows.cli.display import say, say_log
from lablda_flows.server.embedded import EmbeddedServer
from lablda_flows.server.session import prefect_session
from lablda_flows.sources import as_parameter, check_inputs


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
    if tagging:
        _check_tagging(tagging, source, settings)
    while _serve_until_stopped(source, settings, timing, tagging, port):
        say("The `lablda serve` whose server this one shared has stopped, so this one takes over.")
    say("Stopped.")


def _check_tagging(tagging: Tagging, source: str | None, settings: Settings) -> None:
    from lablda_core.corpus.locating import is_empty_inbox
    from lablda_core.tables import check_table_path
    from lablda_core.workspace.deliveries import check_deliverable

    if tagging.output:
        check_table_path(tagging.output)
        check_output(tagging.output, source, tagging.source)
        check_deliverable(tagging.output)
    if not is_empty_inbox(tagging.source):
        check_inputs(tagging.source, settings)


def _serve_until_stopped(
    source: str | None, settings: Settings, timing: Timing, tagging: Tagging | None, port: int | None
) -> bool:
    """Returns whether it was only the server that stopped, and that was another process's."""
    workspace = Workspace(settings.workdir)
    store = workspace.store(name := settings.name or default_name(source))
    given = given_settings(settings) | {"workdir": str(workspace.root)}

    with prefect_session(workspace.prefect, schedules=True, port=port) as server:
        import httpx

        from lablda_flows.flow_runs import end_abandoned
        from lablda_flows.supervising import Lane, supervise
        from lablda_flows.tagging import tag_flow
        from lablda_flows.training import run_flow

        _check_port(server, port)
        if server and not server.is_joined:
            end_abandoned()
        lanes = [Lane(_deployment(run_flow, name, timing, source, settings=given))]
        if tagging:
            output = str(tagging.output.resolve()) if tagging.output else None
            parameters = {"settings": given | {"name": name}, "output": output}
            deployment = _deployment(tag_flow, name, tagging.timing, tagging.source, **parameters)
            lanes.append(Lane(deployment, store.current))

        if server:
            say(f"Prefect's UI: {server.address()}  (its password is in {server.password_file})")
        say(f"Training {name} now, and then {timing}." + (f" Tagging {tagging.timing}." if tagging else ""))
        say(f"The current report will be {store.current_report}. Ctrl-C stops.")
        # Runs speak for themselves, but only the runner can tell of one that crashed or could not start.
        say_log(logging.WARNING, "prefect")
        try:
            supervise(lanes, server)
        except httpx.TransportError:
            if server and server.is_joined:
                return True
            raise
    return False


def _check_port(server: EmbeddedServer | None, port: int | None) -> None:
    if port and not server:
        say("--port has no effect, since PREFECT_API_URL or a profile names the server.")
    if port and server and not server.address().endswith(f":{port}"):
        raise InputError(
            f"Another `lablda serve` has this workspace's server at {server.address()}. "
            "Leave out --port to share it, or use another --workdir."
        )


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
