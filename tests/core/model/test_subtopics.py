import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics import normalized_mutual_info_score

from lablda_core import LabeledLDA, generate_corpus
from lablda_core.model.clustering import log_lifts, refine
from lablda_core.model.training import train_topics
from lablda_core.settings import ModelSettings

CHATTER = ["thanks", "hello", "regards", "posted", "reply"]


@pytest.fixture(scope="module")
def families():
    """Nine subjects in three labels, with words of politeness in every document."""
    corpus = generate_corpus(900, 9, 1500, document_length=25, labels_per_document=1e-6, eta=0.03, seed=4)
    subjects, random = corpus.documents["labels"].list.first().to_numpy(), np.random.default_rng(0)
    texts = [f"{text} {' '.join(random.choice(CHATTER, 4))}" for text in corpus.documents["text"]]
    return texts, np.array([f"family{int(subject[-1]) % 3}" for subject in subjects]), subjects


@pytest.mark.parametrize(
    "options", [{}, {"learn_alpha": True}, {"term_weight": "one"}, {"background_topics": 2}]
)
def test_subtopics_are_the_subjects_inside_each_label(families, options):
    texts, labels, subjects = families
    model = LabeledLDA(topics_per_label=3, scorer="topics", **options).fit(texts, labels)
    found = model.transform_within(texts, labels)[:, :9].argmax(axis=1)
    assert normalized_mutual_info_score(subjects, found) > 0.95
    assert min(topic["stability"] for topic in model.summary()["topics"][:9]) > 0.9


def test_subtopics_that_are_not_there_are_unstable(families):
    texts, _, subjects = families
    topics = LabeledLDA(topics_per_label=3, scorer="topics").fit(texts, subjects).summary()["topics"]
    assert np.median([topic["stability"] for topic in topics]) < 0.5


def test_the_background_takes_the_words_that_all_labels_share(families):
    words = LabeledLDA(background_topics=1, scorer="topics").fit(*families[:2]).top_words(5)
    assert set(words["(background)"]) == set(CHATTER)


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_auto_finds_the_planted_number(count):
    documents = generate_corpus(1500, 6, topics_per_label=count, seed=count + 10).documents
    model = LabeledLDA(topics_per_label="auto", scorer="topics", validation_fraction=0, n_sweeps=2)
    owners = model.fit(*documents["text", "labels"]).tagger_.topics.topic_labels
    assert np.bincount(owners).tolist() == [count] * 6


@pytest.mark.parametrize("seed", range(8))
def test_any_small_corpus_gets_its_topics(seed):
    random = np.random.default_rng(seed)
    size = random.integers(2, 25)
    texts = [
        " ".join(f"w{word}" for word in random.integers(0, 4**seed + 1, random.integers(1, 6)))
        for _ in range(size)
    ]
    labels = [list(map(str, {*random.integers(0, 4, 2)})) for _ in texts]
    model = LabeledLDA(
        topics_per_label=[2, 7, 30, "auto"][seed % 4], background_topics=seed, learn_alpha=True
    )
    np.testing.assert_allclose(model.fit(texts, labels).transform(texts).sum(axis=1), 1, rtol=1e-4)


def test_learned_alpha_follows_the_scale_of_the_weights(planted):
    corpus, examples = planted(800, 4, 400, alpha=0.5, eta=0.02)
    for weight in ("one", "tfidf"):
        settings = ModelSettings(term_weight=weight, learn_alpha=True)
        topics = train_topics(examples.counts, examples.targets, corpus.topic_labels, settings)
        document = topics.sizes.sum() / len(examples)
        assert 0.002 < topics.alpha.mean() / document < 0.05


def test_top_words_do_not_depend_on_the_weights_that_validation_picks(families, monkeypatch):
    texts = [f"{text} {' '.join(CHATTER)}" for text in families[0]]
    usual = LabeledLDA(scorer="topics", validation_fraction=0).fit(texts, families[1]).top_words(10)
    monkeypatch.setattr("lablda_core.scoring.validation.DEFAULT_WEIGHT", "one")
    model = LabeledLDA(scorer="topics", validation_fraction=0).fit(texts, families[1])
    assert model.summary()["term_weight"] == "one"
    assert all(len(set(words) & set(usual[label])) >= 8 for label, words in model.top_words(10).items())
    named = LabeledLDA(scorer="topics", term_weight="one").fit(texts, families[1])
    assert all(set(words) == set(CHATTER) for words in named.top_words(5).values())


def test_shares_within_own_labels_and_the_subtopic_of_a_passage(families):
    texts, labels, _ = families
    model = LabeledLDA(topics_per_label=3, background_topics=1, scorer="topics").fit(texts, labels)
    shares = model.transform_within(texts[:3], ["family1", None, "family2"])
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-5)
    assert np.flatnonzero(shares[0]).tolist() == [3, 4, 5, 9]
    np.testing.assert_allclose(shares[1], model.transform(texts[1:2])[0], atol=1e-6)

    passages = model.explain(texts[:20], labels[:20])
    largest = model.transform_within(texts[:20], labels[:20])[:, :9].argmax(axis=1)[passages["id"]]
    titles = [topic["title"] for topic in model.summary()["topics"]]
    assert passages["topic", "title"].rows() == [
        (model.topic_names_[topic], titles[topic]) for topic in largest
    ]


@pytest.mark.parametrize("seed", range(3))
def test_refining_equals_its_slow_twin(seed):
    random = np.random.default_rng(seed)
    dense = (random.random((30, 20)) * (random.random((30, 20)) < 0.3)).astype(np.float32)
    start, outside = random.dirichlet(np.ones(3), 30), random.uniform(0, 3, 30)
    twin = start.copy()
    for inverse_temperature in (1.0, 2.0):
        for document, words in enumerate(dense):
            twin[document] = 0
            counts = dense.T @ twin
            sizes = counts.sum(axis=0)
            lifts = log_lifts(sparse.csr_array(counts), sizes, sizes / dense.sum(axis=1).mean())
            odds = np.exp(inverse_temperature * np.append(words @ lifts, outside[document]))
            twin[document] = odds[:3] / odds.sum()
    found = refine(sparse.csr_array(dense), start, np.array([1.0, 2.0]), outside)
    np.testing.assert_allclose(found.members, twin, atol=2e-3)
