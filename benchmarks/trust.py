"""Whether tags can be acted on: strangers, honest scores, a chosen precision, review and drift."""

import sys
import warnings
from collections.abc import Iterator
from functools import cache

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

from benchmarks.corpora import corpus_path
from benchmarks.measuring import THREADS, show
from benchmarks.taggers import ngram_svm
from lablda_core import LabeledLDA
from lablda_core.analysis.drift import BatchFigures
from lablda_core.review.sheet import Review
from lablda_core.scoring.decisions import UNFAMILIAR
from lablda_core.scoring.examples import label_matrix

CALIBRATED = ["reuters", "stackexchange", "20news", "banking77"]
OTHERS = [
    "banking77_10shot",
    "pyvideo",
    "ohsumed",
    "yahoo_health",
    "zh_csldcp",
    "de_10kgnad_part",
    "th_wisesight_part",
]
SITES = ["cooking", "robotics"]
STRANGERS = [("cooking", "robotics"), ("20news", "banking77"), ("20news", "de_10kgnad_part")]
_BATCHES, _BATCH_SIZE = 100, 500
_ROUNDS, _REVIEWED, _AT_RANDOM, _DRAWS = 5, 200, 1500, 5


@cache
def side(corpus: str, split: str) -> pl.DataFrame:
    if corpus in SITES:
        return side("stackexchange", split).filter(pl.col("id").str.starts_with(corpus))
    return pl.read_parquet(corpus_path(corpus)).filter(pl.col("labels").list.len() > 0, split=split)


def fit(documents: pl.DataFrame) -> LabeledLDA:
    return LabeledLDA(n_jobs=THREADS).fit(documents["text"], documents["labels"])


@cache
def model_of(corpus: str) -> LabeledLDA:
    return fit(side(corpus, "train"))


def decided(corpus: str, tested: str, precision: float | None = None) -> pl.DataFrame:
    test = side(tested, "test")
    return model_of(corpus).decide(test["text"], precision, top_k=10).with_columns(true=test["labels"])


def scores() -> Iterator[list[object]]:
    for corpus in CALIBRATED + OTHERS:
        tags, asked = decided(corpus, corpus), decided(corpus, corpus, 0.9)
        ranked = (
            tags.select("ranking", "true").explode("ranking").unnest("ranking").filter(pl.col("score") >= 0.3)
        )
        gap = pl.col("true").list.contains(pl.col("label")).mean() - pl.mean("score")
        bands = ranked.group_by(band=(pl.col("score") * 10).floor().clip(0, 9)).agg(
            gap=gap.abs(), tags=pl.len()
        )
        given = asked["labels"].list.len().to_numpy()
        right = asked["labels"].list.set_intersection(asked["true"]).list.len().to_numpy()
        yield [
            corpus,
            len(tags.filter(reason=UNFAMILIAR)) / len(tags),
            bands["gap"].mean(),
            np.average(bands["gap"], weights=bands["tags"]),
            right.sum() / given.sum() if given.any() else "none",
            (given > 0).mean(),
        ]


def strangers() -> Iterator[list[object]]:
    random = np.random.default_rng(0)
    for corpus, other in [pair for one in STRANGERS for pair in (one, one[::-1])]:
        own, others, tagger = decided(corpus, corpus), decided(corpus, other), model_of(corpus).tagger_
        warned = []
        for count in (0, _BATCH_SIZE // 10):
            sizes = (own, _BATCH_SIZE - count), (others, count)
            batches = (
                pl.concat(
                    rows[random.choice(len(rows), size, replace=size > len(rows))] for rows, size in sizes
                )
                for _ in range(_BATCHES)
            )
            warned.append(sum(bool(BatchFigures.of(batch, tagger).drift(tagger)) for batch in batches))
        yield [corpus, other, (others["labels"].list.len() == 0).mean(), *warned]


def near_misses() -> Iterator[list[object]]:
    train, test, label = side("banking77", "train"), side("banking77", "test"), pl.col("labels").list.first()
    labels = sorted(set(train["labels"].explode()))
    for fifth in range(5):
        kept = [name for place, name in enumerate(labels) if place % 5 != fifth]
        known, is_known = train.filter(label.is_in(kept)), test.select(label.is_in(kept)).to_series()
        ours = fit(known).decide(test["text"])["score"].fill_null(0)
        margins = ngram_svm(known["text"], label_matrix(known["labels"], kept))(test["text"]).max(axis=1)
        yield [fifth + 1, roc_auc_score(is_known, ours), roc_auc_score(is_known, margins)]


def review() -> Iterator[list[object]]:
    start, test = side("banking77_10shot", "train"), side("banking77", "test")
    pool = side("banking77", "train").filter(~pl.col("text").is_in(start["text"].implode()))
    known, left = start, pool
    for _ in range(_ROUNDS):
        model = fit(known)
        gathered = Review(model.tagger_, has_min_precision=False)
        gathered.add(model.decide(left["text"]), left["text"])
        is_asked = pl.row_index().is_in(gathered.sheet()["id"].head(_REVIEWED).cast(pl.UInt32).implode())
        known, left = pl.concat([known, left.filter(is_asked)]), left.filter(~is_asked)
    yield [f"{len(known) - len(start):,} reviewed", fit(known).score(test["text"], test["labels"])]
    draws = (pl.concat([start, pool.sample(_AT_RANDOM, seed=seed)]) for seed in range(_DRAWS))
    yield [
        f"{_AT_RANDOM:,} at random",
        np.mean([fit(each).score(test["text"], test["labels"]) for each in draws]),
    ]


def main() -> None:
    warnings.filterwarnings("ignore", module="sklearn")
    tables = {
        scores: ["test set", "unfamiliar", "mean gap", "by tags", "precision, asked 0.9", "coverage"],
        strangers: ["model", "documents", "no tag", "warnings, own batches", "with a tenth of these"],
        near_misses: ["fifth left out", "AUROC", "n-gram SVM"],
        review: ["added to 10 a label", "accuracy"],
    }
    for rows, header in tables.items():
        if rows.__name__ in sys.argv[1:] or not sys.argv[1:]:
            show(header, rows())


if __name__ == "__main__":
    main()
