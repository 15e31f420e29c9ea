import polars as pl
import pytest

from lablda_core.labels import plan_labels
from lablda_core.settings import LabelSettings, TokenSettings, VocabularySettings
from lablda_core.text.tokeniser import tokenise
from lablda_core.text.vocabulary import learn_vocabulary


def planned(path):
    train = pl.read_parquet(path).filter(split="train")
    tokens = tokenise(train["text"], TokenSettings())
    counts = learn_vocabulary(lambda: [tokens], TokenSettings(), VocabularySettings()).encode(tokens)
    return plan_labels(train["labels"], lambda rows: counts[rows], LabelSettings())


@pytest.mark.parametrize("name", ["20news", "reuters", "ohsumed", "zh_csldcp"])
def test_chosen_classes_are_neither_merged_nor_pruned(corpora, name):
    table = planned(corpora / f"{name}.parquet").table
    assert table["label"].to_list() == table["raw"].to_list()


def test_pyvideo(corpora):
    plan = planned(corpora / "pyvideo.parquet")

    def distinct(*tags):
        return len(plan.apply(pl.Series([list(tags)]), keep_unknown=True)[0])

    assert distinct("machine learning", "Machine Learning", "Machine-Learning", "MachineLearning") == 1
    assert distinct("api", "APIs") == distinct("Visualization", "Visualisation") == 1
    assert distinct("c", "c++", "c#", "pycon2010", "pycon2011", "python2", "python3", "iOS", "io") == 9
    assert "merge: nlp, Natural Language Processing" in plan.suggestions["rule"]
    assert plan.summary["coverage_after"] > 0.9
