"""One real Prefect server, set as the user's own, serves every test that does not start lablda's."""

import os
import re
import shutil
from contextlib import ExitStack

import httpx
import pytest

from lablda_flows.cli import main
from lablda_flows.server.embedded import EmbeddedServer
from tests.flows.support import LABLDA, Process, Result, add_file, wait_for


@pytest.fixture(scope="session")
def environment(tmp_path_factory):
    """A user's variables, with no Prefect server set and nothing that leads to the real home folder."""
    home = tmp_path_factory.mktemp("home")
    return {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")} | {
        "PREFECT_HOME": str(home / "prefect"),
        "XDG_CACHE_HOME": str(home / "cache"),
        "DO_NOT_TRACK": "1",
        "no_proxy": "127.0.0.1",
    }


@pytest.fixture(scope="session")
def team_server(environment, tmp_path_factory):
    """The variables that point Prefect at the shared server."""
    with ExitStack() as stack:
        with pytest.MonkeyPatch.context() as patch:
            for name in ("PREFECT_HOME", "XDG_CACHE_HOME", "DO_NOT_TRACK"):
                patch.setenv(name, environment[name])
            patch.setenv("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
            home = tmp_path_factory.mktemp("team") / "data" / "prefect"
            server = stack.enter_context(EmbeddedServer(home, schedules=True, port=0))
            import prefect.flow_engine  # noqa: F401 (Prefect reads its variables when it is imported)
        yield {"PREFECT_API_URL": f"{server.address()}/api", "PREFECT_API_AUTH_STRING": server.password()}


@pytest.fixture(scope="session")
def api(team_server):
    login = tuple(team_server["PREFECT_API_AUTH_STRING"].split(":"))
    with httpx.Client(
        base_url=team_server["PREFECT_API_URL"], auth=login, timeout=120, trust_env=False
    ) as client:
        yield client


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """The current folder, which holds corpus/ with two files."""
    monkeypatch.chdir(tmp_path)
    for batch in (0, 1):
        add_file(tmp_path / "corpus", batch)
    return tmp_path


@pytest.fixture
def lablda(team_server, workdir, capsys, monkeypatch):
    """Run a command in this process, which saves the seconds that imports take."""
    from prefect import settings

    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def call(*arguments):
        capsys.readouterr()
        try:
            code = main(list(map(str, arguments)))
        except SystemExit as stop:
            code = stop.code
        return Result(code, *capsys.readouterr())

    with settings.temporary_settings({getattr(settings, name): value for name, value in team_server.items()}):
        yield call


@pytest.fixture
def run(lablda):
    return lambda *options: lablda("run", "corpus", "--json", *options).json()


@pytest.fixture(scope="session")
def _first_run():
    return {}


@pytest.fixture
def trained(run, workdir, _first_run, tmp_path_factory):
    """The workspace after one run. Most tests get a copy, which also shows that a workspace can move."""
    if _first_run:
        shutil.copytree(_first_run["copy"], workdir, dirs_exist_ok=True)
    else:
        run()
        _first_run["copy"] = shutil.copytree(workdir, tmp_path_factory.mktemp("trained") / "copy")
    return workdir


@pytest.fixture
def start(environment, workdir):
    """Start a real process: lablda, unless `program` says otherwise. Other keywords are its variables."""
    with ExitStack() as stack:

        def start(*arguments, program=LABLDA, **variables):
            process = Process([*program, *arguments], environment | variables, workdir)
            stack.callback(process.close)
            return process

        yield start


@pytest.fixture
def serve(start, workdir):
    """Start `lablda serve` on a server of its own. Gives the process, and a client of the server's API."""
    with ExitStack() as stack:

        def serve(*arguments):
            process = start("serve", *arguments, "--port", "0")
            address = wait_for(lambda: re.search(r"UI: (\S+) ", process.errors), process)[1]
            login = tuple((workdir / "data/prefect/password").read_text().strip().split(":"))
            client = httpx.Client(base_url=f"{address}/api", auth=login, timeout=120, trust_env=False)
            return process, stack.enter_context(client)

        yield serve
