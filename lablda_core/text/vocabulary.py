"""The words that a model knows, learned from training documents alone."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.errors import InputError
from lablda_core.settings import TokenSettings, VocabularySettings
from lablda_core.text.bags import count_distinct, count_words, word_frequencies
from lablda_core.text.phrases import find_phrases, join_phrases
from lablda_core.text.terms import TermRules
from lablda_core.text.tokens import Tokens

Shards = Callable[[], Iterable[Tokens]]  # called once a pass, so that one shard is in memory at a time


@dataclass(frozen=True)
class Vocabulary:
    """Terms, the most frequent first, and then phrases. A word's number is its place in `words`."""

    table: pl.DataFrame  # `term`, and the `word` that shows it: a stem's most frequent form
    token_settings: TokenSettings = field(default_factory=TokenSettings)
    rules: TermRules = field(default_factory=TermRules)
    phrases: np.ndarray = field(default_factory=lambda: np.empty(0, np.int64))

    def __len__(self) -> int:
        return len(self.table) + len(self.phrases)

    @cached_property
    def words(self) -> pl.Series:
        """Every entry as people read it."""
        return self._with_phrases(self.table["word"])

    @cached_property
    def terms(self) -> pl.Series:
        """Every entry by a name that stays the same as the corpus grows."""
        return self._with_phrases(self.table["term"])

    def _with_phrases(self, names: pl.Series) -> pl.Series:
        first, second = np.divmod(self.phrases, len(names))
        return pl.concat([names, names.gather(first) + " " + names.gather(second)])

    def sequence(self, tokens: Tokens) -> np.ndarray:
        """Each token's number, or -1 where it is dropped or unknown."""
        return self._sequence(tokens, self._look_up(tokens.words)[0])

    def encode(self, tokens: Tokens) -> sparse.csr_array:
        """Documents x words, as counts."""
        return self.count(tokens)[0]

    def count(self, tokens: Tokens) -> tuple[sparse.csr_array, np.ndarray]:
        """The same, and how many distinct unknown words each document has."""
        numbers, is_unknown = self._look_up(tokens.words)
        unknown = count_distinct(tokens.ids, tokens.offsets, is_unknown)
        if self.phrases.size:
            return count_words(self._sequence(tokens, numbers), tokens.offsets, None, len(self)), unknown
        return count_words(tokens.ids, tokens.offsets, numbers, len(self)), unknown

    def is_unknown(self, words: pl.Series) -> np.ndarray:
        """Which are neither in the vocabulary nor stop words."""
        return self._look_up(words)[1]

    def _look_up(self, words: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        terms = self.rules.apply(words)
        numbers = places_in(self.table["term"], terms)
        return numbers, terms.is_not_null().to_numpy() & (numbers < 0)

    def _sequence(self, tokens: Tokens, numbers: np.ndarray) -> np.ndarray:
        words = numbers[tokens.ids]
        if not self.phrases.size:
            return words
        return join_phrases(words, tokens.offsets, self.phrases, len(self.table))

    def is_filtered_out(self, words: pl.Series) -> np.ndarray:
        """Which of the training documents' words the user's own stop words and filters dropped."""
        terms = replace(self.rules, stop_terms=[]).apply(words)
        is_missing = terms.is_not_null().to_numpy() & (places_in(self.table["term"], terms) < 0)
        return is_missing & words.str.contains(r"\w").to_numpy()

    def unknown_tokens(self, tokens: Tokens) -> tuple[int, int]:
        """How many tokens, stop words aside, are not in the vocabulary, and out of how many."""
        numbers, is_unknown = self._look_up(tokens.words)
        counts = np.bincount(tokens.ids, minlength=len(numbers))
        return int(counts[is_unknown].sum()), int(counts[is_unknown | (numbers >= 0)].sum())

    def to_members(self) -> dict[str, Any]:
        about = {"token_settings": self.token_settings.model_dump(), "rules": asdict(self.rules)}
        return {"about": about, "table": self.table, "phrases": self.phrases}

    @classmethod
    def from_members(cls, members: dict[str, Any]) -> Self:
        about = members["about"]
        token_settings, rules = TokenSettings(**about["token_settings"]), TermRules(**about["rules"])
        return cls(members["table"], token_settings, rules, members["phrases"])


def places_in(known: pl.Series, wanted: pl.Series) -> np.ndarray:
    """Where each of `wanted` stands in `known`, whose values are distinct; -1 if nowhere."""
    numbered = pl.DataFrame({"key": known}).with_row_index("place")
    found = pl.DataFrame({"key": wanted}).join(numbered, on="key", how="left", maintain_order="left")
    return found["place"].cast(pl.Int32).fill_null(-1).to_numpy(writable=True)


def learn_vocabulary(
    shards: Shards, token_settings: TokenSettings, settings: VocabularySettings
) -> Vocabulary:
    """Count the words of `shards()`, turn them into terms, and keep those that pass the filters."""
    counted, n_documents, ready_made = _count(shards())
    rules = TermRules.choose(counted, settings, ready_made)
    table = counted.with_columns(term=rules.apply(counted["word"])).drop_nulls("term")
    if rules.stemmer or rules.lemmas:
        commonest = pl.col("word").sort_by("count", "word", descending=[True, False]).first()
        table = table.group_by("term").agg(
            commonest if rules.stemmer else pl.first("term").alias("word"), pl.sum("count")
        )
    table = table.filter(pl.col("count") >= settings.min_count).sort(
        "count", "term", descending=[True, False]
    )

    if settings.min_df > 1 or settings.max_df < 1:
        bags = map(Vocabulary(table, token_settings, rules).encode, shards())
        documents = sum(word_frequencies(bag.indices, bag.data, len(table))[1] for bag in bags)
        table = table.filter((documents >= settings.min_df) & (documents <= settings.max_df * n_documents))
    table = table[: settings.max_words]
    if table.is_empty():
        raise InputError(
            "No words are left in the training documents. Check the text column, or loosen the vocabulary "
            "filters (--min-count, --min-df, --max-df, --stop-list)."
        )

    vocabulary = Vocabulary(table.select("term", "word"), token_settings, rules.narrowed_to(table["term"]))
    if not settings.phrases:
        return vocabulary
    sequences = ((vocabulary.sequence(tokens), tokens.offsets) for tokens in shards())
    return replace(vocabulary, phrases=find_phrases(sequences, table["count"].to_numpy()))


def _count(shards: Iterable[Tokens]) -> tuple[pl.DataFrame, int, bool]:
    counted = pl.DataFrame(schema={"word": pl.String, "count": pl.Int64})
    n_documents, ready_made = 0, True
    for tokens in shards:
        counts = np.bincount(tokens.ids, minlength=len(tokens.words))
        shard = pl.DataFrame({"word": tokens.words, "count": counts}).filter(counts > 0)
        counted = pl.concat([counted, shard]).group_by("word").sum()
        n_documents += len(tokens)
        ready_made &= tokens.ready_made
    return counted.drop_nulls(), n_documents, ready_made
