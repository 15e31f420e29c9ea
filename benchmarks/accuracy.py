"""Tagging and attribution on the reference corpora, every label kept, beside tomotopy and a linear SVM."""

import re
import warnings

import numpy as np
import polars as pl
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer
from sklearn.svm import LinearSVC

from benchmarks import peers
from benchmarks.corpora import Split, corpus_path, load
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


def svm_scores(train: Split, test: Split) -> tuple[np.ndarray, list[str]]:
    words, labels = TfidfVectorizer(analyzer=list, sublinear_tf=True), MultiLabelBinarizer(sparse_output=True)
    model = OneVsRestClassifier(LinearSVC(random_state=0), n_jobs=THREADS)
    model.fit(words.fit_transform(train.tokens), labels.fit_transform(train.labels))
    return model.decision_function(words.transform(test.tokens)), labels.classes_.tolist()


def tagging(name: str) -> list[object]:
    """Accuracy where each document has one label, and otherwise LRAP. tomotopy gets its best weights."""
    train, test = load(name)
    single = max(map(len, train.labels)) == 1

    def figure(scores: np.ndarray, classes: list[str]) -> float:
        return test.quality(scores, classes)[0 if single else 1]

    models = [
        LabeledLDA(scorer=scorer, n_jobs=THREADS).fit(train.texts, train.labels)
        for scorer in ("topics", "blend")
    ]
    topics, blend = (figure(model.decision_function(test.texts), model.classes_.tolist()) for model in models)
    weights = ["IDF", "ONE", "PMI"] if len(models[0].classes_) <= MOST_LABELS_FOR_EVERY_WEIGHT else ["IDF"]
    peer = max(figure(*peers.infer_tomotopy(peers.train_tomotopy(train, weight), test)) for weight in weights)
    return [name, "accuracy" if single else "LRAP", peer, topics, figure(*svm_scores(train, test)), blend]


def attribution() -> str:
    documents = pl.read_parquet(corpus_path("spliced_20news")).filter(split="train")
    model = LabeledLDA(n_jobs=THREADS).fit(documents["text"], documents["labels"])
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
    warnings.filterwarnings("ignore", module="sklearn")
    show(["test set", "", "tomotopy", "topics", "TF-IDF SVM", "blend"], map(tagging, CORPORA))
    print(attribution())


if __name__ == "__main__":
    main()
