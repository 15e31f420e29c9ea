"""From words to terms: stop words go, and the forms of one word become one term."""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Self

import polars as pl

from lablda_core.errors import InputError
from lablda_core.settings import VocabularySettings
from lablda_core.text.nltk_data import nltk_stop_words, noun_lemmas
from lablda_core.text.tokeniser import fold

# Amounts, counts and runs of encoded data say nothing of a subject. 404 and 1987 may.
_NOISE = r"^(?:[0-9]{0,2}|[0-9]+[.,][0-9.,]*|.{65,})$"
_NOT_IN_NLTK = ("japanese", "khmer", "lao", "thai")
_WITHOUT_STEMMER = ("auto", "none", "chinese", "turkish", *_NOT_IN_NLTK)
# Function words are a third of running text, so a language with this share of the tokens is present.
_LANGUAGE_SHARE = 0.04


@dataclass(frozen=True)
class TermRules:
    """All that is needed to turn a word into its term, so that a saved model needs no data files."""

    stop_words: list[str] = field(default_factory=list)
    drop_noise: bool = False
    stemmer: str | None = None
    lemmas: dict[str, str] = field(default_factory=dict)
    stop_terms: list[str] = field(default_factory=list)  # the user's stop words go in all their forms

    @classmethod
    def choose(cls, counted: pl.DataFrame, settings: VocabularySettings, ready_made: bool) -> Self:
        """The rules for a corpus, from its training words (`word`, `count`)."""
        language: str = settings.language
        forms = settings.word_forms
        if settings.stop_list == "none" or language == "none" or (language == "auto" and ready_made):
            languages: list[str] = []
        else:
            languages = _languages_in(counted) if language == "auto" else [language]
        stop_words = {word for name in languages for word in _stop_words(name, settings.stop_list)}

        if forms == "auto":
            forms = "keep" if language in _WITHOUT_STEMMER else "stem"
        elif forms != "keep" and language == "auto":
            language = next(iter(_languages_in(counted)), "english")
        if forms == "stem" and language in _WITHOUT_STEMMER:
            raise InputError(f"There is no stemmer for the language {language!r}; use --word-forms keep.")
        if forms == "lemma" and language != "english":
            raise InputError(f"WordNet's lemmas are English, not {language}; use --word-forms stem.")
        rules = cls(
            sorted(stop_words),
            drop_noise=not ready_made and settings.stop_list == "bundled",
            stemmer=language if forms == "stem" else None,
            lemmas=dict(noun_lemmas().iter_rows()) if forms == "lemma" else {},
        )
        own = pl.Series(settings.stop_words, dtype=pl.String)
        return replace(rules, stop_terms=sorted(set(rules._terms_of(pl.concat([own, fold(own)])))))

    def apply(self, words: pl.Series) -> pl.Series:
        """Each word's term, or null where the word is dropped."""
        terms = self._terms_of(words)
        dropped = words.is_in(self.stop_words) if self.stop_words else words.is_null()
        if self.stop_terms:
            dropped |= terms.is_in(self.stop_terms)
        if self.drop_noise:
            dropped |= words.str.contains(_NOISE)
        return pl.select(term=pl.when(~dropped).then(terms)).to_series()

    def _terms_of(self, words: pl.Series) -> pl.Series:
        if self.stemmer:
            return words.map_elements(_stemmer(self.stemmer), return_dtype=pl.String)
        return words.replace(list(self.lemmas), list(self.lemmas.values())) if self.lemmas else words

    def narrowed_to(self, terms: pl.Series) -> Self:
        """Without the lemmas that cannot change a lookup in `terms`."""
        known = {*terms, *self.stop_terms} if self.lemmas else set()
        lemmas = {form: lemma for form, lemma in self.lemmas.items() if lemma in known or form in known}
        return replace(self, lemmas=lemmas)


def _stop_words(language: str, stop_list: str) -> list[str]:
    if stop_list == "nltk" and language not in _NOT_IN_NLTK:
        return nltk_stop_words(language)
    return _bundled_stop_words()[language]


@cache
def _bundled_stop_words() -> dict[str, list[str]]:
    lists = tomllib.loads(Path(__file__).with_name("stop_words.toml").read_text(encoding="utf-8"))
    return {language: words.split() for language, words in lists.items()}


def _languages_in(counted: pl.DataFrame) -> list[str]:
    """The languages whose function words fill the corpus, the main one first."""
    enough = _LANGUAGE_SHARE * int(counted["count"].sum())
    lists = _bundled_stop_words()
    left = dict(counted.filter(pl.col("word").is_in([w for ws in lists.values() for w in ws])).iter_rows())
    found = []
    while left:
        seen = {name: sorted(left[word] for word in words if word in left) for name, words in lists.items()}
        # The two commonest do not count: "die" and "war" in English text are not German.
        best = max(seen, key=lambda name: sum(seen[name][:-2]))
        if sum(seen[best][:-2]) < enough:
            break
        found.append(best)
        left = {word: count for word, count in left.items() if word not in lists[best]}
    return found


@cache
def _stemmer(language: str) -> Callable[[str], str]:
    from nltk.stem.snowball import SnowballStemmer

    # A new stemmer each time, since NLTK's Arabic one lets a word change the stems of those after it.
    return lru_cache(maxsize=1 << 19)(lambda word: SnowballStemmer(language).stem(word))
