import os
import re
import shutil
import signal
import sqlite3
import sys
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import polars as pl
import psutil
import pytest

from lablda_core.settings import Settings
from lablda_core.workspace.layout import Workspace
from tests.flows.support import add_file, create_run, rows, wait_for

PREFECT = (sys.executable, "-m", "prefect")


def miss_runs(api, name, count):
    """Leave runs as the scheduler does when nothing takes them up."""
    deployment = api.get(f"/deployments/name/{name}").json()["id"]

    def miss(hours):
        due = (datetime.now(UTC) - timedelta(hours=hours)).isoformat()
        state = {"type": "SCHEDULED", "state_details": {"scheduled_time": due}}
        run = {"state": state, "tags": ["auto-scheduled"]}
        return create_run(api, deployment, **run)

    return [miss(hours) for hours in range(count, 0, -1)]


def states(api, runs=None):
    chosen = {"flow_runs": {"id": {"any_": runs}}} if runs else {}
    return sorted(run["state_name"] for run in api.post("/flow_runs/filter", json=chosen).json())


def server_of(serving):
    for child in psutil.Process(serving.popen.pid).children():
        with suppress(psutil.Error):  # Flow runs come and go.
            if "--schedules" in child.cmdline():
                return child
    return None


def check_that_the_server_is_private(address, password_file, process):
    login = tuple(password_file.read_text().strip().split(":"))
    assert password_file.stat().st_mode & 0o077 == 0
    server = server_of(process)
    listening = [link.laddr for link in server.net_connections() if link.status == psutil.CONN_LISTEN]
    assert [f"http://{host}:{port}" for host, port in listening] == [address]

    with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
        assert "<html" in client.get("/", follow_redirects=True).text
        assert client.post("/api/deployments/filter").status_code == 401
        assert client.post("/api/deployments/filter", auth=(login[0], "wrong")).status_code == 401
        assert len(client.post("/api/deployments/filter", auth=login).json()) == 2
        for origin, allowed in ((address, address), ("https://other.example", None)):
            answer = client.post("/api/deployments/filter", auth=login, headers={"Origin": origin})
            assert answer.headers.get("access-control-allow-origin") == allowed


def test_serve_trains_and_tags_new_files_on_a_schedule_until_ctrl_c(workdir, start):
    store, tags = Workspace(workdir).store("corpus"), workdir / "tags.parquet"
    add_file(workdir / "inbox", 10)
    tagging = ["--tag", "inbox", "--tag-every", "10s", "--tag-output", tags]
    serving = start("serve", "corpus", "--every", "10s", "--port", "0", "--top-k", "2", *tagging)

    address = wait_for(lambda: re.search(r"UI: (\S+) ", serving.errors), serving)[1]
    check_that_the_server_is_private(address, workdir / "data/prefect/password", serving)
    wait_for(lambda: store.current() and rows(tags) == 150, serving)

    add_file(workdir / "corpus", 2)
    add_file(workdir / "inbox", 11)
    by_hand = start("run", "--json")  # It joins the server that is up.
    wait_for(lambda: store.current().number == 2 and rows(tags) == 300, serving)
    assert by_hand.finish().json()["name"] == "sample"
    os.killpg(serving.popen.pid, signal.SIGINT)
    result = serving.finish()

    assert store.current().record["documents"]["read"] == 450
    assert pl.read_parquet(tags)["ranking"].list.len().max() == 2
    assert result.code == 0 and result.err.endswith("Stopped.\n") and "Traceback" not in result.err, (
        result.err
    )


def test_serve_registers_a_cron_line_on_a_users_server_and_pauses_it_on_stopping(start, team_server, api):
    timing = ["--cron", "0 6 * * *", "--timezone", "Europe/Paris"]
    serving = start("serve", "corpus", "--name", "daily", *timing, **team_server)
    wait_for(lambda: "Version 1 of daily" in serving.errors, serving)
    serving.popen.terminate()
    result = serving.finish()

    deployment = api.get("/deployments/name/lablda-run/daily").json()
    schedule = deployment["schedules"][0]["schedule"]
    assert (schedule["cron"], schedule["timezone"]) == ("0 6 * * *", "Europe/Paris")
    assert deployment["paused"]
    assert result.code == 0 and "Traceback" not in result.err, result.err

    form = deployment["parameter_openapi_schema"]["definitions"]["Settings"]["properties"]
    assert form.keys() == Settings.model_fields.keys()
    assert form["seed"]["type"] == "integer" and form["seed"]["description"]


def test_a_worker_runs_the_deployments_of_prefect_yaml(workdir, start, team_server, api):
    shutil.copy(Path(__file__).parents[2] / "prefect.yaml", workdir)
    add_file(workdir / "inbox", 10)
    places = {
        "LABLDA_WORKDIR": workdir,
        "LABLDA_SOURCE": workdir / "corpus",
        "LABLDA_INBOX": workdir / "inbox",
    }
    variables = team_server | {name: str(path) for name, path in places.items()}

    api.post("/work_pools/", json={"name": "lablda", "type": "process"}).raise_for_status()
    deployed = start("--no-prompt", "deploy", "--all", program=PREFECT, **variables).finish()
    assert deployed.code == 0, deployed.out + deployed.err
    polling = team_server | {"PREFECT_WORKER_QUERY_SECONDS": "1"}
    worker = start("worker", "start", "--pool", "lablda", program=PREFECT, **polling)

    def run_deployment(name):
        deployment = api.get(f"/deployments/name/{name}").json()["id"]
        flow_run = create_run(api, deployment)
        wait_for(lambda: api.get(f"/flow_runs/{flow_run}").json()["end_time"], worker)
        return api.get(f"/flow_runs/{flow_run}").json()["state_name"]

    assert run_deployment("lablda-run/train") == "Completed", worker.errors
    assert run_deployment("lablda-tag/tag") == "Completed", worker.errors
    assert (workdir / "reports/corpus/current.html").is_file()
    assert rows(workdir / "reports/corpus/tagged-inbox.parquet") == 150

    missed = miss_runs(api, "lablda-run/train", 4)
    wait_for(lambda: states(api, missed) == ["Completed", "Skipped", "Skipped", "Skipped"], worker)


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGHUP])
def test_tagging_goes_on_during_training_and_stopping_ends_the_run(trained, start, stop):
    add_file(trained / "inbox", 10)
    with Workspace(trained).locked():
        serving = start("serve", "corpus", "--port", "0", "--tag", "inbox")
        wait_for(lambda: "Waiting for another" in serving.errors and "Tagged 150" in serving.errors, serving)
        os.killpg(serving.popen.pid, stop)
        result = serving.finish()

    assert result.code == 0 and "Traceback" not in result.err, result.err
    with closing(sqlite3.connect(trained / "data/prefect/prefect.db")) as database:
        ended = {state for (state,) in database.execute("SELECT state_type FROM flow_run")}
    assert {"CANCELLED"} <= ended <= {"CANCELLED", "COMPLETED"}


def test_after_a_kill_the_run_is_ended_and_missed_runs_are_caught_up_once(trained, serve):
    with Workspace(trained).locked():
        serving, api = serve("corpus", "--every", "1d")
        wait_for(lambda: "Waiting for another run" in serving.errors, serving)
        missed = miss_runs(api, "lablda-run/corpus", 3)
        serving.close()

    serving, api = serve("corpus", "--every", "1d")
    wait_for(lambda: "Completed" in states(api), serving)
    assert states(api, missed) == ["Skipped"] * 3
    assert [name for name in states(api) if name not in ("Scheduled", "Skipped")] == ["Completed", "Crashed"]

    with Workspace(trained).locked():  # A long run, during which others fall due.
        long_run = miss_runs(api, "lablda-run/corpus", 1)
        wait_for(lambda: "Waiting for another run" in serving.errors, serving)
        missed = miss_runs(api, "lablda-run/corpus", 3)
    wait_for(lambda: states(api, long_run + missed) == ["Completed"] * 2 + ["Skipped"] * 2, serving)


def test_a_second_serve_shares_the_server_and_takes_over_and_a_dead_server_gets_one_line(start, serve):
    first, _ = serve("corpus")
    assert "Leave out --port" in start("serve", "--port", "1").finish().refusal()
    second, _ = serve("corpus", "--name", "other")
    wait_for(lambda: "Version 1 of other" in second.errors, second)

    first.popen.terminate()
    assert first.finish().code == 0
    wait_for(lambda: "takes over" in second.errors and "Nothing has changed" in second.errors, second)

    server_of(second).kill()
    result = second.finish()
    assert result.code == 1 and "Traceback" not in result.err, result.err
    assert "server has stopped" in result.err.splitlines()[-1]


@pytest.mark.parametrize("inbox", ["inbx", "inbx/*.csv"])
def test_a_mistyped_inbox_is_refused_at_once(workdir, start, inbox):
    assert "inbx" in start("serve", "corpus", "--tag", inbox).finish().refusal()
    assert not (workdir / "data").exists()
