import os
import shlex
import subprocess
from urllib.error import URLError

import pytest
from sklearn.utils import Bunch

from lablda_core.tagger import Tagger
from lablda_flows.cli.parser import build_parser
from tests.flows.support import documents, worked

PUBLISHED_WORDS = {"rec.autos": "car engine auto oil tire", "sci.space": "space nasa launch satellite orbit"}


@pytest.mark.skipif(not os.environ.get("NLTK_DATA"), reason="NLTK_DATA is not set")
@pytest.mark.parametrize("source", ["20news.parquet", "20news-bydate.tar.gz"])
def test_the_classic_preset_reproduces_the_published_run(corpora, lablda, workdir, source):
    reading = [corpora / source]
    if source.endswith(".tar.gz"):
        (workdir / "posts").mkdir(parents=True)
        subprocess.run(["tar", "-xzf", corpora / source, "-C", workdir / "posts"], check=True)

        reading = ["posts", "--remove", "footers,quotes"]

    outcome = lablda("run", *reading, "--preset", "classic", "--json").json()

    tagger = Tagger.load(outcome["model"])
    ranked = dict(zip(tagger.labels, tagger.topics.top_words(5), strict=True))
    assert outcome["documents"]["train"] == 11_314
    assert tagger.topics.weights.occurrences.sum() == pytest.approx(1_415_731, rel=0.001)
    for label, words in PUBLISHED_WORDS.items():
        assert " ".join(tagger.vocabulary.words.gather(ranked[label])) == words
    assert outcome["metrics"]["p_at_1"] >= 0.7199


def test_reuters_runs_as_plda(corpora, lablda):
    shape = ["--topics-per-label", "2", "--background-topics", "8"]
    outcome = lablda("run", corpora / "reuters.parquet", *shape, "--json").json()

    tagger = Tagger.load(outcome["model"])
    assert len(tagger.topic_names) == 2 * len(tagger.labels) + 8
    assert outcome["documents"]["read"] == 10_788
    assert outcome["metrics"]["lrap"] > 0.85


def test_20newsgroups_comes_from_scikit_learn_without_its_quotes(lablda, monkeypatch):
    def fetch(subset, **_):
        posts = documents(int(subset == "test"))
        return Bunch(
            data=[f"{text}\n> quotedword\nlastword" for text in posts["text"]],
            target=[int(labels[0][-1]) for labels in posts["labels"]],
            target_names=[f"group.{letter}" for letter in ("art", "boats", "cars", "dogs", "eggs")],
            filenames=posts["id"],
        )

    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", fetch)
    first, second = (lablda("run", "20newsgroups", "--json").json() for _ in range(2))

    assert (first["documents"]["train"], first["documents"]["test"]) == (150, 150)
    assert "quotedword" not in Tagger.load(first["model"]).vocabulary.words
    assert worked(second) == []


def test_20newsgroups_offline_names_a_command_to_run_instead(lablda, monkeypatch):
    def fetch(**_):
        raise URLError("no network")

    monkeypatch.setattr("sklearn.datasets.fetch_20newsgroups", fetch)
    advice = lablda("run", "20newsgroups").refusal().rpartition("lablda ")[2]

    assert build_parser().parse_args(shlex.split(advice)).source == "20news-bydate.tar.gz"
