import json
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from lablda_core import LabeledLDA, LabldaError, read_corpus

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    sample, path = read_corpus(), tmp_path_factory.mktemp("saved") / "model.lablda"
    model = LabeledLDA(topics_per_label=2, scorer="blend", language="english", phrases=True, random_state=3)
    model.fit(*sample["text", "labels"]).save(path)
    return model, path, sample["text"]


def test_a_model_scores_exactly_the_same_in_another_process_and_folder(saved, tmp_path):
    model, path, texts = saved
    (tmp_path / "moved").write_bytes(path.read_bytes())
    script = (
        "import numpy, lablda_core as l;"
        "numpy.save('scores', l.LabeledLDA.load('moved').decision_function(l.read_corpus()['text']))"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    np.testing.assert_array_equal(np.load(tmp_path / "scores.npy"), model.decision_function(texts))


def test_parameters_and_number_labels_survive(saved, tmp_path):
    model, path, _ = saved
    assert LabeledLDA.load(path).get_params() == model.get_params()
    LabeledLDA().fit(["cat purr", "dog bark"], np.array([10, 9])).save(tmp_path / "numbers")
    assert LabeledLDA.load(tmp_path / "numbers").predict(["bark"]).tolist() == [9]


def test_the_file_holds_no_pickle(saved):
    with zipfile.ZipFile(saved[1]) as archive:
        assert {Path(name).suffix for name in archive.namelist()} == {".json", ".npy", ".parquet"}


@pytest.mark.parametrize("seed", range(20))
def test_damage_is_reported_or_harmless(saved, tmp_path, seed):
    model, path, texts = saved
    data, random = bytearray(path.read_bytes()), np.random.default_rng(seed)
    place = random.integers(len(data)) if seed % 2 else len(data) - random.integers(1, 2000)
    data[place] ^= 0xFF
    (tmp_path / "damaged").write_bytes(data[:place] if seed % 5 == 0 else data)
    try:
        loaded = LabeledLDA.load(tmp_path / "damaged")
    except LabldaError as error:
        assert "is damaged" in str(error)
    else:
        np.testing.assert_array_equal(loaded.decision_function(texts), model.decision_function(texts))


def test_a_newer_format_says_to_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.writestr("lablda.json", '{"format": 99}')
    with pytest.raises(LabldaError, match=r"format 99.*upgrade"):
        LabeledLDA.load(tmp_path / "newer")


@pytest.mark.parametrize("number", [1, 2, 3])
def test_a_model_of_each_format_still_gives_its_scores(number):
    model, expected = (
        LabeledLDA.load(FIXTURES / f"format-{number}.lablda"),
        json.loads((FIXTURES / f"format-{number}.json").read_text()),
    )
    np.testing.assert_allclose(model.decision_function(expected["texts"]), expected["scores"], atol=1e-4)
    assert model.predict(expected["texts"]) == expected["labels"]
    assert not model.explain(expected["texts"]).is_empty()


def test_a_format_1_model_keeps_its_tokeniser_also_when_saved_again(tmp_path):
    LabeledLDA.load(FIXTURES / "format-1.lablda").save(tmp_path / "again")
    for path in (FIXTURES / "format-1.lablda", tmp_path / "again"):
        # It cuts an address into words, and today's keeps the host whole.
        assert LabeledLDA.load(path).predict(["www.dough.com"]) == [["baking"]]
    assert LabeledLDA.load(FIXTURES / "format-2.lablda").predict(["www.dough.com"]) == [[]]
