"""Point Prefect at a server for the length of a `with` block: the user's own, or else the embedded one."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module
from pathlib import Path
from typing import Any

from lablda_core.addresses import expanded, public_name
from lablda_core.errors import LabldaError
from lablda_flows.server.embedded import EmbeddedServer

DRAIN_SECONDS = 30
_LOG_LEVELS = ("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "PREFECT_INTERNAL_LOGGING_LEVEL")


@contextmanager
def prefect_session(
    home: Path, *, schedules: bool = False, port: int | None = None, preload: Sequence[str] = ()
) -> Iterator[EmbeddedServer | None]:
    """Yields the embedded server, or None if the user has one. Import Prefect only inside the block.

    The modules in `preload` are imported for as long as the server is still starting.
    """
    with ExitStack() as stack:
        # lablda says what happens itself. Prefect's full log is on the server.
        quiet = dict.fromkeys(_LOG_LEVELS, "CRITICAL")
        stack.enter_context(_environment(override=False, DO_NOT_TRACK="1", **quiet))
        if not expanded("~").is_absolute():  # as in many containers; Prefect cannot be imported so
            stack.enter_context(_environment(HOME=str(home)))
        server = None
        if _users_server(home, stack):
            _check_reachable()
        else:
            server = stack.enter_context(EmbeddedServer(home, schedules, port))
            stack.enter_context(_environment(PREFECT_HOME=str(home)))
            for module in ("prefect.flow_engine", "prefect.task_engine", *preload):
                if not server.is_ready():
                    import_module(module)
            stack.enter_context(_connected_to(server))
        stack.callback(_drain)
        with _server_faults(server):
            yield server


def _users_server(home: Path, stack: ExitStack) -> bool:
    """Prefect is asked only if it could say yes, since importing it would delay the embedded server."""
    users_home = expanded(os.environ.get("PREFECT_HOME") or "~/.prefect")
    profiles = expanded(os.environ.get("PREFECT_PROFILES_PATH") or users_home / "profiles.toml")
    could = (
        "prefect" in sys.modules
        or os.environ.get("PREFECT_API_URL")
        or os.path.isfile(profiles)  # noqa: PTH113 (Path raises if the home folder is closed to this user)
        or Path("prefect.toml").is_file()
        or _mentions(Path("pyproject.toml"), rb"tool\.prefect")
        or _mentions(Path(".env"), rb"PREFECT_")
    )
    if not could:
        return False
    if not os.access(users_home, os.F_OK):  # Importing Prefect would create it.
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        stack.enter_context(_environment(PREFECT_HOME=str(home)))
    from prefect.settings import get_current_settings

    return bool(get_current_settings().api.url)


def _mentions(path: Path, pattern: bytes) -> bool:
    return path.is_file() and re.search(pattern, path.read_bytes(), re.IGNORECASE) is not None


def _check_reachable() -> None:
    from prefect import get_client

    with _server_faults(None), get_client(sync_client=True) as client:
        client.hello()


@contextmanager
def _server_faults(server: EmbeddedServer | None) -> Iterator[None]:
    import httpx
    from prefect.settings import get_current_settings

    try:
        yield
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        answer = error.response if isinstance(error, httpx.HTTPStatusError) else None
        cause = answer.reason_phrase if answer else str(error) or type(error).__name__
        if server:
            news = f"failed ({cause})" if answer else "has stopped"
            raise LabldaError(
                server.disk_fault() or f"Prefect's server {news}: see {server.log}, and start again."
            ) from None
        advice = "check that it is up"
        if answer and answer.status_code in (401, 403):
            advice = "check its password or API key"
        elif answer and answer.is_server_error:
            advice = "check its log and its disk"
        address = public_name(str(get_current_settings().api.url))
        raise LabldaError(
            f"Cannot use the Prefect server at {address} ({cause}): {advice}. "
            "Without PREFECT_API_URL, lablda starts its own."
        ) from None


@contextmanager
def _connected_to(server: EmbeddedServer) -> Iterator[None]:
    from prefect import settings

    updates: dict[Any, Any] = {
        settings.PREFECT_HOME: server.home,
        settings.PREFECT_API_URL: f"{server.address()}/api",
        settings.PREFECT_API_AUTH_STRING: server.password(),
        settings.PREFECT_RESULTS_LOCAL_STORAGE_PATH: server.home / "storage",
        # A database that several runs share is often busy. A server that has died does not come back.
        settings.PREFECT_CLIENT_MAX_RETRIES: 5 if server.is_shared else 2,
        settings.PREFECT_CLIENT_CSRF_SUPPORT_ENABLED: False,
        settings.PREFECT_CLIENT_SERVER_VERSION_CHECK_ENABLED: False,
    }
    # A proxy could not reach this machine's loopback, and must not see the password.
    direct = ",".join(filter(None, [os.environ.get("no_proxy") or os.environ.get("NO_PROXY"), "127.0.0.1"]))
    with (
        _environment(override=True, no_proxy=direct, NO_PROXY=direct),
        settings.temporary_settings(updates, restore_defaults=[settings.PREFECT_API_KEY]),
    ):
        yield


def _drain() -> None:
    """Send the events and logs that are still queued, while the server is there to take them."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    # On a thread of its own: under a notebook's event loop, Prefect would return without waiting.
    with ThreadPoolExecutor(1) as thread:
        for worker in (EventsWorker, APILogWorker):
            with suppress(RuntimeError):
                thread.submit(worker.drain_all, timeout=DRAIN_SECONDS, at_exit=False).result()


@contextmanager
def _environment(override: bool = False, **values: str) -> Iterator[None]:
    """Set variables for a while. Those that the user has set stay, unless `override`."""
    before = {name: os.environ.get(name) for name in values}
    os.environ.update({name: value for name, value in values.items() if override or not before[name]})
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
