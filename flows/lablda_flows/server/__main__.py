"""The server's own process. It prints its address when ready, and stops when standard input closes.

The parent holds the other end of that pipe, so even `kill -9` of the parent leaves no server behind.
"""

import argparse
import asyncio
import gc
import os
import socket
import sqlite3
import sys
import threading
from contextlib import closing
from pathlib import Path
from typing import Any

from lablda_flows.server import PASSWORD_FILE
from lablda_flows.server.database import prepare_database

HOST = "127.0.0.1"
USUAL_PORT = 4200
QUIET_SECONDS = 0.1
STOP_SECONDS = 10
HISTORY_SECONDS = 14 * 86400

# One run needs its flow and task runs recorded, and nothing else.
_FOR_ONE_RUN = {
    "PREFECT_SERVER_UI_ENABLED": "false",
    "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
    "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TRIGGERS_ENABLED": "false",
    "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_READ_BATCH_SIZE": "1",
}
_FOR_SCHEDULES = {
    "PREFECT_SERVER_UI_API_URL": "/api",
    "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
    "PREFECT_SERVER_SERVICES_DB_VACUUM_ENABLED": "true",
    "PREFECT_SERVER_EVENTS_RETENTION_PERIOD": "P2D",
}

_ready, _orphaned = threading.Event(), threading.Event()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--schedules", action="store_true")
    parser.add_argument("--port", type=int)
    options = parser.parse_args()

    threading.Thread(target=_watch_parent, daemon=True).start()
    listener = _listen(options.port, options.schedules)
    address = f"http://{HOST}:{listener.getsockname()[1]}"
    password = (options.home / PASSWORD_FILE).read_text().strip()
    os.environ.update(_environment(options.home, address, password, options.schedules))

    gc.disable()  # Start-up makes many objects and hardly any garbage.
    import prefect
    from prefect.server.api.server import create_app

    database = options.home / "prefect.db"
    prepare_database(database, prefect.__version__, _migrate)
    app = create_app(ephemeral=not options.schedules)
    if options.schedules:
        from lablda_core.workspace.layout import Workspace
        from lablda_flows.server.reports import report_route

        app.router.routes.insert(0, report_route(Workspace(options.home.parents[1]), password))
    asyncio.run(_serve(app, listener, address, database))


def _listen(port: int | None, schedules: bool) -> socket.socket:
    try:
        listener = socket.create_server((HOST, USUAL_PORT if schedules and port is None else port or 0))
    except OSError as error:
        if port:
            sys.exit(f"port {port} cannot be used ({os.strerror(error.errno or 0)}); choose another --port")
        listener = socket.create_server((HOST, 0))
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _environment(home: Path, address: str, password: str, schedules: bool) -> dict[str, str]:
    return (_FOR_SCHEDULES if schedules else _FOR_ONE_RUN) | {
        "DO_NOT_TRACK": "1",
        "PREFECT_HOME": str(home),
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_SERVER_API_AUTH_STRING": password,
        "PREFECT_SERVER_CORS_ALLOWED_ORIGINS": address,
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": "false",
        "PREFECT_SERVER_SERVICES_DB_VACUUM_RETENTION_PERIOD": str(HISTORY_SECONDS),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
    }


def _migrate() -> None:
    from prefect.server.database import provide_database_interface

    asyncio.run(provide_database_interface().create_db())


def _watch_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    _orphaned.set()
    if _ready.is_set():
        threading.Event().wait(STOP_SECONDS)
    os._exit(0)


async def _serve(app: Any, listener: socket.socket, address: str, database: Path) -> None:
    import uvicorn

    server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, lifespan="on"))
    serving = asyncio.create_task(server.serve([listener]))
    while not server.started:
        if serving.done():
            sys.exit("it stopped while starting")
        await asyncio.sleep(0.01)
    gc.freeze()
    gc.enable()
    _ready.set()
    print(address, flush=True)
    await _forget_old_runs()

    while not (_orphaned.is_set() or serving.done()):
        await asyncio.sleep(0.02)
    await _until_quiet(database)
    os._exit(0)  # Everything is on disk, and unloading Prefect would keep the user waiting.


async def _forget_old_runs() -> None:
    """Prefect's vacuum service does this by itself only on a server that stays up."""
    from prefect.server.database import provide_database_interface
    from prefect.server.services.db_vacuum import vacuum_old_flow_runs

    await vacuum_old_flow_runs(db=provide_database_interface())


async def _until_quiet(database: Path) -> None:
    """Task runs are recorded from a queue of events, which must empty before the server goes."""
    with closing(sqlite3.connect(database)) as connection:
        seen = None
        while seen != (seen := connection.execute("PRAGMA data_version").fetchone()):
            await asyncio.sleep(QUIET_SECONDS)


if __name__ == "__main__":
    main()
