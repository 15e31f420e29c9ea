import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linear_sum_assignment
from sklearn.naive_bayes import MultinomialNB

from lablda_core.errors import InputError
from lablda_core.model import checkpoint, memory
from lablda_core.model.inference import STEPS, Inference
from lablda_core.model.training import Runtime, train_topics
from lablda_core.model.weights import TermWeights
from lablda_core.settings import ModelSettings

PLDA = {"topics_per_label": 2, "background_topics": 1}


def train(corpus, examples, runtime=None, **settings):
    settings = ModelSettings(**{"term_weight": "one", "alpha": 0.3, "eta": 0.02} | settings)
    return train_topics(
        examples.counts, examples.targets, corpus.topic_labels, settings, runtime or Runtime()
    )


def test_single_label_training_is_multinomial_naive_bayes():
    random = np.random.default_rng(0)
    bags, labels = (
        sparse.csr_array(random.poisson(0.5, (80, 30)), dtype=np.float32),
        random.integers(0, 4, 80),
    )
    settings = ModelSettings(term_weight="one", eta=0.25)
    topics = train_topics(bags, sparse.csr_array(np.eye(4, dtype=bool)[labels]), np.arange(4), settings)
    bayes = MultinomialNB(alpha=0.25).fit(bags, labels)
    np.testing.assert_allclose(np.log(topics.word_distributions()), bayes.feature_log_prob_, rtol=1e-5)


@pytest.mark.parametrize("shape", [{}, PLDA])
@pytest.mark.parametrize("seed", range(4))
def test_planted_topics_are_recovered(planted, shape, seed):
    corpus, examples = planted(1000, 5, 400, alpha=0.3, eta=0.02, seed=seed, **shape)
    learned = train(corpus, examples, n_sweeps=200, seed=seed).word_distributions()
    for label in set(corpus.topic_labels):
        own = corpus.topic_labels == label
        distances = np.abs(learned[own, None] - corpus.word_distributions[own]).sum(axis=2) / 2
        assert distances[linear_sum_assignment(distances)].max() < 0.1


def test_alpha_is_learned(planted):
    corpus, examples = planted(1500, 4, 400, alpha=0.5, eta=0.02)
    learned = train(corpus, examples, alpha=5.0, learn_alpha=True, n_sweeps=150).alpha
    np.testing.assert_allclose(learned, 0.5, rtol=0.25)


def test_one_seed_gives_one_model_on_any_threads(planted):
    corpus, examples = planted(2500, 6, 800, **PLDA)  # enough tokens for a grid
    one, three, other = (
        train(corpus, examples, Runtime(threads), n_sweeps=10, seed=seed)
        for threads, seed in [(1, 0), (3, 0), (1, 1)]
    )
    assert (one.counts != three.counts).nnz == 0
    assert (one.counts != other.counts).nnz > 0


def test_a_broken_run_resumes_to_the_same_model(planted, tmp_path, monkeypatch):
    corpus, examples = planted(200, 4, 200, **PLDA)
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN", 0)
    options, path, resumed_at = {"n_sweeps": 60, "learn_alpha": True}, tmp_path / "sampler.zip", []

    def interrupt(activity, done, total):
        if done == 40:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(corpus, examples, Runtime(progress=interrupt, checkpoint=path), **options)
    runtime = Runtime(progress=lambda _, done, total: resumed_at.append(done), checkpoint=path)
    resumed, unbroken = train(corpus, examples, runtime, **options), train(corpus, examples, **options)

    assert resumed_at[0] == 40
    assert (resumed.counts != unbroken.counts).nnz == 0
    assert resumed.trace == unbroken.trace

    path.write_bytes(path.read_bytes()[:200])
    assert train(corpus, examples, Runtime(checkpoint=path), **options).trace == unbroken.trace


def test_term_weights_follow_their_formulas():
    counts = np.array([[3, 1, 0], [1, 0, 0], [0, 2, 5]], np.float32)
    idf = np.log(3 / np.array([2, 2, 1]))
    with np.errstate(divide="ignore"):
        pmi = np.log(counts / counts.sum(axis=1, keepdims=True) / (counts.sum(axis=0) / counts.sum())).clip(
            min=0
        )
        tfidf = np.where(counts > 0, 1 + np.log(counts), 0) * idf
    expected = {
        "one": counts,
        "idf": counts * idf,
        "pmi": counts * pmi,
        "tfidf": tfidf / np.linalg.norm(tfidf, axis=1, keepdims=True),
    }
    bags = sparse.csr_array(counts)
    for scheme, weights in expected.items():
        np.testing.assert_allclose(TermWeights.fit(bags, scheme).apply(bags).toarray(), weights, rtol=1e-5)


@pytest.mark.parametrize("n_labels", [5, 70])
def test_fixed_point_inference_equals_its_dense_twin(planted, n_labels):
    corpus, examples = planted(300, n_labels, 600, document_length=40)
    topics, bags = train(corpus, examples, n_sweeps=10), examples.counts[:20]
    inference = Inference(topics, ModelSettings())
    phi, prior = topics.word_distributions(), inference.prior[:n_labels]
    for counts, shares in zip(bags.toarray(), inference.shares(bags, bags), strict=True):
        twin = np.zeros(n_labels)
        for _ in range(STEPS):
            joint = phi * (twin + prior)[:, None]
            twin = (joint / joint.sum(axis=0)) @ counts / counts.sum()
        np.testing.assert_allclose(shares, twin, atol=1e-5)


def test_gibbs_inference_finds_a_documents_labels(planted):
    corpus, examples = planted(400, 20, 1500, alpha=5.0)
    inference = Inference(train(corpus, examples), ModelSettings(inference="gibbs"))
    shares = inference.shares(examples.counts, examples.counts)
    np.testing.assert_allclose(shares.sum(axis=1), 1, rtol=1e-4)
    assert (shares * examples.targets.toarray()).sum(axis=1).mean() > 0.95


def test_a_job_that_cannot_fit_is_refused_with_its_estimate(planted, monkeypatch):
    corpus, examples = planted(200, 4, 200)
    memory.check_memory(examples.counts, examples.targets, corpus.topic_labels)
    monkeypatch.setattr(memory, "memory_limit", lambda: 100_000)
    with pytest.raises(InputError, match=r"would need about .* GB.*--max-words"):
        memory.check_memory(examples.counts, examples.targets, corpus.topic_labels)
