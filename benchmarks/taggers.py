"""What people use instead of a topic model. Each is fitted on texts, and gives a scoring function."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.svm import LinearSVC

from benchmarks.measuring import THREADS
from lablda_core import LabeledLDA
from lablda_core.encoder.encoding import Encoder
from lablda_core.encoder.files import SUGGESTED
from lablda_core.settings import TokenSettings
from lablda_core.text.tokeniser import tokenise

Score = Callable[[pl.Series], np.ndarray]  # documents x labels

_RANKED = 100  # labels that a peer is asked for, where it ranks and does not score them all


def ngram_svm(texts: pl.Series, targets: sparse.csr_array) -> Score:
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True),
        TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True, min_df=2),
    )
    model = make_pipeline(features, OneVsRestClassifier(LinearSVC(random_state=0), n_jobs=THREADS))
    model.fit(texts.to_list(), targets.astype(np.int32))
    return lambda new: model.decision_function(new.to_list())


def fasttext(texts: pl.Series, targets: sparse.csr_array) -> Score:
    from fasttext import train_supervised

    with TemporaryDirectory() as folder:
        lines = Path(folder, "train.txt")
        labelled = [
            f"{' '.join(f'__label__{label}' for label in labels)} {words}\n"
            for labels, words in zip(_label_lists(targets), _spaced(texts), strict=True)
        ]
        lines.write_text("".join(np.random.default_rng(0).permutation(np.array(labelled, object))))
        epochs = max(50, 200_000 // len(texts))
        model = train_supervised(str(lines), lr=1, epoch=epochs, wordNgrams=2, thread=THREADS, verbose=0)

    def score(new: pl.Series) -> np.ndarray:
        rankings = model.predict(_spaced(new), k=_RANKED)[0]
        return _by_rank([[int(name[9:]) for name in names] for names in rankings], targets.shape[1])

    return score


def napkinxc(texts: pl.Series, targets: sparse.csr_array) -> Score:
    from napkinxc.models import PLT

    features = TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), sublinear_tf=True, min_df=2)
    folder = TemporaryDirectory()
    model = PLT(folder.name, threads=THREADS, seed=0)
    model.fit(features.fit_transform(_spaced(texts)), _label_lists(targets))

    def score(new: pl.Series, _kept: object = folder) -> np.ndarray:
        return _by_rank(model.predict(features.transform(_spaced(new)), top_k=_RANKED), targets.shape[1])

    return score


def encoder_and_logistic(texts: pl.Series, targets: sparse.csr_array) -> Score:
    encoder = Encoder.find(SUGGESTED, strip_html=False)
    model, labels = LogisticRegression(C=20, max_iter=300), targets.indices
    if len(labels) > len(texts):
        model, labels = OneVsRestClassifier(model, n_jobs=THREADS), targets.astype(np.int32)
    model.fit(encoder.encode(texts, THREADS), labels)
    return lambda new: model.decision_function(encoder.encode(new, THREADS))


def lablda(texts: pl.Series, targets: sparse.csr_array, labels: list[str], **settings: str) -> Score:
    named = [[labels[label] for label in own] for own in _label_lists(targets)]
    return LabeledLDA(n_jobs=THREADS, **settings).fit(texts, named).decision_function


def _spaced(texts: pl.Series) -> list[str]:
    """lablda's words, stop words too, so that Chinese and Thai are segmented."""
    tokens = tokenise(texts, TokenSettings(), THREADS)
    return [" ".join(words) for words in np.split(tokens.words.to_numpy()[tokens.ids], tokens.offsets[1:-1])]


def _label_lists(targets: sparse.csr_array) -> list[list[int]]:
    return [labels.tolist() for labels in np.split(targets.indices, targets.indptr[1:-1])]


def _by_rank(rankings: list[list[int]], n_labels: int) -> np.ndarray:
    scores = np.zeros((len(rankings), n_labels), np.float32)
    for row, labels in zip(scores, rankings, strict=True):
        row[labels] = _RANKED - np.arange(len(labels))
    return scores
