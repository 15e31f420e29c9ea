"""Term weights: what a token adds to each count, in place of 1."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from lablda_core.compiled import kernel
from lablda_core.settings.model import TermWeight
from lablda_core.text.bags import with_values, word_frequencies

DEFAULT_WEIGHT: TermWeight = "tfidf"
_ONE, _IDF, _PMI, _TFIDF = range(4)
_CODES = {"one": _ONE, "idf": _IDF, "pmi": _PMI, "tfidf": _TFIDF}


@dataclass(frozen=True)
class TermWeights:
    """A weighting scheme, with the training corpus's statistics that it needs."""

    scheme: TermWeight
    occurrences: np.ndarray  # cf: tokens of each word
    idf: np.ndarray  # ln(D / df); 0 for a word that no training document holds

    @classmethod
    def fit(cls, bags: sparse.csr_array, scheme: TermWeight) -> Self:
        occurrences, documents = word_frequencies(bags.indices, bags.data, bags.shape[1])
        idf = np.log(bags.shape[0] / np.maximum(documents, 1)) * (documents > 0)
        return cls(scheme, occurrences, idf.astype(np.float32))

    def apply(self, bags: sparse.csr_array) -> sparse.csr_array:
        """Documents x words: the summed weight of a word's tokens in a document."""
        values = _weigh(bags.indptr, bags.indices, bags.data, _CODES[self.scheme], self.occurrences, self.idf)
        return with_values(bags, values)


@kernel
def _weigh(
    starts: np.ndarray,
    words: np.ndarray,
    counts: np.ndarray,
    scheme: int,
    occurrences: np.ndarray,
    idf: np.ndarray,
) -> np.ndarray:
    weights = np.zeros(len(words), np.float32)
    corpus_length = occurrences.sum()
    for document in range(len(starts) - 1):
        first, last = starts[document], starts[document + 1]
        length = counts[first:last].sum() if scheme == _PMI else 0.0
        squares = 0.0
        for entry in range(first, last):
            word, count = words[entry], counts[entry]
            if scheme == _ONE:
                weights[entry] = count
            elif scheme == _IDF:
                weights[entry] = count * idf[word]
            elif scheme == _TFIDF:
                weights[entry] = (1 + np.log(count) if count > 1 else 1) * idf[word]
                squares += weights[entry] ** 2
            elif occurrences[word] > 0:
                weights[entry] = count * max(0.0, np.log(count / length * corpus_length / occurrences[word]))
        if squares > 0:
            for entry in range(first, last):
                weights[entry] /= np.sqrt(squares)
    return weights
