"""Cut text into lower-case words. Nothing here depends on the corpus, so shards are cached one by one."""

from dataclasses import replace
from typing import TypeAlias

import numpy as np
import polars as pl
import pyarrow as pa

from lablda_core.compiled import over_rows
from lablda_core.settings import TokenSettings
from lablda_core.text.markup import original_places, strip_markup
from lablda_core.text.tokens import Tokens, offsets_of

_KATAKANA = r"\p{Katakana}ーｰﾞﾟ"
_UNSPACED = rf"[\p{{Han}}\p{{Hiragana}}{_KATAKANA}]"
_FIRST = rf"[[\p{{L}}\p{{N}}]--{_UNSPACED}]"
_NEXT = rf"[[\p{{L}}\p{{N}}\p{{M}}\u00ad\u200c]--{_UNSPACED}]"
_WORD = {
    "ascii": "[A-Za-z]+",
    "unicode": "|".join(
        [
            rf"\p{{Han}}+|[\p{{Hiragana}}\u3099\u309a]+|[{_KATAKANA}\u3099\u309a]+",
            r"[0-9]+(?:[.,][0-9]+)+",  # 1,250,000 is one number
            r"(?:[A-Za-z]\.){2,}",  # U.S.
            r"[CFcf]#",
            rf"{_FIRST}{_NEXT}*(?:\+\+|['’][tT](?-u:\b))?",  # c++; won't, which is not "won"
        ]
    ),
}
# A soft hyphen, the two marks that make an emoji of a digit, a curly apostrophe, and what İ lowers to.
_FOLDED = {"\u00ad": "", "\ufe0f": "", "\u20e3": "", "’": "'", "i\u0307": "i"}

TOKEN_LISTS = pa.large_list(pa.large_string())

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
    found = _find(_readable(texts, settings), _WORD[settings.tokeniser], threads)
    return _normalised(_segmented(found)[0])


def tokenise_with_spans(texts: pl.Series, settings: TokenSettings) -> tuple[Tokens, np.ndarray, np.ndarray]:
    """The tokens, with their starts and ends in characters of the text (or its tokens joined by spaces)."""
    if texts.dtype == pl.List:
        tokens = tokenise(texts, settings)
        lengths = _lengths(tokens)
        ends = _running_sums(lengths + 1, tokens.offsets) - 1
        return tokens, ends - lengths, ends

    readable, word = _readable(texts, settings), _WORD[settings.tokeniser]
    found = _find(readable, word)
    with_gaps = readable.str.extract_all(rf"(?s).*?(?:{word})").list.eval(pl.element().str.len_chars())
    steps = with_gaps.explode(empty_as_null=False).to_numpy().astype(np.int64)
    starts = _running_sums(steps, found.offsets) - _lengths(found)

    tokens, pieces = _segmented(found)
    lengths = _lengths(tokens)
    ends = np.repeat(starts, pieces) + _running_sums(lengths, offsets_of(pieces))
    starts = ends - lengths
    if settings.strip_html:
        for text, first, last in zip(texts.fill_null(""), tokens.offsets, tokens.offsets[1:], strict=False):
            places = original_places(text)
            starts[first:last], ends[first:last] = places[starts[first:last]], places[ends[first:last]]
    return _normalised(tokens), starts, ends


def fold(words: pl.Series) -> pl.Series:
    """One spelling for words that differ only in case or Unicode form."""
    lower = words.str.normalize("NFKC").str.to_lowercase()
    return lower.str.replace_many(_FOLDED)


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


def _segmented(tokens: Tokens) -> tuple[Tokens, np.ndarray]:
    """Cut runs of Chinese characters into words. Also gives how many words each token became."""
    is_han = tokens.words.str.contains(r"^\p{Han}")
    if not is_han.any():
        return tokens, np.broadcast_to(np.int64(1), len(tokens.ids))
    import rjieba

    cut = [rjieba.cut(run) if han else [run] for run, han in zip(tokens.words, is_han, strict=True)]
    words = Tokens.from_lists(pa.array(cut, TOKEN_LISTS).take(tokens.ids))
    return replace(words, offsets=words.offsets[tokens.offsets]), np.diff(words.offsets)


def _normalised(tokens: Tokens) -> Tokens:
    return replace(tokens, words=fold(tokens.words))


def _lengths(tokens: Tokens) -> np.ndarray:
    return tokens.words.str.len_chars().fill_null(0).to_numpy().astype(np.int64)[tokens.ids]


def _running_sums(values: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Cumulative sums that start again at each offset."""
    sums = offsets_of(values)
    return sums[1:] - np.repeat(sums[offsets[:-1]], np.diff(offsets))
