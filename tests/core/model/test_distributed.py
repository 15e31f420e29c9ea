import logging
import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster

from lablda_core.evaluation.ranking import average_precisions, true_ranks
from lablda_core.model.distributed import ClusterSweeper
from lablda_core.model.inference import Inference
from lablda_core.model.training import Runtime, train_topics
from lablda_core.settings import ModelSettings

SETTINGS = ModelSettings(n_sweeps=50)


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster, Client(cluster) as client:
        yield client


@pytest.fixture(scope="module")
def task(planted):
    corpus, examples = planted(
        5000, 20, 1000, document_length=40, topics_per_label=2, background_topics=2, eta=0.2
    )
    return corpus, examples.take(np.arange(3000)), examples.take(np.arange(3000, 5000))


def train(task, runtime):
    corpus, examples, _ = task
    return train_topics(examples.counts, examples.targets, corpus.topic_labels, SETTINGS, runtime)


def lrap(topics, held):
    shares = Inference(topics, SETTINGS).shares(held.counts, topics.weights.apply(held.counts))
    return average_precisions(*true_ranks(held.targets.toarray(), shares @ topics.label_topics)).mean()


def test_workers_train_as_well_as_one_machine(client, task):
    local, spread = train(task, Runtime()), train(task, Runtime(sweeper=ClusterSweeper(client)))
    assert 0.5 < lrap(local, task[2]) < 0.99  # neither hopeless nor too easy to tell them apart
    assert lrap(spread, task[2]) == pytest.approx(lrap(local, task[2]), abs=0.01)
    assert spread.counts.min() >= 0
    np.testing.assert_allclose(spread.counts.sum(axis=1), local.counts.sum(axis=1), rtol=1e-5)


@pytest.mark.parametrize("moment", ["between rounds", "within a round"])
def test_a_killed_worker_does_not_change_the_result(client, task, moment):
    client.wait_for_workers(2, timeout=120)
    unbroken = train(task, Runtime(sweeper=ClusterSweeper(client)))
    alive = [max(client.run(os.getpid).values())]
    sweeper = ClusterSweeper(client)
    submit, submitted = sweeper._run, []

    def kill_if(due):
        if due and alive:
            os.kill(alive.pop(), signal.SIGKILL)

    def submit_and_kill(*arguments):
        submitted.append(future := submit(*arguments))
        if moment == "within a round" and len(submitted) == 130:
            submitted[-10].result()
            kill_if(True)
        return future

    sweeper._run = submit_and_kill
    runtime = Runtime(
        progress=lambda _, done, total: kill_if(moment == "between rounds" and done == 20), sweeper=sweeper
    )
    broken = train(task, runtime)
    assert not alive
    assert (broken.counts != unbroken.counts).nnz == 0
