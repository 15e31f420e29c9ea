import numpy as np
import polars as pl
import pytest
from scipy import sparse

from lablda_core.labels import plan_labels
from lablda_core.labels.content import Content
from lablda_core.labels.usage import tag_uses
from lablda_core.settings import LabelSettings

VARIANTS = [
    ("api", "APIs", "plural"),
    ("library", "libraries", "plural"),
    ("boxes", "box", "plural"),
    ("PDF", "PDFs", "plural"),
    ("neural network", "Neural-Networks", "plural"),
    ("Visualization", "Visualisation", "spelling"),
    ("color", "colour", "spelling"),
    ("data modeling", "data modelling", "spelling"),
    ("básico", "basico", "accents"),
    ("machine learning", "machine lerning", "typo"),
    ("kubernetes", "kuberentes", "typo"),
    ("natural language processing", "NLP", "acronym"),
    ("internet of things", "IoT", "acronym"),
]
LOOK_ALIKES = [
    ("pycon2010", "pycon2011"),
    ("python2", "python3"),
    ("python", "python3"),
    ("iOS", "io"),
    ("ios", "io"),
    ("news", "new"),
    ("windows", "window"),
    ("pandas", "panda"),
    ("https", "http"),
    ("CORS", "cor"),
    ("physics", "physic"),
    ("canvass", "canvas"),
    ("1990s", "1990"),
    ("iphone 5s", "iphone 5"),
    ("microeconomics", "macroeconomics"),
    ("synchronous", "asynchronous"),
    ("compiler", "compile"),
    ("absorption", "adsorption"),
    ("hepatitis b", "hepatitis c"),
    ("world war ii", "world war iii"),
    ("four", "for"),
    ("côte", "côté"),
    ("все", "всё"),
    ("machine learning", "ml"),
    ("experts exchange", "expert sex change"),
]


def label_of(plan):
    return dict(plan.table.select("raw", "label").iter_rows())


def test_a_label_is_shown_in_its_most_frequent_spelling(plan_of):
    plan = plan_of(("deep-learning", 2, 0), ("Deep Learning", 3, 1), ("deeplearning", 1, 2))
    assert plan.table.filter(label="Deep Learning")["documents"].to_list() == [3, 2, 1]


@pytest.mark.parametrize(("common", "rare", "kind"), VARIANTS)
def test_variants_merge_when_their_documents_agree(plan_of, common, rare, kind):
    row = plan_of((common, 20, 0), (rare, 4, 0)).table.filter(raw=rare).row(0, named=True)
    assert row["label"] == common
    assert kind in row["reason"]


@pytest.mark.parametrize(("common", "rare", "kind"), VARIANTS)
def test_variants_are_only_suggested_when_their_documents_differ(plan_of, common, rare, kind):
    plan = plan_of((common, 20, 0), (rare, 4, 1))
    assert label_of(plan)[rare] == rare
    assert plan.suggestions.filter(a=common, b=rare)["evidence"].item().startswith(kind)


@pytest.mark.parametrize(("common", "rare"), LOOK_ALIKES)
def test_look_alikes_stay_apart_even_on_one_subject(plan_of, common, rare):
    assert label_of(plan_of((common, 20, 0), (rare, 4, 0)))[rare] == rare


def test_tags_used_side_by_side_stay_apart(plan_of):
    plan = plan_of(("chip", 20, 0), ("chips", 5, 0), (["chip", "chips"], 3, 0))
    assert {"chip", "chips"} <= set(plan.labels)


def test_related_classes_need_more_than_related_tags(plan_of):
    rows = [("crane", 30, [0, 1, 2]), ("cranes", 30, [0, 1, 2, 3]), ("pond", 200, 5)]
    assert "cranes" in plan_of(*rows).labels
    assert "cranes" not in plan_of(*rows, (["oak", "jazz"], 5, 12)).labels


def test_a_common_near_name_is_no_typo(plan_of):
    assert {"contracts", "contacts"} <= set(plan_of(("contracts", 20, 0), ("contacts", 9, 0)).labels)


def test_an_acronym_with_two_readings_joins_neither(plan_of):
    plan = plan_of(("secure sockets layer", 9, 0), ("semi supervised learning", 9, 0), ("ssl", 5, 0))
    assert "ssl" in plan.labels


def test_a_small_label_does_not_bridge_two_subjects(plan_of):
    plan = plan_of(("lense", 20, 2), ("lens", 20, 3), ("lenses", 4, [2, 3]), ("pond", 200, 5))
    assert {"lens", "lense"} <= set(plan.labels)
    assert "lenses" not in plan.labels


def test_merging_can_be_turned_off(plan_of):
    plan = plan_of(("api", 9, 0), ("API", 5, 0), ("apis", 5, 0), merge_labels=False)
    assert {"api", "API", "apis"} <= set(plan.labels)
    assert plan.apply(pl.Series([["Api"]])).to_list() == [[]]


def test_suggestions_are_ranked_and_give_their_evidence(plan_of):
    plan = plan_of(
        *[("machine learning", 9, 0), ("ml", 9, 0), ("film", 9, 1), ("cinema", 9, 1)],
        *[(["minsk", "belarus"], 9, 2), ("python2", 9, 3), ("python3", 9, 3)],
    )
    kinds = {row["b"]: row["evidence"].split(";")[0] for row in plan.suggestions.iter_rows(named=True)}
    assert kinds == {"ml": "possible acronym", "minsk": "used together", "film": "read alike"}
    assert plan.suggestions["score"].is_sorted(descending=True)


@pytest.mark.parametrize("counts", [np.zeros((30, 0)), np.zeros((30, 5)), np.ones((30, 5))])
def test_documents_that_say_nothing_are_no_evidence(counts):
    labels = pl.Series([["cat"], ["cats"], ["dog"]] * 10)
    plan = plan_labels(labels, lambda rows: sparse.csr_array(counts[rows]), LabelSettings())
    assert plan.labels == ["cat", "cats", "dog"]


def test_likeness_matches_a_plain_loop_over_document_pairs():
    random = np.random.default_rng(1)
    counts = random.poisson(np.repeat([[2, 2, 2, 0.2, 0.2, 0.2], [0.2, 0.2, 0.2, 2, 2, 2]], 10, axis=0)) + 0.0
    counts[:, 0] += 1
    a, b = range(6), range(4, 12)
    labels = [["a"] * (row in a) + ["b"] * (row in b) + ["all"] for row in range(20)]
    content = Content(tag_uses(pl.Series(labels)), lambda rows: sparse.csr_array(counts[rows]))

    vectors = np.log1p(counts) * np.log(21 / (counts > 0).sum(axis=0))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    vectors -= vectors.mean(axis=0)
    between, *within = (
        np.mean([vectors[i] @ vectors[j] for i in one for j in other if i != j])
        for one, other in [(a, b), (a, a), (b, b)]
    )
    expected = between / np.sqrt(np.maximum(within, between).prod())
    assert 0 < expected < 1
    assert content.compare([("a", "b")])[0] == pytest.approx([expected], rel=1e-4)
