import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import MultinomialNB

from lablda_core import LabeledLDA
from lablda_core.settings import Settings, TokenSettings, VocabularySettings
from lablda_core.text.tokeniser import tokenise
from lablda_core.text.vocabulary import learn_vocabulary


def counted(training, settings):
    """A function from texts to counts of the training texts' words."""
    cutting = settings.only(TokenSettings)
    tokens = tokenise(training, cutting)
    vocabulary = learn_vocabulary(lambda: [tokens], cutting, settings.only(VocabularySettings))
    return lambda texts: vocabulary.encode(tokenise(texts, cutting))


@pytest.mark.parametrize(
    "name, language, label, telling, empty",
    [
        ("zh_csldcp", "auto", "体育学", {"体育", "运动员"}, {"的", "和", "了"}),
        ("de_10kgnad_part", "auto", "Sport", {"spiel", "trainer"}, {"der", "und", "für"}),
        ("de_10kgnad_part", "german", "Sport", {"spiel", "trainer"}, {"der", "und", "für"}),
    ],
)
def test_other_languages_are_readable_and_near_naive_bayes(corpora, name, language, label, telling, empty):
    documents = pl.read_parquet(corpora / f"{name}.parquet").with_columns(pl.col("labels").list.first())
    train, test = documents.filter(split="train"), documents.filter(split="test")
    model = LabeledLDA(language=language, random_state=0).fit(train["text"], train["labels"].to_list())
    count = counted(train["text"], Settings(language=language))
    baseline = MultinomialNB().fit(count(train["text"]), train["labels"])

    truth = test["labels"].to_numpy()
    accuracy = np.mean(model.predict(test["text"]) == truth)
    assert accuracy >= baseline.score(count(test["text"]), truth) - 0.03
    top_words = model.top_words(20)
    assert telling <= set(top_words[label])
    assert all(empty.isdisjoint(words) for words in top_words.values())


def test_the_classic_preset_on_20_newsgroups(corpora, real_nltk_data):
    texts = pl.read_parquet(corpora / "20news.parquet").filter(split="train")["text"]
    assert counted(texts, Settings(preset="classic"))(texts).sum() == 1_416_207
