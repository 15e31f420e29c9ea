"""Floors that a change must not fall through. They are never a basis for choosing constants."""

import numpy as np
import polars as pl
import pytest

from lablda_core import LabeledLDA


@pytest.mark.parametrize(
    ("name", "floors"),
    [
        ("20news", {"topics": 0.79, "blend": 0.825}),
        ("reuters", {"topics": 0.91, "blend": 0.957}),
        ("ohsumed", {"topics": 0.81, "blend": 0.875}),
        ("yahoo_health", {"topics": 0.805, "blend": 0.84}),
        ("banking77", {"blend": 0.913}),
        ("banking77_10shot", {"blend": 0.745}),
        ("th_wisesight_part", {"blend": 0.67}),
    ],
)
def test_tags_are_good_enough(corpora, name, floors):
    documents = pl.read_parquet(corpora / f"{name}.parquet")
    train, test = (documents.filter(split=side)["text", "labels"] for side in ("train", "test"))
    for scorer, floor in floors.items():
        assert LabeledLDA(scorer=scorer).fit(*train).score(*test) >= floor


def test_validation_does_not_harm_a_small_corpus(corpora):
    documents = pl.read_parquet(corpora / "20news.parquet").filter(split="train")["text", "labels"]
    gains = []
    for seed in range(10):
        drawn = documents.sample(536, seed=seed, shuffle=True)
        on, off = (
            LabeledLDA(validation_fraction=part).fit(*drawn[:36]).score(*drawn[36:]) for part in (0.15, 0)
        )
        gains.append(on - off)
    assert np.mean(gains) > -0.005
