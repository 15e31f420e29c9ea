"""The topic model's tags beside tomotopy's, every label kept; and attribution."""

import re

import numpy as np
import polars as pl

from benchmarks import peers
from benchmarks.corpora import corpus_path, load
from benchmarks.measuring import THREADS, show
from lablda_core import LabeledLDA

CORPORA = [
    "20news",
    "reuters",
    "ohsumed",
    "yahoo_health",
    "zh_csldcp",
    "de_10kgnad_part",
    "pyvideo",
    "stackexchange",
]
MOST_LABELS_FOR_EVERY_WEIGHT = 200  # with more, tomotopy takes minutes for each


def tagging(name: str) -> list[object]:
    """Accuracy where each document has one label, and otherwise LRAP. tomotopy gets its best weights."""
    train, test = load(name)
    single = max(map(len, train.labels)) == 1

    def figure(scores: np.ndarray, classes: list[str]) -> float:
        return test.quality(scores, classes)[0 if single else 1]

    model = LabeledLDA(scorer="topics", n_jobs=THREADS).fit(train.texts, train.labels)
    topics = figure(model.decision_function(test.texts), model.classes_.tolist())
    weights = ["IDF", "ONE", "PMI"] if len(model.classes_) <= MOST_LABELS_FOR_EVERY_WEIGHT else ["IDF"]
    peer = max(figure(*peers.infer_tomotopy(peers.train_tomotopy(train, weight), test)) for weight in weights)
    return [name, "accuracy" if single else "LRAP", peer, topics]


def attribution() -> str:
    documents = pl.read_parquet(corpus_path("spliced_20news")).filter(split="train")
    model = LabeledLDA(scorer="topics", n_jobs=THREADS).fit(documents["text"], documents["labels"])
    passages = model.explain(documents["text"], documents["labels"])
    words = pl.DataFrame(
        [
            (place, word.start())
            for place, text in enumerate(documents["text"])
            for word in re.finditer(r"\S+", text)
        ],
        ["id", "at"],
        orient="row",
    )
    spans = documents.select(pl.int_range(pl.len()).alias("id"), "spans").explode("spans").unnest("spans")

    def label_of_each_word(stretches: pl.DataFrame) -> pl.Series:
        found = words.join_asof(stretches, left_on="at", right_on="start", by="id", check_sortedness=False)
        return found.select(pl.when(pl.col("at") < pl.col("end")).then("label")).to_series()

    right = (label_of_each_word(passages) == label_of_each_word(spans)).fill_null(False).mean()
    return f"Attribution on spliced_20news: {right:.1%} of {len(words):,} words under the right label (88%)"


def main() -> None:
    show(["test set", "", "tomotopy", "topics"], map(tagging, CORPORA))
    print(attribution())


if __name__ == "__main__":
    main()
