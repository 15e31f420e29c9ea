import nltk
import polars as pl
import pytest

from lablda_core.settings import TokenSettings, VocabularySettings
from lablda_core.text.nltk_data import noun_lemmas
from lablda_core.text.tokeniser import tokenise
from lablda_core.text.vocabulary import learn_vocabulary


@pytest.fixture(scope="session")
def learn():
    """Learn a vocabulary from texts or token lists."""

    def learn(documents, **settings):
        tokens = tokenise(pl.Series(documents), TokenSettings())
        return learn_vocabulary(lambda: [tokens], TokenSettings(), VocabularySettings.parse(**settings))

    return learn


@pytest.fixture(scope="session")
def read_as():
    """The words that a vocabulary finds in one document, in order."""

    def read_as(vocabulary, document):
        numbers = vocabulary.sequence(tokenise(pl.Series([document]), vocabulary.token_settings))
        return vocabulary.words.gather(numbers[numbers >= 0]).to_list()

    return read_as


@pytest.fixture
def nltk_folder(tmp_path, monkeypatch):
    """An empty folder that is all of NLTK's data, on a machine with no network."""

    def unreachable(*arguments, **options):
        raise OSError("Network is unreachable")

    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    monkeypatch.setenv("NLTK_DATA", str(tmp_path))
    monkeypatch.setattr(nltk.downloader, "urlopen", unreachable)
    noun_lemmas.cache_clear()
    yield tmp_path
    noun_lemmas.cache_clear()


@pytest.fixture
def real_nltk_data():
    """Skips the test unless NLTK's own data is installed, so that no test fetches it."""
    for package in ("wordnet", "stopwords"):
        try:
            nltk.data.find(f"corpora/{package}.zip")
        except LookupError:
            pytest.skip(f"NLTK's {package} is not installed")
