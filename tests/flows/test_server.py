"""The server that lablda starts by itself, and what it says of a user's own."""

import os
import signal
import socket
import sqlite3
import sys
from contextlib import closing
from types import SimpleNamespace

import httpx
import pytest

from lablda_core.errors import LabldaError
from lablda_core.workspace.layout import Workspace
from lablda_flows.server.database import prepare_database
from lablda_flows.server.embedded import EmbeddedServer
from lablda_flows.server.session import _server_faults
from tests.flows.support import STAGES, wait_for, worked


def recorded(workdir, table):
    with closing(sqlite3.connect(workdir / "data/prefect/prefect.db")) as database:
        return [state for (state,) in database.execute(f"SELECT state_type FROM {table}")]


def test_two_first_runs_at_once_need_no_server_and_leave_no_process(workdir, start):
    both = [start("run", "--json") for _ in range(2)]
    results = [process.finish() for process in both]

    assert sorted(worked(result.json()) for result in results) == [[], STAGES]
    assert results[0].json()["name"] == "sample"
    said = {line.split()[0] for result in results for line in result.err.splitlines()}
    assert said <= {*STAGES, "Version", "Nothing", "Waiting"}
    assert recorded(workdir, "flow_run") == ["COMPLETED"] * 2


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_takes_its_server_with_it(workdir, start, stop):
    with Workspace(workdir).locked():
        process = start("run", "corpus")
        wait_for(lambda: "Waiting for another run" in process.errors, process)
        assert process.is_running() and len(process.family) > 1
        os.killpg(process.popen.pid, stop)
        result = process.finish()

    assert result.code != 0 and "Traceback" not in result.err
    assert stop == signal.SIGKILL or recorded(workdir, "flow_run") == ["CRASHED"]


NO_HOME = """
import os, pwd, sys
from lablda_flows.cli import main
os.environ.pop("HOME", None), os.environ.pop("PREFECT_HOME")
pwd.getpwuid = {}.__getitem__
sys.exit(main(["run", "--json"]))
"""


def test_a_user_with_no_home_folder_can_run(start):
    assert start(program=[sys.executable, "-c", NO_HOME]).finish().json()["version"] == 1


def test_a_users_server_is_used_in_place_of_lablda_s(trained):
    assert not (trained / "data" / "prefect" / "password").exists()


def test_the_server_forgets_old_runs(workdir, start):
    start("run", "corpus").finish()
    with closing(sqlite3.connect(workdir / "data/prefect/prefect.db")) as database, database:
        database.execute("UPDATE flow_run SET end_time = '2020-01-01 00:00:00.000000'")

    assert start("run", "corpus").finish().code == 0

    assert recorded(workdir, "flow_run") == ["COMPLETED"]
    assert len(recorded(workdir, "task_run")) == len(STAGES) + 1


def test_a_users_server_that_is_down_gets_one_line(start):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}/api"
        assert address in start("run", "corpus", PREFECT_API_URL=address).finish().refusal()


def test_a_wrong_password_gets_one_line(start, team_server):
    variables = team_server | {"PREFECT_API_AUTH_STRING": "lablda:wrong"}
    assert "(Unauthorized): check its password" in start("run", "corpus", **variables).finish().refusal()


def test_a_full_disk_under_the_server_is_called_that(tmp_path, monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=0))
    with pytest.raises(LabldaError, match=r"disk of .* is full"), _server_faults(EmbeddedServer(tmp_path)):
        httpx.Response(500, request=httpx.Request("POST", "http://127.0.0.1/api")).raise_for_status()


def test_a_database_is_migrated_once_and_made_anew_if_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    migrated = []

    def prepare(name, version):
        prepare_database(tmp_path / name, version, lambda: migrated.append((name, version)))

    prepare("first.db", "3.0")
    prepare("second.db", "3.0")
    (tmp_path / "first.db").write_bytes(b"damaged" * 100)
    prepare("first.db", "3.0")
    prepare("second.db", "3.1")

    assert migrated == [("first.db", "3.0"), ("second.db", "3.1")]
    assert (tmp_path / "first.db").read_bytes().startswith(b"SQLite")
