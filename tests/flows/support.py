"""Small corpora, and processes that are watched until the last of their children has gone."""

import json
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryFile

import polars as pl
import psutil

import lablda_core

LABLDA = (sys.executable, "-m", "lablda_flows")
STAGES = [
    "ingest", "split", "tokenise", "vocabulary", "labels", "train", "infer", "evaluate", "compare", "report",
    "publish",
]  # fmt: skip
PATIENCE = 400  # seconds; only a hang takes this long
FILE_DOCUMENTS = 150


@cache
def _topics():
    return lablda_core.generate_corpus(n_labels=5, n_words=400, document_length=30, labels_per_document=1.3)


def documents(batch):
    return _topics().draw(FILE_DOCUMENTS, batch)


def add_file(folder, batch):
    """Add a file to a corpus at one stroke, since a schedule may be reading it."""
    folder.mkdir(exist_ok=True)
    documents(batch).write_parquet(folder / ".unfinished")
    return (folder / ".unfinished").replace(folder / f"{batch}.parquet")


def worked(outcome):
    return [stage["name"] for stage in outcome["stages"] if not stage["cached"]]


def stages_from(first):
    return STAGES[STAGES.index(first) :]


def results_in(workdir):
    """The content of every model and report file."""
    found = (path for part in ("data/models", "reports") for path in (workdir / part).rglob("*"))
    return {path: path.read_bytes() for path in found if path.is_file()}


def rows(table):
    return len(pl.read_parquet(table)) if table.exists() else 0


def create_run(api, deployment, **fields):
    """A busy database answers 503, and is asked again, as Prefect's own client does."""
    return wait_for(
        lambda: api.post(f"/deployments/{deployment}/create_flow_run", json=fields).json().get("id")
    )


def last_state(api):
    """The name of the state of the flow run that started last."""
    started = {"start_time": {"is_null_": False}}
    found = api.post("/flow_runs/filter", json={"flow_runs": started, "sort": "START_TIME_DESC", "limit": 1})
    return found.json()[0]["state_name"]


def wait_for(condition, *needed):
    """The first true value of `condition`, for as long as the `needed` processes live."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        for process in needed:
            assert process.is_running() or condition(), process.errors
        assert time.monotonic() < deadline, [process.errors for process in needed]
        time.sleep(0.05)
    return value


@dataclass
class Result:
    code: int
    out: str
    err: str

    def json(self):
        assert self.code == 0 and "Traceback" not in self.err, self.err
        return json.loads(self.out)

    def refusal(self):
        """The one line that says why the command failed. Before it come only lines of progress."""
        *progress, last = self.err.splitlines()
        assert self.code in (1, 2) and not self.out and last.startswith("lablda"), self.err
        assert all(line.split()[0] in STAGES for line in progress), self.err
        return last


class Process:
    def __init__(self, command, environment, folder: Path):
        self._out, self._err = TemporaryFile("a+b"), TemporaryFile("a+b")  # noqa: SIM115
        self.popen = subprocess.Popen(
            list(map(str, command)),
            env=environment,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=self._out,
            stderr=self._err,
            start_new_session=True,
            # A shell's background job hands down a deafness to Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        self.family = {psutil.Process(self.popen.pid)}

    @property
    def errors(self):
        return _text(self._err)

    def is_running(self):
        if self.popen.poll() is not None:
            return False
        with suppress(psutil.Error):
            self.family.update(psutil.Process(self.popen.pid).children(recursive=True))
        return True

    def finish(self):
        """Wait for the process and all that it started. One that is left behind fails the test."""
        wait_for(lambda: not self.is_running())
        wait_for(lambda: not any(map(_is_alive, self.family)))
        return Result(self.popen.returncode, _text(self._out), self.errors)

    def close(self):
        self.is_running()
        for process in self.family:
            with suppress(psutil.Error):
                process.kill()
        self.popen.wait()
        self._out.close()
        self._err.close()


def _is_alive(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _text(file):
    file.seek(0)
    return file.read().decode()
