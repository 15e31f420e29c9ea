"""NLTK's stop words and WordNet's noun lemmas, fetched once if they are absent."""

import io
from functools import cache
from typing import Any

import polars as pl

from lablda_core.errors import InputError


def _folder(package: str) -> Any:
    import nltk

    def installed() -> Any:
        for name in (f"corpora/{package}", f"corpora/{package}.zip/{package}/"):
            try:
                return nltk.data.find(name)
            except LookupError:
                continue
        return None

    complaints = io.StringIO()
    try:
        if not installed():
            nltk.download(package, quiet=True, print_error_to=complaints)
    except (OSError, ValueError) as error:  # such as no folder to put it in
        complaints.write(str(error))
    if folder := installed():
        return folder
    said = " ".join(complaints.getvalue().replace("[nltk_data]", "").split())
    raise InputError(
        f"NLTK's {package} data is missing and could not be fetched. With a network, run "
        f"`python -m nltk.downloader {package}`, or point NLTK_DATA at a copy. NLTK said: {said}"
    )


def _lines(package: str, name: str) -> list[str]:
    with _folder(package).join(name).open() as file:
        return file.read().decode().splitlines()


def nltk_stop_words(language: str) -> list[str]:
    return _lines("stopwords", language)


@cache
def noun_lemmas() -> pl.DataFrame:
    """Every word (`form`) that NLTK's WordNetLemmatizer changes, and its `lemma`.

    Running WordNet's suffix rules backwards over its nouns takes a hundredth of the time of loading it.
    """
    from nltk.corpus.reader.wordnet import WordNetCorpusReader

    nouns = pl.Series(_lines("wordnet", "index.noun")).str.extract(r"^([^\s_]+) n ").drop_nulls()
    irregular = {form: lemmas for form, *lemmas in map(str.split, _lines("wordnet", "noun.exc"))}
    lemma, form = pl.col("lemma"), pl.col("form")
    regular = pl.concat(
        pl.DataFrame({"lemma": nouns})
        .filter(lemma.str.ends_with(singular))
        .select(form=lemma.str.strip_suffix(singular) + plural, lemma=lemma)
        for plural, singular in WordNetCorpusReader.MORPHOLOGICAL_SUBSTITUTIONS["n"]
    )
    candidates = pl.concat(
        [
            pl.DataFrame({"form": nouns, "lemma": nouns}),
            pl.DataFrame({"form": list(irregular), "lemma": list(irregular.values())})
            .explode("lemma")
            .filter(lemma.is_in(nouns.implode())),
            regular.filter(~form.is_in(list(irregular))),
        ]
    )
    shortest = candidates.sort(lemma.str.len_chars(), maintain_order=True).unique("form", keep="first")
    return shortest.filter(form != lemma).sort("form")
