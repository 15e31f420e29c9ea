"""The baseline that every run is set against."""

from collections.abc import Iterable

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.compiled import in_threads
from lablda_core.evaluation.verdicts import Truth, Verdicts, judge, verdict_table
from lablda_core.model.word_rows import multiply, word_rows
from lablda_core.scoring.calibration import Calibration, choose, softmax
from lablda_core.tagger import Tagger
from lablda_core.text.bags import with_values

Blocks = Iterable[tuple[np.ndarray, sparse.csr_array]]  # documents' numbers, and their word counts

_LAPLACE = 0.1
_DOCUMENTS_AT_ONCE = 512


class NaiveBayes:
    """Multinomial naive Bayes, from words x labels counts: a document counts whole for each of its labels."""

    def __init__(self, counts: sparse.csr_array, label_documents: np.ndarray) -> None:
        self.rows = word_rows(with_values(counts, np.log1p(counts.data / _LAPLACE)))
        self.per_token = -np.log(counts.sum(axis=0) / _LAPLACE + counts.shape[0]).astype(np.float32)
        self.log_prior = np.log(np.maximum(label_documents, 0.5)).astype(np.float32)

    def log_odds(self, bags: sparse.csr_array) -> np.ndarray:
        """Documents x labels: each label's log-probability, less that of the document's best."""
        joint = multiply(bags, self.rows) + np.outer(bags.sum(axis=1), self.per_token) + self.log_prior
        return joint - joint.max(axis=1, keepdims=True)


def judge_baseline(
    tagger: Tagger, truth: Truth, training: Blocks, tested: Blocks, threads: int | None
) -> pl.DataFrame:
    """The verdicts of naive Bayes on the model's own words."""
    by_label = sum(truth.targets[rows].T.tocsr().astype(np.float32) @ bags for rows, bags in training)
    baseline = NaiveBayes(sparse.csr_array(by_label).T.tocsr(), tagger.label_documents)
    threshold = np.inf if tagger.single_label else Calibration.threshold

    def verdicts_on(batch: tuple[np.ndarray, sparse.csr_array]) -> Verdicts:
        log_odds = baseline.log_odds(batch[1])
        return judge(truth.take(batch[0]), log_odds, choose(softmax(log_odds), threshold))

    verdicts = []
    for rows, bags in tested:
        cuts = [slice(first, first + _DOCUMENTS_AT_ONCE) for first in range(0, len(rows), _DOCUMENTS_AT_ONCE)]
        verdicts += in_threads(verdicts_on, [(rows[cut], bags[cut]) for cut in cuts], threads)
    return verdict_table(verdicts)
