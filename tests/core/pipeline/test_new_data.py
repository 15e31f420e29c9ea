import numpy as np
import polars as pl
import pytest

from lablda_core import generate_corpus
from lablda_core.workspace import warm_start

PLDA = {"topics_per_label": 2, "background_topics": 1}


@pytest.fixture(scope="module")
def corpus():
    return generate_corpus(3000, 8, 800, document_length=30, eta=0.1, alpha=0.3, **PLDA)


def sweeps(run):
    return run.tagger.topics.trace[-1][0]


def of_topics(tagger, words):
    numbers = [tagger.vocabulary.words.index_of(word) for word in words]
    return dict(zip(tagger.topic_names, tagger.topics.word_distributions()[:, numbers], strict=True))


def test_continued_training_keeps_topics_in_place_and_matches_a_fresh_fit(run_stages, corpus):
    first = run_stages(corpus.documents, **PLDA)
    novel = pl.DataFrame(
        [(f"n{n}", f"comet nebula w{n}", ["a new label"]) for n in range(30)],
        corpus.documents.schema,
        orient="row",
    )
    grown = (corpus.documents, corpus.draw(300, 1), novel)
    continued, fresh = run_stages(*grown, previous=first, **PLDA), run_stages(*grown, **PLDA)

    assert continued.is_continued
    assert sweeps(continued) <= sweeps(fresh) / 3
    assert continued.metrics["metrics"]["lrap"] == pytest.approx(fresh.metrics["metrics"]["lrap"], abs=0.01)
    words = first.tagger.vocabulary.words[:300]
    before, after = of_topics(first.tagger, words), of_topics(continued.tagger, words)
    for name, phi in before.items():
        assert min(after, key=lambda other: np.abs(after[other] - phi).sum()) == name
    assert continued.release().record["changes"]["labels_added"] == ["a new label"]


def test_removed_and_relabelled_documents_leave_no_counts(run_stages, corpus):
    def odd(word, label):
        return pl.DataFrame({"id": [word], "text": [f"{word} w1"], "labels": [[label]], "split": ["train"]})

    options = {"term_weight": "one", "topics_per_label": 2}
    first = run_stages(corpus.documents, odd("moved", "label0"), odd("gone", "label0"), **options)
    second = run_stages(corpus.documents[200:], odd("moved", "label5"), previous=first, **options)
    tagger = second.tagger
    assert second.is_continued
    assert "gone" not in tagger.vocabulary.words
    assert tagger.topics.label_counts[[tagger.vocabulary.words.index_of("moved")]].indices.tolist() == [5]
    np.testing.assert_array_equal(tagger.topics.counts.sum(axis=1), tagger.topics.weights.occurrences)


def test_other_settings_or_other_data_start_afresh(run_stages, corpus):
    first = run_stages(corpus.documents[:500])
    assert not run_stages(corpus.documents[:520], previous=first, seed=1).is_continued
    assert not run_stages(corpus.documents[:520], previous=first, min_df=2).is_continued
    assert not run_stages(corpus.documents[500:1000], previous=first).is_continued


def test_only_a_clearly_worse_model_is_called_so(run_stages, corpus):
    def is_worse(current, **settings):
        candidate = run_stages(corpus.documents, previous=run_stages(corpus.documents, **current), **settings)
        return candidate.release().record["comparison"]["clearly_worse"]

    assert not is_worse({}, seed=1)
    assert not is_worse({"max_words": 15})
    assert is_worse({}, max_words=15)
    assert is_worse({}, max_labels=2)


def test_a_small_change_of_a_large_corpus_keeps_the_calibration(run_stages, corpus, monkeypatch):
    monkeypatch.setattr(warm_start, "_ALWAYS_VALIDATED", 0)
    first, grown = run_stages(corpus.documents, **PLDA), (corpus.documents, corpus.draw(150, 1))
    continued, fresh = run_stages(*grown, previous=first, **PLDA), run_stages(*grown, **PLDA)
    before, after = (run.tagger.calibrations["topics"] for run in (first, continued))
    assert (after.weights, sweeps(continued)) == (before.weights, 8)
    assert continued.metrics["metrics"]["lrap"] == pytest.approx(fresh.metrics["metrics"]["lrap"], abs=0.01)
