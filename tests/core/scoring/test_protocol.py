"""A scorer is one class, and the tagger scores on several threads at once."""

import threading
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl
import pytest

from lablda_core import LabeledLDA, generate_corpus
from lablda_core.model.inference import Inference
from lablda_core.scoring.blend import BLENDED
from lablda_core.scoring.scorer import DefaultWeights


@dataclass(frozen=True)
class QuestionMarks:
    """Reads what only the text shows: how often each label's documents ask a question."""

    rankings: ClassVar = ("asks_alike",)
    default_weights: ClassVar = DefaultWeights(alone=4.0, in_blend=4.0)

    asking: np.ndarray

    @classmethod
    def fit(cls, examples, seed, threads):
        asks = examples.documents.texts.str.ends_with("?").to_numpy().astype(np.float32)
        return cls((asks @ examples.targets / examples.targets.sum(axis=0)).astype(np.float32))

    def features(self, batch, labels, main_only):
        asks = batch.texts.str.ends_with("?").to_numpy()[:, None]
        return {"asks_alike": np.where(asks, self.asking, 1 - self.asking)}

    def recognises(self, batch):
        return batch.has_text

    def to_members(self):
        return {"asking": self.asking}

    @classmethod
    def from_members(cls, members):
        return cls(members["asking"])


@pytest.fixture
def questions(monkeypatch):
    monkeypatch.setitem(BLENDED, "questions", QuestionMarks)
    texts = generate_corpus(1200, 2, 200, document_length=10).documents["text"]
    rows = [
        (text + " w1" + ".?"[row % 2], [["statement", "question"][row % 2]]) for row, text in enumerate(texts)
    ]
    return pl.DataFrame(rows, ["text", "labels"], orient="row")


def test_a_new_scorer_reaches_the_estimator_and_its_file(questions, tmp_path):
    LabeledLDA(scorer="blend").fit(*questions[:400]).save(tmp_path / "model")
    assert LabeledLDA.load(tmp_path / "model").score(*questions[400:]) == 1
    assert LabeledLDA(scorer="topics").fit(*questions[:400]).score(*questions[400:]) < 0.6


def test_a_new_scorer_reaches_the_pipeline_and_the_report(questions, run_stages, tmp_path):
    run = run_stages(questions[:500], questions[500:], scorer="blend")
    assert run.metrics["scorers"]["questions"]["p_at_1"] == run.metrics["metrics"]["p_at_1"] == 1
    assert ">Questions</th>" in run.report(tmp_path).read_text()


def test_two_threads_infer_at_once(monkeypatch):
    documents = generate_corpus(3 * 512, 4, 200, document_length=10).documents
    model = LabeledLDA(n_jobs=2, n_sweeps=5).fit(*documents["text", "labels"])
    shares, calls, both = Inference.shares, [], threading.Barrier(2, timeout=30)

    def meeting(*arguments):
        calls.append(threading.get_ident())
        if len(calls) > 1:  # The first slice runs alone.
            both.wait()
        return shares(*arguments)

    monkeypatch.setattr(Inference, "shares", meeting)
    model.predict(documents["text"])
    assert len(set(calls)) == 2
