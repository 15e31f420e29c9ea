import numpy as np
import polars as pl
import pytest

from lablda_core import LabeledLDA, generate_corpus
from lablda_core.analysis.groups import Groups
from lablda_core.analysis.trends import Counts, Scored, label_names
from lablda_core.errors import InputError
from lablda_core.scoring.examples import label_matrix


def estimate(tagger, documents):
    groups = Groups.of(documents["group"])
    return groups, Counts.estimated(tagger, Scored.of(tagger, documents.with_columns(id=0)), groups)


@pytest.fixture(scope="module", params=[1e-6, 1.5])
def hard(request):
    """So few and so common words that the tagger often errs."""
    corpus = generate_corpus(
        3000, 6, 300, document_length=8, labels_per_document=request.param, eta=0.6, seed=1
    )
    return corpus, LabeledLDA().fit(*corpus.documents["text", "labels"]).tagger_


def test_shares_beat_counted_tags_under_shifted_mixes_and_their_intervals_hold(hard):
    (corpus, tagger), random = hard, np.random.default_rng(0)
    pool = corpus.draw(20_000, 1)
    first = pool["labels"].list.sample(1, seed=0).list.first().rank("dense").to_numpy() - 1
    mixes = (random.dirichlet(np.full(6, 0.4))[first] / np.bincount(first)[first] for _ in range(12))
    documents = pl.concat(
        pool[random.choice(len(pool), 500, p=mix / mix.sum())].with_columns(group=number)
        for number, mix in enumerate(mixes)
    )
    groups, counts = estimate(tagger, documents)
    true, counted = (
        Counts.exact(targets, groups).documents.ravel() / 500
        for targets in (
            label_matrix(documents["labels"], tagger.labels),
            tagger.predict(tagger.encode(documents)),
        )
    )
    share, low, high = counts.table(groups, label_names(tagger))["share", "low", "high"].to_numpy().T
    assert np.abs(share - true).sum() < (0.5 if tagger.single_label else 0.8) * np.abs(counted - true).sum()
    assert ((low <= true) & (true <= high)).mean() >= 0.9


def test_strangers_and_blanks_are_no_labels_share(tickets):
    tagger = LabeledLDA().fit(*tickets.documents["text", "labels"]).tagger_
    own = tickets.draw(500, 1)["text"]
    texts = pl.concat([own, own[:400].str.replace_all("w", "x") + " w1", pl.Series([""] * 100)])
    _, counts = estimate(tagger, pl.DataFrame({"text": texts, "group": 0}))
    assert counts.documents.sum() == pytest.approx(500, abs=30)


def test_only_a_real_rise_is_called_one():
    random, names = np.random.default_rng(0), pl.Series("label", list(map(str, range(50))))
    periods = Groups.of(pl.Series(np.repeat(np.arange(9), 500)))
    counts = random.poisson(10, (9, 50)).astype(float)
    assert Counts(counts, 0 * counts).rising(periods, names).is_empty()
    counts[6:, 7] += 15
    counts[6, 8] += 100
    assert Counts(counts, 0 * counts).rising(periods, names)["label"].to_list() == ["7"]


def test_too_many_shares_are_refused():
    with pytest.raises(InputError, match="past the limit"):
        Counts.exact(
            label_matrix(pl.Series([["0"]] * 10_000), list(map(str, range(3000)))),
            Groups.of(pl.Series(range(10_000))),
        )


def test_a_new_subject_is_no_labels_share(tickets):
    is_hidden = pl.col("labels").list.contains("label1")
    tagger = LabeledLDA().fit(*tickets.documents.filter(~is_hidden)["text", "labels"]).tagger_
    new = tickets.draw(1000, 1).with_columns(group=0)
    assert estimate(tagger, new)[1].documents.sum() == pytest.approx(len(new.filter(~is_hidden)), abs=20)


@pytest.mark.parametrize("scorer", ["blend", "topics"])
def test_a_label_that_is_only_described_does_not_take_over(tickets, run_stages, tmp_path, scorer):
    words = np.array(tickets.words)[np.argsort(-tickets.word_distributions, axis=1)[:, :8]]
    info = pl.DataFrame({"label": tickets.labels, "description": list(map(" ".join, words))})
    info.write_csv(tmp_path / "info.csv")
    is_absent = pl.col("labels").list.contains("label4")
    tagger = run_stages(
        tickets.documents.filter(~is_absent), label_info=tmp_path / "info.csv", scorer=scorer
    ).tagger
    new = tickets.draw(1000, 1).filter(~is_absent).with_columns(group=0)
    assert estimate(tagger, new)[1].documents[0, tagger.labels.index("label4")] < 0.02 * len(new)
