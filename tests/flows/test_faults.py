import base64
import shutil
import signal
import socket
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import polars as pl
import pytest

from lablda_core import corpus
from lablda_core.corpus import download
from lablda_core.tagger import Tagger
from lablda_core.workspace.layout import Workspace
from tests.flows.support import STAGES, add_file, documents, results_in, wait_for, worked

# `lablda run corpus`, killed in a stage: when its files are written but not yet in place, or else at its end.
# "stable paths" is the moment between the commit of a version and the update of current.lablda.
KILLED = """
import os, signal, sys
from lablda_flows.cli import main
from lablda_flows.cli.display import ProgressBar

victim, reached = sys.argv[1], []

def die(*_):
    if victim in reached:
        os.kill(os.getpid(), signal.SIGKILL)

def watch(event, arguments):
    if event == "os.rename" and ".lablda-partial" in str(arguments[0]):
        if "current." in str(arguments[0]):
            reached.append("stable paths")
        die()

ProgressBar.__call__ = lambda bar, activity, *_: reached.append(activity)
ProgressBar.__exit__ = die
sys.addaudithook(watch)
main(["run", "corpus"])
"""

# No file may grow beyond a size, which fails a write part-way just as a full disk does.
SHORT_OF_ROOM = """
import resource, sys
from lablda_flows.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[1]), resource.RLIM_INFINITY))
sys.exit(main(["run", "corpus"]))
"""


def assert_current_opens(workdir):
    assert len(Tagger.load(workdir / "data/models/corpus/current.lablda").labels) == 5
    assert "</html>" in (workdir / "reports/corpus/current.html").read_text()


def test_after_a_kill_in_each_stage_the_current_model_opens_and_the_next_run_succeeds(
    trained, start, run, team_server, tmp_path_factory
):
    def finish_a_copy():
        copy = shutil.copytree(trained, tmp_path_factory.mktemp("killed") / "copy")
        outcome = run("--workdir", copy)
        assert (outcome["version"], outcome["current_version"]) == (2, 2)
        assert Path(outcome["current_model"]).read_bytes() == Path(outcome["model"]).read_bytes()
        assert not list(copy.rglob("*.lablda-partial"))
        return outcome

    add_file(trained / "corpus", 2)
    unbroken = pl.read_parquet(finish_a_copy()["predictions"])

    for victim in [*STAGES, "stable paths"]:
        killed = start(victim, program=[sys.executable, "-c", KILLED], **team_server).finish()
        assert killed.code == -signal.SIGKILL, killed.err
        assert_current_opens(trained)

        outcome = finish_a_copy()
        assert victim in worked(outcome) or victim not in STAGES
        assert pl.read_parquet(outcome["predictions"]).equals(unbroken), victim


@pytest.mark.parametrize("room", [2_000, 500_000], ids=["for a shard", "for the report"])
def test_a_full_disk_gets_one_line_and_loses_nothing(trained, start, run, team_server, room):
    add_file(trained / "corpus", 2)
    before = results_in(trained)

    result = start(room, program=[sys.executable, "-B", "-c", SHORT_OF_ROOM], **team_server).finish()

    assert "Cannot write" in result.refusal()
    assert results_in(trained) == before
    assert not list(trained.rglob("*.lablda-partial"))
    assert run()["current_version"] == 2


def test_two_runs_at_once_take_turns_and_make_one_version(trained, start, team_server):
    add_file(trained / "corpus", 2)
    with Workspace(trained).locked():
        both = [start("run", "corpus", "--json", **team_server) for _ in range(2)]
        wait_for(lambda: all("Waiting for another run" in process.errors for process in both), *both)

    outcomes = [process.finish().json() for process in both]

    assert sorted(map(worked, outcomes)) == [[], STAGES]
    assert [outcome["version"] for outcome in outcomes] == [2, 2]


@pytest.fixture
def site():
    """A web server that first gives the statuses in its list `faults`, and then a corpus."""
    body = documents(0).write_ndjson().encode()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.logins.append(self.headers["Authorization"])
            self.send_response(server.faults.pop(0) if server.faults else 200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.faults, server.logins, server.host = [], [], f"127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_a_download_that_fails_twice_succeeds_and_its_secrets_are_kept_nowhere(
    site, start, team_server, api, workdir
):
    site.faults += [503, 500]
    address = f"http://me:hunter2@{site.host}/posts.jsonl?token=hunter2"

    result = start("run", address, "--json", **team_server).finish()

    assert (result.json()["name"], result.json()["documents"]["read"]) == ("posts", 150)
    assert site.logins == [f"Basic {base64.b64encode(b'me:hunter2').decode()}"] * 3
    kept = [result.out, result.err, api.post("/flow_runs/filter").text, api.post("/logs/filter").text]
    assert not any("hunter2" in text for text in kept)
    assert not any(b"hunter2" in content for content in results_in(workdir).values())


def test_retries_of_a_download_do_not_nest(site, lablda, monkeypatch):
    monkeypatch.setattr(download, "RETRY_SECONDS", (0, 0, 0))
    site.faults += [503] * 20

    assert "503" in lablda("run", f"http://{site.host}/posts.jsonl").refusal()
    assert len(site.logins) == 4


def test_a_stage_is_retried_after_a_passing_fault(lablda, monkeypatch):
    faults, locate = [ConnectionError("the share is away")] * 2, corpus.locate

    def unsteady(*arguments):
        if faults:
            raise faults.pop()
        return locate(*arguments)

    monkeypatch.setattr(corpus, "locate", unsteady)
    result = lablda("run", "corpus", "--json")

    assert result.json()["documents"]["read"] == 300
    assert result.err.count("an attempt failed") == 2


def test_the_failure_that_prefect_stores_holds_no_secret(lablda, workdir, monkeypatch):
    pytest.importorskip("distributed")  # It makes pickles keep the errors behind an error.
    from prefect.settings import PREFECT_RESULTS_LOCAL_STORAGE_PATH, temporary_settings

    monkeypatch.setattr(download, "RETRY_SECONDS", ())
    with socket.socket() as deaf, temporary_settings({PREFECT_RESULTS_LOCAL_STORAGE_PATH: workdir / "kept"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"http://127.0.0.1:{deaf.getsockname()[1]}/posts.csv?token=hunter2"
        assert "Cannot fetch" in lablda("run", address).refusal()

    stored = [base64.b64decode(path.read_bytes()) for path in (workdir / "kept").iterdir()]
    assert stored and not any(b"hunter2" in failure for failure in stored)


def test_a_missing_download_is_not_tried_again(site, lablda):
    site.faults += [404]
    assert "404" in lablda("run", f"http://{site.host}/posts.jsonl").refusal()
    assert len(site.logins) == 1
