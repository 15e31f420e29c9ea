import numpy as np
import pytest
from scipy import sparse

from lablda_core.report.layout import families, place
from lablda_core.report.wording import excerpt, percent
from lablda_core.report.words import nearest, profiles, topic_words


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("lambda_", [0.1, 0.6, 1])
def test_the_slider_finds_the_same_words_as_the_whole_vocabulary_would(seed, lambda_):
    counts = np.random.default_rng(seed).gamma(0.3, size=(400, 5)) + 1e-6
    names = [f"w{number}" for number in range(400)]
    topics, listed = topic_words(sparse.csc_array(counts), names, np.ones(400, bool))

    in_topic, overall = counts / counts.sum(axis=0), counts.sum(axis=1, keepdims=True) / counts.sum()
    relevance = lambda_ * np.log(in_topic) + (1 - lambda_) * np.log(in_topic / overall)
    for column, topic in zip(relevance.T, topics, strict=True):
        best = {names[word] for word in np.argsort(-column)[: listed["words_shown"]]}
        assert best <= {listed["words"][word] for word in topic["words"]}


def test_a_topic_without_words_has_no_words_and_no_neighbours():
    counts = sparse.csc_array(np.array([[3.0, 0, 2], [1, 0, 0]]))
    assert topic_words(counts, ["a", "b"], np.ones(2, bool))[0][1]["words"] == []
    assert [[other for other, _ in row] for row in nearest(profiles(counts), 5)] == [[2], [], [0]]


@pytest.mark.parametrize("seed", range(5))
def test_the_map_keeps_families_of_topics_together(seed):
    family = np.arange(24) % 4
    noise = np.random.default_rng(seed).random((24, 24)) / 10
    points = place(0.3 * (family[:, None] == family) + noise + noise.T)
    distances = np.linalg.norm(points[:, None] - points, axis=2) + np.eye(24)
    assert (family[distances.argmin(axis=1)] == family).all()
    assert distances.min() > 0.02
    colours = families(points)
    assert all(len(set(family[colours == colour])) == 1 for colour in colours)


def test_percentages_never_round_to_none_or_all():
    assert [percent(share) for share in (0, 1e-5, 0.5, 0.99999, 1)] == [
        "0.0%",
        "under 0.1%",
        "50.0%",
        "99.9%",
        "100.0%",
    ]


def test_excerpts_end_between_words_if_there_are_any():
    assert excerpt("one  two\nthree four", 12) == "one two…"
    assert excerpt("中文没有空格", 4) == "中文没…"
