import pytest

from lablda_core import generate_corpus


@pytest.fixture(scope="session")
def tickets():
    """Ten subjects, one to a document."""
    return generate_corpus(2000, 10, 1500, document_length=15, labels_per_document=1e-6, eta=0.05, seed=3)
