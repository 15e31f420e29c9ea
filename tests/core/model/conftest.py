import numpy as np
import pytest
from scipy import sparse

from lablda_core import generate_corpus
from lablda_core.estimator.documents import column_vocabulary
from lablda_core.scoring.batch import Batch
from lablda_core.scoring.examples import Examples, label_matrix


@pytest.fixture(scope="session")
def planted():
    """Makes a generated corpus and its documents as `Examples`, with the generator's word numbers."""

    def make(*args, **options):
        corpus = generate_corpus(*args, **options)
        numbers = [[int(word[1:]) for word in text.split()] for text in corpus.documents["text"]]
        rows = np.repeat(np.arange(len(numbers), dtype=np.int32), list(map(len, numbers)))
        places = (rows, np.concatenate(numbers).astype(np.int32))
        bags = sparse.csr_array(
            (np.ones(len(rows), np.float32), places), shape=(len(numbers), len(corpus.words))
        )
        targets = label_matrix(corpus.documents["labels"], corpus.labels)
        return corpus, Examples(
            Batch(bags), targets, column_vocabulary(bags.shape[1], None), corpus.documents["id"]
        )

    return make
