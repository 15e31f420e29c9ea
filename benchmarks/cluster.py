"""Distributed training over loopback: seconds and bytes a sweep, and what it costs in LRAP."""

import logging
import time
from dataclasses import dataclass, field

import numpy as np
import polars as pl
from distributed import Client, LocalCluster

from benchmarks.corpora import Split, load
from benchmarks.measuring import THREADS, show
from lablda_core import LabeledLDA, generate_corpus
from lablda_core.fitting import Fitting
from lablda_core.model.distributed import ClusterSweeper
from lablda_core.model.training import Runtime
from lablda_core.scoring.examples import Examples, label_matrix
from lablda_core.settings import ModelSettings


@dataclass
class Meter:
    """A `Progress` that notes the clock, and the bytes that workers have sent, at each round of training."""

    client: Client
    readings: list[tuple[int, float, int]] = field(default_factory=list)

    def __call__(self, activity: str, done: int, total: int) -> None:
        if activity == "Training":
            sent = self.client.run(lambda dask_worker: dask_worker.transfer_outgoing_bytes_total)
            self.readings.append((done, time.perf_counter(), sum(sent.values())))

    def per_sweep(self) -> np.ndarray:
        """Seconds and bytes, after the first round, which sends the documents."""
        sweeps, *spent = np.subtract(self.readings[-1], self.readings[1])
        return np.array(spent) / sweeps


def compare(name: str, train: Split, test: Split, settings: ModelSettings, client: Client) -> list[object]:
    base = (
        LabeledLDA(n_sweeps=1, scorer="topics", validation_fraction=0).fit(train.texts, train.labels).tagger_
    )
    examples = Examples(
        base.encode(train.texts.to_frame("text")), label_matrix(pl.Series(train.labels), base.labels)
    )
    row: list[object] = [name, f"{examples.counts.sum() / 1e6:.1f}"]
    for sweeper in (None, ClusterSweeper(client)):
        meter = Meter(client)
        tagger = Fitting(examples, base.vocabulary, base.plan, settings).fit(
            Runtime(THREADS, meter, None, sweeper)
        )
        scores = tagger.scores(tagger.encode(test.texts.to_frame("text")), THREADS)
        row += [meter.per_sweep()[0], test.quality(scores, base.labels)[1]]
    return [*row, f"{meter.per_sweep()[1] / 1e6:.1f}"]


def generated(documents: int) -> list[Split]:
    corpus = generate_corpus(n_labels=1000, n_words=100_000, labels_per_document=3)
    frames = [corpus.draw(size, batch) for batch, size in enumerate([documents, 5000])]
    return [Split(frame["text"], [], frame["labels"].to_list()) for frame in frames]


def main() -> None:
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with (
        LocalCluster(n_workers=THREADS, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        brief = ModelSettings(n_sweeps=20, scorer="topics", validation_fraction=0)
        plda = ModelSettings(topics_per_label=2, background_topics=8, scorer="topics")
        rows = [compare("reuters 2+8", *load("reuters"), plda, client)]
        rows += [
            compare(f"generated, {size:,}", *generated(size), brief, client) for size in (50_000, 200_000)
        ]
    header = ["", "M tokens", "threads: s a sweep", "LRAP", "workers: s a sweep", "LRAP", "MB a sweep"]
    show(header, rows)


if __name__ == "__main__":
    main()
