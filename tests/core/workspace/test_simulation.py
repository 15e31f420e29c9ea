"""Sixty scheduled runs with nobody watching, in which honest changes and bad exports take turns."""

from contextlib import suppress

import numpy as np
import polars as pl
import pytest

from lablda_core import generate_corpus
from lablda_core.errors import InputError
from lablda_core.pipeline import graph
from lablda_core.pipeline.runner import Runner
from lablda_core.settings import PredictSettings, Settings
from lablda_core.workspace.deliveries import Deliveries
from tests.core.workspace.exports import DAMAGE, Schedule, commonest, relabelled, scrambled

RUNS, TEST_DOCUMENTS, FIRST_DOCUMENTS, STEP = 60, 2000, 1500, 120
CHANGES = ["grow", "slide", "correct", "add a label", "rename a label"]


class Business:
    """Its records are a window on a stream of documents, with some labels wrong and some not yet in use."""

    def __init__(self, documents):
        self.clean, self.stream = documents[:TEST_DOCUMENTS], documents[TEST_DOCUMENTS:]
        self.recorded = scrambled(self.stream, 0.1)
        self.start, self.end, self.corrected = 0, FIRST_DOCUMENTS, 0
        self.labels = commonest(documents, 12)
        self.unused, self.names = self.labels[-3:], {}

    def change(self, kind):
        self.end += STEP
        if kind == "slide":
            self.start += 2 * STEP
            self.end += STEP
        elif kind == "correct":
            self.corrected = self.end
        elif kind == "add a label":
            self.unused = self.unused[1:]
        elif kind == "rename a label":
            self.names[self.labels[len(self.names) % 12]] = f"renamed at {self.end}"

    def as_today(self, documents):
        return relabelled(
            documents.filter(pl.col("labels").list.set_intersection(self.unused).list.len() == 0), self.names
        )

    def export(self):
        records = pl.concat([self.stream[: self.corrected], self.recorded[self.corrected :]])
        return self.as_today(records[self.start : self.end])

    def accuracy(self, version):
        clean = self.as_today(self.clean)
        tagger = version.files.load()
        best = tagger.tag(clean, PredictSettings(top_k=1))["ranking"].list.first().struct.field("label")
        return tagger.plan.apply(clean["labels"]).list.contains(best).fill_null(False).mean()


def tag_inbox(schedule, arrivals, number):
    """Each file stays in the inbox for two runs, beside one that cannot be read."""
    inbox, version = schedule.folder / "inbox", schedule.store.current()
    inbox.mkdir(exist_ok=True)
    arrivals.write_parquet(inbox / f"{number}.parquet")
    (inbox / f"{number - 2}.parquet").unlink(missing_ok=True)
    (inbox / "broken.parquet").write_bytes(b"PAR1")
    with Runner("tag", str(inbox), Settings(workdir=schedule.folder)) as run:
        tables = [pl.scan_parquet(each.table) for each in graph.tag_source(run, version)[1].pieces()]
    Deliveries(schedule.store, schedule.folder, schedule.folder / "tags.parquet").deliver(
        tables, version.number
    )
    return pl.read_parquet(schedule.folder / "tags.parquet")


def simulate(documents, folder, seed):
    """Each honest change's objections, and each promoted bad export's loss of accuracy."""
    random, business, schedule = np.random.default_rng(seed), Business(documents), Schedule(folder)
    bad_runs = dict(
        zip(random.choice(range(1, RUNS), 24, False), random.permutation([*DAMAGE] * 2), strict=False)
    )
    objections, losses = {}, {}
    schedule.run(business.export())
    for number in range(1, RUNS + 1):
        before = business.accuracy(schedule.store.current())
        if kind := bad_runs.get(number):
            with suppress(InputError):  # Some cannot be trained on at all.
                schedule.run(DAMAGE[kind](business.export()))
        else:
            business.change(kind := random.choice(CHANGES, p=[0.3, 0.3, 0.2, 0.1, 0.1]))
            objections[number, kind] = schedule.objections(business.export())
            if objections[number, kind]:
                schedule.store.promote()
        losses[number, kind] = before - business.accuracy(schedule.store.current())

        delivered = tag_inbox(schedule, business.clean[number * 5 - 5 : number * 5].drop("labels"), number)
        assert delivered["id"].sort().equals(business.clean["id"].head(number * 5).sort())
    return objections, losses


@pytest.fixture(params=["generated", "20news"])
def documents(request):
    if request.param == "generated":
        topics = generate_corpus(
            n_labels=12, n_words=800, document_length=14, labels_per_document=1.1, eta=0.1
        )
        return topics.draw(12_000, 0)
    posts = pl.read_parquet(request.getfixturevalue("corpora") / "20news.parquet")
    return posts.select("id", pl.col("text").str.head(1000), "labels").sample(12_000, seed=0, shuffle=True)


def test_no_ruined_model_becomes_current_and_honest_ones_do(documents, tmp_path):
    objections, losses = simulate(documents, tmp_path, seed=0)

    assert {run: loss for run, loss in losses.items() if loss > 0.05} == {}
    held = {run: reasons for run, reasons in objections.items() if reasons}
    assert len(held) <= 0.05 * len(objections), held
