import numpy as np
import pytest
from scipy import sparse
from sklearn import metrics

from lablda_core import LabeledLDA, generate_corpus
from lablda_core.evaluation.metrics import frequency_bands, label_metrics, overall_metrics
from lablda_core.evaluation.ranking import true_ranks
from lablda_core.evaluation.topic_quality import coherences, completion_perplexity
from lablda_core.evaluation.verdicts import Truth, judge, verdict_table


@pytest.mark.parametrize("seed", range(5))
def test_metrics_equal_scikit_learns(seed):
    random = np.random.default_rng(seed)
    truth = random.random((300, 12)) < 0.15
    truth[np.arange(300), random.integers(0, 12, 300)] = True
    scores = random.random(truth.shape) + 0.4 * truth
    chosen = scores > 0.9
    whole = Truth(sparse.csr_array(truth), truth.sum(axis=1))
    verdicts = verdict_table(
        [judge(whole.take(rows), scores[rows], chosen[rows]) for rows in np.s_[:100, 100:]]
    )
    found = overall_metrics(
        verdicts, label_metrics(list(map(str, range(truth.shape[1]))), sparse.csr_array(truth), verdicts)
    )
    in_order = np.take_along_axis(truth, np.argsort(-scores), axis=1)
    assert found == pytest.approx(
        {f"p_at_{k}": in_order[:, :k].mean() for k in (1, 3, 5)}
        | {
            "lrap": metrics.label_ranking_average_precision_score(truth, scores),
            "ndcg": metrics.ndcg_score(truth, scores),
            "micro_f1": metrics.f1_score(truth, chosen, average="micro"),
            "macro_f1": metrics.f1_score(truth, chosen, average="macro"),
        }
    )


def test_a_tie_does_not_flatter():
    assert true_ranks(np.array([[True, False, False]]), np.zeros((1, 3)))[0].tolist() == [3]


def test_without_test_documents_metrics_are_absent():
    verdicts = verdict_table([])
    per_label = label_metrics(list("abc"), sparse.csr_array((0, 3), dtype=bool), verdicts)
    assert set(overall_metrics(verdicts, per_label).values()) == {None}


def test_bands_are_thirds_by_frequency():
    bands = frequency_bands(np.array([5, 90, 1, 30, 2, 8]))
    assert bands.to_list() == ["middle", "frequent", "rare", "frequent", "rare", "middle"]


def test_coherence_is_npmi():
    bags = sparse.csr_array(np.array([[1, 2, 0, 1], [1, 1, 0, 0], [0, 0, 1, 1], [0, 0, 1, 0]], np.float32))
    together, apart, independent, alone = coherences(list(map(np.array, [[0, 1], [0, 2], [0, 3], [0]])), bags)
    assert (together, apart, independent) == pytest.approx((1, -1, 0))
    assert alone is None


def test_perplexity_lies_between_the_topics_own_and_the_corpus_wide_one():
    corpus = generate_corpus(600, 8, 500, labels_per_document=1.2, eta=0.05)
    model = LabeledLDA(term_weight="one", validation_fraction=0).fit(*corpus.documents["text", "labels"])
    tagger = model.tagger_
    found = completion_perplexity(tagger.topics, tagger.settings, tagger.encode(corpus.draw(200, 1)).counts)
    phi = corpus.word_distributions + 1e-300
    assert (
        np.exp(-(phi * np.log(phi)).sum(axis=1).max()) * 0.8
        < found
        < 0.7 * np.exp(model.summary()["word_entropy"])
    )
