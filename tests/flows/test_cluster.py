"""The flows on worker processes. Distributed sampling itself is tested with the model."""

import os
import signal
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import polars as pl
import pytest

from lablda_core.errors import InputError
from lablda_core.pipeline.stages import vocabulary
from lablda_core.workspace.artifacts import read_artifact
from tests.flows.support import add_file, wait_for

distributed = pytest.importorskip("distributed")
# Not imported here: Prefect must wait until the fixtures have given it a home.
pytestmark = pytest.mark.skipif(not find_spec("prefect_dask"), reason="needs the dask extra")


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


def pieces_done(client):
    """How many pieces each worker has run."""

    def count(dask_worker):
        return sum(
            str(event[0]).startswith("call-") and event[1:3] == ("executing", "memory")
            for event in dask_worker.state.log
        )

    return list(client.run(count).values())


def contents(workdir, stage):
    return {
        folder.name: read_artifact(folder).files for folder in Path(workdir).glob(f"data/cache/{stage}-*")
    }


def test_sharded_stages_give_exactly_the_local_results(workdir, run, client, monkeypatch):
    monkeypatch.setattr(vocabulary, "_BLOCK_DOCUMENTS", 100)
    for batch in range(6):
        file = add_file(workdir / "corpus", batch)
        # With one label a document there is nothing to sample, so that the models must be equal too.
        pl.read_parquet(file).with_columns(pl.col("labels").list.head(1)).write_parquet(file)
    before = sum(pieces_done(client))

    local = run("--workdir", "local")
    spread = run("--workdir", "spread", "--dask", client.scheduler.address)

    assert sum(pieces_done(client)) - before == 3 * 6  # ingest, tokenise and infer
    for stage in ("ingest", "split", "tokenise", "vocabulary", "labels"):
        assert contents("spread", stage) == contents("local", stage) != {}
    assert pl.read_parquet(spread["predictions"]).equals(pl.read_parquet(local["predictions"]))
    assert spread["metrics"] == local["metrics"]


def test_trials_spread_over_the_workers_and_score_as_they_do_locally(trained, lablda, client):
    local = lablda("tune", "corpus", "--json", "--workdir", "local").json()
    before = pieces_done(client)
    spread = lablda("tune", "corpus", "--json", "--dask", client.scheduler.address).json()

    shares = [now - then for now, then in zip(pieces_done(client), before, strict=True)]
    assert sum(shares) == len(spread["trials"]) and min(shares) > 0
    assert spread["trials"] == local["trials"]


def test_bad_input_on_a_worker_gets_one_line(trained, lablda, client):
    (trained / "corpus" / "2.parquet").write_bytes(b"PAR1 and no more")
    assert "2.parquet" in lablda("run", "corpus", "--dask", client.scheduler.address).refusal()


def test_workers_that_cannot_see_the_workspace_are_refused(lablda, workdir, client):
    from lablda_tasks.cluster import Cluster

    cluster = Cluster(client.scheduler.address, None, workdir / "not mounted")
    with closing(cluster), pytest.raises(InputError, match="cannot see"):
        list(cluster.map(str, [1]))


def test_ctrl_c_stops_a_local_cluster_quietly(start, team_server):
    endless = ["--topics-per-label", "2", "--n-sweeps", "9000000"]
    process = start("run", "corpus", "--dask", "local", "--threads", "2", *endless, **team_server)
    wait_for(lambda: "labels" in process.errors, process)
    assert process.is_running()
    os.killpg(process.popen.pid, signal.SIGINT)
    result = process.finish()

    # Python ends by the signal itself if Ctrl-C fell in an `exec`. A shell shows 130 for both.
    assert result.code in (130, -signal.SIGINT) and "Traceback" not in result.err, result.err


def test_a_local_cluster_comes_and_goes_with_the_run(start, run):
    options = ["--topics-per-label", "2", "--n-sweeps", "10"]
    process = start("run", "corpus", "--json", "--dask", "local", "--threads", "2", *options)
    result = process.finish()

    assert len(process.family) >= 4  # lablda, its server and two workers
    assert len(result.err.splitlines()) == len(result.json()["stages"]) + 1, result.err
    local = run("--workdir", "local", *options)
    assert result.json()["metrics"]["lrap"] == pytest.approx(local["metrics"]["lrap"], abs=0.02)
