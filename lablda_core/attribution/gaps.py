"""What lies between two tokens: whether a sentence ends there, and where a passage may be cut."""

import numpy as np
import polars as pl

from lablda_core.compiled import kernel
from lablda_core.text.tokens import offsets_of

_OTHER, _SPACE, _STOP, _FULL_STOP, _NEWLINE = range(5)
_KINDS = np.zeros(0x10000, np.uint8)
for _kind, _characters in {
    _SPACE: " \t\r\f\v\u00a0\u2009\u202f\u3000",
    _STOP: ".!?…؟।",  # ends a sentence if a space follows
    _FULL_STOP: "。！？；",
    _NEWLINE: "\n\u2028\u2029",
}.items():
    _KINDS[list(map(ord, _characters))] = _kind


def read_gaps(
    texts: pl.Series, offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each token: whether it opens a sentence, and its span widened over clinging punctuation."""
    characters = np.frombuffer(texts.str.join("").item().encode("utf-32-le"), np.uint32)
    kinds = _KINDS.take(characters, mode="clip")
    return _read(kinds, offsets_of(texts.str.len_chars().to_numpy()), offsets, starts, ends)


@kernel
def _read(
    kinds: np.ndarray, text_starts: np.ndarray, offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    opens_sentence, wide_starts, wide_ends = np.zeros(len(starts), np.bool_), starts.copy(), ends.copy()
    for document in range(len(offsets) - 1):
        text = kinds[text_starts[document] : text_starts[document + 1]]
        first, last = offsets[document], offsets[document + 1]
        for token in range(first, last + 1 if last > first else 0):
            left = ends[token - 1] if token > first else 0
            right = starts[token] if token < last else len(text)
            stopped, opens, newlines = False, token == first, 0
            word_start, word_end = right, right  # without a space, the gap stays with the token before it
            for place in range(left, right):
                kind = text[place]
                stopped |= kind == _STOP
                newlines += kind == _NEWLINE
                opens |= kind == _FULL_STOP or newlines > 1  # one line break may be only a wrapped line
                if kind in (_SPACE, _NEWLINE):
                    opens |= stopped
                    word_start, word_end = place + 1, min(word_end, place)
            if token > first:
                wide_ends[token - 1] = word_end
            if token < last:
                opens_sentence[token] = opens
                wide_starts[token] = 0 if token == first and word_end == right else word_start
    return opens_sentence, wide_starts, wide_ends
