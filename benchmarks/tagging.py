"""lablda beside what people use instead, from raw text, every label kept. Arguments name the corpora."""

import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import polars as pl

from benchmarks import taggers
from benchmarks.corpora import Split, corpus_path
from benchmarks.measuring import show, timed
from lablda_core import LabeledLDA, generate_corpus
from lablda_core.encoder.files import SUGGESTED
from lablda_core.scoring.examples import label_matrix

WITH_ENCODER = ["banking77", "banking77_10shot", "20news", "pyvideo", "stackexchange"]
OTHERS = ["reuters", "ohsumed", "yahoo_health", "zh_csldcp", "de_10kgnad_part", "th_wisesight_part"]
_QUICK = 5  # seconds; what takes less is timed three more times


def contenders(corpus: str, labels: list[str]) -> dict[str, Callable[..., taggers.Score]]:
    lablda = partial(taggers.lablda, labels=labels)
    plain = {
        "lablda": lablda,
        "n-gram SVM": taggers.ngram_svm,
        "fastText": taggers.fasttext,
        "napkinXC": taggers.napkinxc,
    }
    encoding = {
        "lablda --encoder": partial(lablda, encoder=SUGGESTED),
        "encoder + logistic": taggers.encoder_and_logistic,
    }
    return plain | encoding if corpus in WITH_ENCODER else plain


def compare(corpus: str) -> Iterator[list[object]]:
    documents = pl.read_parquet(corpus_path(corpus)).filter(pl.col("labels").list.len() > 0)
    train, test = documents.filter(split="train"), documents.filter(split="test")
    labels = sorted(set(train["labels"].explode()))
    targets, truth = label_matrix(train["labels"], labels), Split(test["text"], [], test["labels"].to_list())
    is_single = targets.nnz == len(train)
    for name, fit in contenders(corpus, labels).items():
        fitting, score = _settled(partial(fit, train["text"], targets))
        tagging, scores = _settled(partial(score, test["text"]))
        figure = truth.quality(scores, labels)[0 if is_single else 1]
        yield [corpus, name, "accuracy" if is_single else "LRAP", figure, fitting, tagging]


def _settled(job: Callable[[], object]) -> tuple:
    first = timed(job, repeats=1)
    return timed(job) if first[0] < _QUICK else first


def _compile_kernels() -> None:
    for labels in (1, 2):
        documents = generate_corpus(n_labels=30, labels_per_document=labels).documents
        LabeledLDA().fit(documents["text"], documents["labels"]).decision_function(documents["text"])


def main() -> None:
    warnings.filterwarnings("ignore", module="sklearn")
    _compile_kernels()
    for corpus in sys.argv[1:] or WITH_ENCODER + OTHERS:
        show(["test set", "tagger", "", "", "fit, s", "tag, s"], compare(corpus))


if __name__ == "__main__":
    main()
