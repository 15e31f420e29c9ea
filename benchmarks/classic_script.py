"""The classic recipe as a plain NLTK and tomotopy script: what `lablda run --preset classic` replaces."""

import re
import sys

import polars as pl
import tomotopy
from nltk.corpus import stopwords
from nltk.stem import WordNetLemmatizer


def tokenise_with_nltk(texts: list[str]) -> list[list[str]]:
    dropped, lemma = set(stopwords.words("english")), WordNetLemmatizer().lemmatize
    return [
        [lemma(word) for word in re.findall("[a-z]+", text.lower()) if word not in dropped] for text in texts
    ]


def main(path: str) -> None:
    train, test = (pl.read_parquet(path).filter(split=split) for split in ("train", "test"))
    model = tomotopy.PLDAModel(tw=tomotopy.TermWeight.IDF, alpha=0.1, eta=0.01, seed=0)
    for tokens, labels in zip(
        tokenise_with_nltk(train["text"].to_list()), train["labels"].to_list(), strict=True
    ):
        model.add_doc(tokens, labels)
    model.train(100, workers=2)
    documents = [model.make_doc(tokens) for tokens in tokenise_with_nltk(test["text"].to_list())]
    guesses = [
        model.topic_label_dict[int(shares.argmax())]
        for shares in model.infer(documents, workers=2, together=True)[0]
    ]
    print((pl.Series(guesses) == test["labels"].list.first()).mean())


if __name__ == "__main__":
    main(sys.argv[1])
