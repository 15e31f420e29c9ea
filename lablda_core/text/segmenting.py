"""Cut runs of script that has no spaces into words: Chinese with jieba, and the others with ICU."""

import numpy as np
import polars as pl
import pyarrow as pa

from lablda_core.text.tokens import TOKEN_LISTS, Tokens, offsets_of
from lablda_core.text.words import KANA, UNSPACED


def segment(runs: Tokens, uses_icu: bool) -> tuple[Tokens, np.ndarray]:
    """The words, and how many each run became."""
    is_unspaced = runs.words.str.contains(rf"^[{UNSPACED}]" if uses_icu else r"^\p{Han}").to_numpy()
    if not is_unspaced.any():
        return runs, np.broadcast_to(np.int64(1), len(runs.ids))
    places = np.flatnonzero(is_unspaced[runs.ids])
    is_han = runs.words.str.contains(r"^\p{Han}+$").to_numpy()[runs.ids[places]]
    # Kanji are Japanese in a document that has kana, so a run may be cut in two ways.
    is_chinese = is_han & ~_in_document_with_kana(runs)[places] if uses_icu else is_han
    ways, way_of_place = np.unique(2 * runs.ids[places].astype(np.int64) + is_chinese, return_inverse=True)
    cut = [_cut(run, way % 2) for run, way in zip(runs.words.gather(ways // 2), ways.tolist(), strict=True)]
    pieces = Tokens.from_lists(pa.array(cut, TOKEN_LISTS).take(way_of_place))

    counts = np.ones(len(runs.ids), np.int64)
    counts[places] = np.diff(pieces.offsets)
    renumbered = np.cumsum(~is_unspaced, dtype=np.int32) - 1
    spaced = runs.words.filter(~is_unspaced)
    ids = np.repeat(renumbered[runs.ids], counts)
    ids[np.repeat(is_unspaced[runs.ids], counts)] = len(spaced) + pieces.ids
    return Tokens(
        pl.concat([spaced, pieces.words], rechunk=True), ids, offsets_of(counts)[runs.offsets]
    ), counts


def _in_document_with_kana(runs: Tokens) -> np.ndarray:
    kana_before = offsets_of(runs.words.str.contains(f"[{KANA}]").to_numpy()[runs.ids])
    return np.repeat(np.diff(kana_before[runs.offsets]) > 0, np.diff(runs.offsets))


def _cut(run: str, is_chinese: bool) -> list[str]:
    if is_chinese:
        import rjieba

        return rjieba.cut(run)
    from icu4py.breakers import WordBreaker

    return list(WordBreaker(run, "und"))
