"""Cut runs of script that has no spaces into words: Chinese with jieba, and the others with ICU."""

from dataclasses import replace

import numpy as np
import pyarrow as pa

from lablda_core.text.tokens import TOKEN_LISTS, Tokens, offsets_of
from lablda_core.text.words import KANA, UNSPACED


def segment(runs: Tokens, uses_icu: bool) -> tuple[Tokens, np.ndarray]:
    """The words, and how many each run became."""
    is_unspaced = runs.words.str.contains(rf"^[{UNSPACED}]" if uses_icu else r"^\p{Han}").to_numpy()
    if not is_unspaced.any():
        return runs, np.broadcast_to(np.int64(1), len(runs.ids))
    is_han = runs.words.str.contains(r"^\p{Han}+$").to_numpy()
    # Kanji are cut as Japanese in a document that has kana, so each run is numbered once for each way.
    is_japanese = is_han[runs.ids] & _in_document_with_kana(runs) if uses_icu else False
    ways, ids = np.unique(2 * runs.ids.astype(np.int64) + is_japanese, return_inverse=True)
    spellings = runs.words.to_list()
    cut = [
        _cut(spellings[run], is_han[run] and not japanese) if is_unspaced[run] else [spellings[run]]
        for run, japanese in zip(*(half.tolist() for half in np.divmod(ways, 2)), strict=True)
    ]
    words = Tokens.from_lists(pa.array(cut, TOKEN_LISTS).take(ids))
    return replace(words, offsets=words.offsets[runs.offsets]), np.diff(words.offsets)


def _in_document_with_kana(runs: Tokens) -> np.ndarray:
    kana_before = offsets_of(runs.words.str.contains(f"[{KANA}]").to_numpy()[runs.ids])
    return np.repeat(np.diff(kana_before[runs.offsets]) > 0, np.diff(runs.offsets))


def _cut(run: str, is_chinese: bool) -> list[str]:
    if is_chinese:
        import rjieba

        return rjieba.cut(run)
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(run, "und"))
