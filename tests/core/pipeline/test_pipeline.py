import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.metrics import label_ranking_average_precision_score
from sklearn.preprocessing import MultiLabelBinarizer

from lablda_core import LabeledLDA, LabldaError, generate_corpus
from lablda_core.pipeline import graph
from lablda_core.pipeline.runner import Runner
from lablda_core.pipeline.stages import vocabulary
from lablda_core.pipeline.stages.tune import candidates
from lablda_core.settings import ModelSettings, Settings


@pytest.fixture(scope="module")
def documents():
    frame = generate_corpus(600, 8, 500, document_length=25, eta=0.2).documents
    return frame.with_columns(split=pl.Series(np.where(np.arange(600) % 4, "train", "test")))


def predictions(run):
    return pl.read_parquet(run.candidate.predictions.table)


def test_every_row_is_accounted_for(run_stages):
    rows = [
        *[(f"s{n}", f"rocket orbit launch{n}", ["space"], "train") for n in range(3)],
        *[(f"f{n}", f"goal striker match{n}", ["football"], "train") for n in range(3)],
        ("empty", " ", ["space"], "train"),
        ("stop words", "the and of", ["space"], "train"),
        ("pruned", "rocket", ["rare"], "train"),
        ("bare", "goal", [], None),
        ("twice", "rocket orbit launch0", ["space", "unseen"], "test"),
        ("twice", "zzz", ["football"], "test"),
    ]
    frame = pl.DataFrame(rows, ["id", "text", "labels", "split"], orient="row")
    run = run_stages(frame, min_label_docs=2, language="english", word_forms="keep")

    metrics = run.metrics
    assert metrics["documents"] == {"read": 12, "train": 6, "test": 2, "unlabelled": 2, "dropped": 2}
    assert (metrics["duplicate_ids"], metrics["test_also_in_train"], metrics["lost_all_labels"]) == (1, 1, 1)
    assert metrics["label_coverage"] == pytest.approx(2 / 3)
    assert metrics["metrics"]["p_at_1"] == 0.5
    assert predictions(run)["id", "labels", "reason"][6:].rows() == [
        ("empty", [], "no text"),
        ("stop words", [], "no known words"),
        ("pruned", ["space"], None),
        ("bare", ["football"], None),
        ("twice", ["space"], None),
        ("twice", [], "no known words"),
    ]


def test_shards_and_blocks_do_not_change_the_result(run_stages, documents, monkeypatch):
    whole = run_stages(documents, scorer="blend")
    monkeypatch.setattr(vocabulary, "_BLOCK_DOCUMENTS", 150)
    pieces = run_stages(*documents.iter_slices(70), documents.clear(), scorer="blend")
    assert_frame_equal(predictions(pieces), predictions(whole), check_exact=True)
    assert pieces.metrics == whole.metrics
    assert set(whole.metrics["scorers"]) == {"topics", "linear", "ngrams", "blend", "naive_bayes"}


def test_the_flow_and_the_estimator_make_one_model(run_stages, documents):
    run, (train, test) = run_stages(documents), (documents.filter(split=side) for side in ("train", "test"))
    scores = LabeledLDA().fit(*train["text", "labels"]).decision_function(test["text"])
    np.testing.assert_array_equal(
        LabeledLDA.load(run.candidate.model.model).decision_function(test["text"]), scores
    )
    truth = MultiLabelBinarizer().fit_transform(test["labels"].to_list())
    assert run.metrics["metrics"]["lrap"] == pytest.approx(
        label_ranking_average_precision_score(truth, scores)
    )


def test_test_documents_do_not_reach_the_model(run_stages, documents):
    is_test = pl.col("split") == "test"
    other = documents.with_columns(
        text=pl.when(is_test).then("other words " + pl.col("id")).otherwise("text")
    )
    first, second = (
        run_stages(frame, train_unlabelled=True).candidate.model.model for frame in (documents, other)
    )
    assert first.read_bytes() == second.read_bytes()


def test_without_a_test_set_there_is_a_model_and_no_metrics(run_stages, documents):
    run = run_stages(documents.drop("split"), test_fraction=0)
    assert run.metrics["metrics"]["lrap"] is None
    assert run.metrics["coherence"] is not None
    assert len(predictions(run)) == 600


def test_tuning_leaves_given_settings_alone():
    tried = candidates(ModelSettings(topics_per_label=3, eta=0.5))
    assert {(each.topics_per_label, each.eta) for each in tried} == {(3, 0.5)}
    assert len({each.background_topics for each in tried}) > 1
    with pytest.raises(LabldaError, match="validation"):
        candidates(ModelSettings(validation_fraction=0))


def test_unlabelled_documents_bring_their_words_only_if_they_train(run_stages, documents):
    bare = documents.head(1).with_columns(text=pl.lit("comet w1"), labels=pl.col("labels").list.head(0))
    for flag in (False, True):
        assert ("comet" in run_stages(documents, bare, train_unlabelled=flag).tagger.vocabulary.words) == flag


def test_other_columns_are_carried_and_change_no_model(run_stages, documents, tmp_path):
    others = {
        "^.*$": pl.int_range(600),
        "sent": pl.date(2026, 1, 1),
        "nested": pl.struct(a="id"),
        "none": None,
    }
    first, second = (run_stages(frame).candidate for frame in (documents, documents.with_columns(**others)))

    assert first.digest == second.digest

    documents.with_columns(**others).write_ndjson(tmp_path / "a.jsonl")
    shards = graph.read(Runner("run", str(tmp_path / "a.jsonl"), Settings(workdir=tmp_path)), None)
    assert shards.other_columns(0)[599].select("sent", "nested.a").row(0) == (
        "2026-01-01",
        documents["id"][599],
    )


def test_a_trial_validates_as_the_run_does(tmp_path, monkeypatch):
    from lablda_core import fitting

    choose, chosen = fitting.choose_on_validation, []
    monkeypatch.setattr(
        fitting, "choose_on_validation", lambda *given: chosen.append(choose(*given)) or chosen[-1]
    )
    fixed = {"topics_per_label": 1, "background_topics": 0, "inference_prior": 3}
    runner = Runner("run", None, Settings(workdir=tmp_path, scorer="blend", **fixed))

    (trial,) = graph.tune(runner)
    graph.make_candidate(runner)

    assert [choice.precisions.mean() for choice in chosen] == [trial["lrap"]] * 2
