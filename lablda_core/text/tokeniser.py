"""Cut text into lower-case words. Nothing here depends on the corpus, so shards are cached one by one."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa

from lablda_core.compiled import over_rows
from lablda_core.settings import TokenSettings
from lablda_core.text.markup import original_places, strip_markup
from lablda_core.text.segmenting import segment
from lablda_core.text.tokens import TOKEN_LISTS, Tokens, offsets_of
from lablda_core.text.words import SYMBOL, WORD_RULES

Documents: TypeAlias = pl.Series | list[list[str]]


def documents_of(frame: pl.DataFrame) -> pl.Series:
    """What is tokenised in a corpus frame: its ready-made tokens, if it has them."""
    return frame["tokens" if "tokens" in frame else "text"]


def tokenise(texts: Documents, settings: TokenSettings, threads: int | None = None) -> Tokens:
    """Tokenise a column of text; a column of lists holds ready-made tokens, which are kept as given."""
    if isinstance(texts, list):
        return Tokens.from_lists(pa.array(texts, TOKEN_LISTS, from_pandas=True), ready_made=True)
    if texts.dtype == pl.List:
        return Tokens.from_lists(_as_arrow(texts), ready_made=True)
    rules = WORD_RULES[settings.tokeniser]
    found = _find(_readable(texts, settings), rules.pattern, threads)
    return _normalised(segment(found, rules.uses_icu)[0], settings)


def tokenise_with_symbols(texts: pl.Series, settings: TokenSettings, characters: int) -> Tokens:
    """The words among each text's first `characters`, and each punctuation mark or emoji as a word too."""
    rules = WORD_RULES[settings.tokeniser]
    found = _find(_readable(texts, settings).str.head(characters), f"{rules.pattern}|{SYMBOL}", threads=1)
    return _normalised(segment(found, rules.uses_icu)[0], settings)


def tokenise_with_spans(texts: pl.Series, settings: TokenSettings) -> tuple[Tokens, np.ndarray, np.ndarray]:
    """The tokens, with their starts and ends in characters of the text (or its tokens joined by spaces)."""
    if texts.dtype == pl.List:
        tokens = tokenise(texts, settings)
        lengths = _lengths(tokens)
        ends = _running_sums(lengths + 1, tokens.offsets) - 1
        return tokens, ends - lengths, ends

    readable, rules = _readable(texts, settings), WORD_RULES[settings.tokeniser]
    found = _find(readable, rules.pattern)
    with_gaps = readable.str.extract_all(rf"(?s).*?(?:{rules.pattern})").list.eval(
        pl.element().str.len_chars()
    )
    steps = with_gaps.explode(empty_as_null=False).to_numpy().astype(np.int64)
    starts = _running_sums(steps, found.offsets) - _lengths(found)

    tokens, pieces = segment(found, rules.uses_icu)
    lengths = _lengths(tokens)
    ends = np.repeat(starts, pieces) + _running_sums(lengths, offsets_of(pieces))
    starts = ends - lengths
    if settings.strip_html:
        for text, first, last in zip(texts.fill_null(""), tokens.offsets, tokens.offsets[1:], strict=False):
            places = original_places(text)
            starts[first:last], ends[first:last] = places[starts[first:last]], places[ends[first:last]]
    return _normalised(tokens, settings), starts, ends


def fold(words: pl.Series, tokeniser: str = "unicode") -> pl.Series:
    """One spelling for words that differ only in case, Unicode form or optional marks."""
    rules = WORD_RULES[tokeniser]
    folded = words.str.normalize("NFKC").str.to_lowercase().str.replace_many(rules.folded)
    return folded.str.replace_all(rules.dropped, "") if rules.dropped else folded


def _readable(texts: pl.Series, settings: TokenSettings) -> pl.Series:
    texts = texts.fill_null("")
    return (
        pl.Series([strip_markup(text) for text in texts], dtype=pl.String) if settings.strip_html else texts
    )


def _find(texts: pl.Series, word: str, threads: int | None = None) -> Tokens:
    def number(first: int, last: int) -> Tokens:
        return Tokens.from_lists(_as_arrow(texts[first:last].str.extract_all(word)))

    return Tokens.join(over_rows(number, len(texts), threads, at_least=1000))


def _as_arrow(lists: pl.Series) -> pa.LargeListArray:
    return lists.cast(pl.List(pl.String)).rechunk().to_arrow()


def _normalised(tokens: Tokens, settings: TokenSettings) -> Tokens:
    return replace(tokens, words=fold(tokens.words, settings.tokeniser))


def _lengths(tokens: Tokens) -> np.ndarray:
    return tokens.words.str.len_chars().fill_null(0).to_numpy().astype(np.int64)[tokens.ids]


def _running_sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Cumulative sums that start again at each offset."""
    sums = offsets_of(values)
    return sums[1:] - np.repeat(sums[offsets[:-1]], np.diff(offsets))
