import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

from lablda_core import LabeledLDA, LabldaError, read_corpus
from lablda_core.encoder import encoding
from lablda_core.encoder.files import EncoderFiles
from lablda_core.scoring import kernel_ridge
from tests.core.workspace.exports import Schedule

UNSEEN_WORDS = ["Croissants, baguettes, patisserie", "Velodrome peloton"]


@pytest.fixture(scope="module")
def sample():
    return read_corpus()["text", "labels"]


@pytest.fixture(scope="module")
def model(encoder, sample):
    return LabeledLDA(encoder=encoder, keep_examples=True).fit(*sample)


@pytest.fixture
def folder(encoder, tmp_path):
    return shutil.copytree(EncoderFiles.find(encoder).folder, tmp_path / "encoder")


@pytest.fixture
def encoded(monkeypatch):
    """Every text that reaches the encoder."""
    texts, encode = [], encoding._Session.encode
    monkeypatch.setattr(
        encoding._Session, "encode", lambda own, text: (texts.append(text), encode(own, text))[1]
    )
    return texts


def test_words_that_training_never_met_are_understood(model):
    assert [ranking[0]["label"] for ranking in model.decide(UNSEEN_WORDS)["ranking"]] == ["baking", "cycling"]


def test_a_tag_that_rests_on_the_encoder_says_so(encoder, sample):
    model = LabeledLDA(encoder=encoder, keep_examples=True, validation_fraction=0).fit(*sample)
    told = model.explain(UNSEEN_WORDS[1:]).row(0, named=True)
    assert (told["label"], told["text"]) == ("cycling", None)
    assert (
        told["note"]
        == "No passage shows this tag. It rests mostly on what the text means, as the encoder reads it."
    )
    assert len(told["nearest"]) == 3


def test_scores_depend_on_neither_threads_nor_batch_nor_saving(encoder, model, sample, tmp_path):
    scores = model.decision_function(sample["text"])
    np.testing.assert_array_equal(model.decision_function(sample["text"][7:8]), scores[7:8])
    LabeledLDA(encoder=encoder, n_jobs=1).fit(*sample).save(tmp_path / "model")
    for again in (LabeledLDA.load(tmp_path / "model"), pickle.loads(pickle.dumps(model))):
        np.testing.assert_array_equal(again.decision_function(sample["text"]), scores)


def test_a_model_tags_without_the_network(model, tmp_path):
    model.save(tmp_path / "model")
    script = "import lablda_core as l; print(l.LabeledLDA.load('model').predict(['My bike has a puncture']))"
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=offline, capture_output=True, text=True
    )
    assert "cycling" in done.stdout, done.stderr


def test_landmarks_stand_in_for_a_large_corpus(encoder, sample, monkeypatch):
    monkeypatch.setattr(kernel_ridge, "_MOST_EXACT", 100)
    monkeypatch.setattr(kernel_ridge, "_LANDMARKS", 60)
    tagger = LabeledLDA(encoder=encoder).fit(*sample[:220]).tagger_
    assert len(tagger._ensemble.blended["encoder"].landmarks) == 60
    verdicts = tagger.evaluate(tagger.encode(sample[220:]), sample["labels"][220:]).verdicts
    assert verdicts["encoder"]["hit"].mean() > 0.75


def test_a_missing_or_different_encoder_is_a_clear_error(folder, sample, tmp_path):
    LabeledLDA(encoder=str(folder)).fit(*sample[:20]).save(tmp_path / "model")
    moved = folder.rename(tmp_path / "moved")
    encoding._open.cache_clear()
    with pytest.raises(LabldaError, match="There is no folder"):
        LabeledLDA.load(tmp_path / "model").predict(["bread"])
    assert LabeledLDA.load(tmp_path / "model", encoder=str(moved)).predict(["bread"])
    with (moved / "tokenizer.json").open("a") as file:
        file.write(" ")
    encoding._open.cache_clear()
    with pytest.raises(LabldaError, match="not the one that this model was trained with"):
        LabeledLDA.load(tmp_path / "model", encoder=str(moved)).predict(["bread"])


@pytest.mark.parametrize(
    ("graph", "message"), [(None, "needs a tokenizer.json"), (b"junk", "cannot turn a text")]
)
def test_a_folder_that_is_no_encoder_is_refused(tmp_path, graph, message):
    if graph:
        (tmp_path / "model.onnx").write_bytes(graph)
        (tmp_path / "tokenizer.json").write_text("{}")
    with pytest.raises(LabldaError, match=message):
        LabeledLDA(encoder=str(tmp_path)).fit(["cat", "dog"], ["a", "b"])


def test_a_run_encodes_only_new_documents(encoder, sample, encoded, tmp_path):
    schedule = Schedule(tmp_path, encoder=encoder, report_text=False)
    schedule.run(sample[:290])
    encoded.clear()
    version = schedule.run(sample)
    assert set(encoded) - set(version.files.load().plan.names_in_words()) == set(sample["text"][290:])
    assert version.record["comparison"]


def test_a_lost_encoder_does_not_block_the_next_version(folder, sample, tmp_path):
    schedule = Schedule(tmp_path)
    schedule.run(sample[:250], encoder=str(folder))
    shutil.rmtree(folder)
    encoding._open.cache_clear()
    assert schedule.run(sample).record["promoted"]


def test_the_report_suggests_an_encoder_for_few_words(run_stages, sample, tmp_path):
    hard = sample.with_columns(pl.col("text").str.head(30))
    assert "--encoder Xenova/" in run_stages(hard).report(tmp_path / "a").read_text()
    assert "--encoder" not in run_stages(hard, scorer="topics").report(tmp_path / "b").read_text()
