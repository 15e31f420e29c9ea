import os
import re
import shutil
import signal
import sys
from pathlib import Path

import httpx
import polars as pl
import psutil
import pytest

from lablda_core.settings import Settings
from lablda_core.workspace.layout import Workspace
from tests.flows.support import add_file, documents, wait_for, worked

PREFECT = (sys.executable, "-m", "prefect")


def rows(table):
    return len(pl.read_parquet(table)) if table.exists() else 0


def check_that_the_server_is_private(address, password_file, process):
    login = tuple(password_file.read_text().strip().split(":"))
    assert password_file.stat().st_mode & 0o077 == 0
    # The first child is the server. Later ones are flow runs, which come and go.
    server = min(psutil.Process(process.popen.pid).children(), key=psutil.Process.create_time)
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
        flow_run = api.post(f"/deployments/{deployment}/create_flow_run", json={}).json()["id"]
        wait_for(lambda: api.get(f"/flow_runs/{flow_run}").json()["end_time"], worker)
        return api.get(f"/flow_runs/{flow_run}").json()["state_name"]

    assert run_deployment("lablda-run/train") == "Completed", worker.errors
    assert run_deployment("lablda-tag/tag") == "Completed", worker.errors
    assert (workdir / "reports/corpus/current.html").is_file()
    assert rows(workdir / "reports/corpus/tagged-inbox.parquet") == 150


@pytest.fixture
def tag(trained):
    from lablda_flows.tagging import tag_flow

    (trained / "inbox").mkdir()
    return lambda **settings: tag_flow("inbox", Settings(**settings))


def test_tagging_pays_only_for_new_files_and_follows_the_current_model(trained, tag, run):
    assert tag()["documents"] == 0

    documents(10).drop("labels").write_csv(trained / "inbox" / "new.csv")
    assert worked(tag(label_columns=["labels"])) == ["ingest", "tag"]
    assert worked(tag()) == []

    add_file(trained / "inbox", 11)
    assert tag()["documents"] == 300
    assert len(list(trained.glob("data/cache/tag-*"))) == 2

    run("--seed", "1")
    outcome = tag()
    assert (outcome["version"], worked(outcome)) == (2, ["tag"])
