"""What bags of words leave out: function words, symbols, pairs of near words, and pieces of words.

Each n-gram is known by a 31-bit hash, so a model holds none of their text. A change to the hashes or to
what is hashed needs a new model format.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.compiled import kernel
from lablda_core.model.draws import mix
from lablda_core.text.bags import count_words, word_frequencies
from lablda_core.text.tokens import Tokens, offsets_of

_WINDOW = 3  # two words this near make a pair, in either order
_SHORTEST, _LONGEST = 2, 4  # characters of a piece, with a space at each end of the word
_PIECES = 1 << 30  # pieces have keys from here up, and words and pairs below
_SPACE = 32


class Keys(NamedTuple):
    """The hashes of documents' n-grams, laid end to end."""

    keys: np.ndarray
    offsets: np.ndarray


def hash_words(words: pl.Series) -> np.ndarray:
    """In ascending order."""
    return np.sort(_hash_words(*_letters(words))[0])


def hash_ngrams(tokens: Tokens, skipped: np.ndarray) -> Keys:
    """The words that `hash_words` made `skipped` of make no n-grams."""
    return Keys(*_hash(*_letters(tokens.words), tokens.ids, tokens.offsets, skipped))


def _letters(words: pl.Series) -> tuple[np.ndarray, np.ndarray]:
    """The words' code points, and where each word starts."""
    letters = np.frombuffer(words.str.join().item().encode("utf-32-le"), np.uint32)
    return letters, offsets_of(words.str.len_chars().to_numpy())


@dataclass(frozen=True)
class NGramVocabulary:
    keys: np.ndarray  # in ascending order

    @classmethod
    def learn(cls, found: Keys, most: int) -> tuple[Self, sparse.csr_array]:
        """Up to `most` n-grams, those in the most documents; and the documents' counts of them."""
        ordered = np.sort(found.keys)
        vocabulary = cls(ordered[np.diff(ordered, prepend=np.int32(-1)) > 0])
        counts = vocabulary.count(found)
        if len(vocabulary.keys) <= most:
            return vocabulary, counts
        documents = word_frequencies(counts.indices, counts.data, counts.shape[1])[1]
        kept = np.flatnonzero(documents > np.partition(documents, -most - 1)[-most - 1])
        return cls(vocabulary.keys[kept]), counts[:, kept]

    @property
    def first_piece(self) -> int:
        return int(np.searchsorted(self.keys, np.int32(_PIECES)))

    def count(self, found: Keys) -> sparse.csr_array:
        """Documents x n-grams."""
        places = _look_up(found.keys, self.keys, *self._directory)
        return count_words(places, found.offsets, None, len(self.keys))

    @cached_property
    def _directory(self) -> tuple[np.ndarray, int]:
        """Where the keys with each prefix start. Hashes are spread evenly, so a prefix has about one."""
        shift = 31 - len(self.keys).bit_length()
        return offsets_of(np.bincount(self.keys >> shift, minlength=1 << 31 - shift)).astype(np.int32), shift


@kernel
def _hash(
    letters: np.ndarray, word_starts: np.ndarray, ids: np.ndarray, offsets: np.ndarray, skipped: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    hashes, pieces, piece_starts = _hash_words(letters, word_starts)
    for word in range(len(hashes) if len(skipped) else 0):
        if skipped[min(np.searchsorted(skipped, hashes[word]), len(skipped) - 1)] == hashes[word]:
            hashes[word] = 0
    room = (1 + _WINDOW) * len(ids)
    for word in ids:
        room += piece_starts[word + 1] - piece_starts[word]
    keys, starts, size = np.empty(room, np.int32), np.zeros(len(offsets), np.int64), 0
    for document in range(len(offsets) - 1):
        for token in range(offsets[document], offsets[document + 1]):
            word = ids[token]
            if not hashes[word]:
                continue
            for other in range(max(offsets[document], token - _WINDOW), token + 1):
                if hashes[ids[other]]:  # with itself, it stands for the word alone
                    keys[size] = mix(hashes[word] + hashes[ids[other]], other == token) >> np.uint64(34)
                    size += 1
            for piece in range(piece_starts[word], piece_starts[word + 1]):
                keys[size] = pieces[piece]
                size += 1
        starts[document + 1] = size
    return keys[:size], starts


@kernel
def _hash_words(letters: np.ndarray, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each word's hash, which is 0 for an empty one; and the keys of its pieces, with their offsets."""
    hashes = np.zeros(len(starts) - 1, np.uint64)
    pieces = np.empty((_LONGEST - _SHORTEST + 1) * (len(letters) + len(hashes)), np.int32)
    piece_starts, size = np.zeros(len(starts), np.int64), 0
    for word in range(len(hashes)):
        first, last = starts[word], starts[word + 1]
        for letter in letters[first:last]:
            hashes[word] = mix(hashes[word], letter)
        for start in range(first - 1, last if last > first else first - 1):
            bits = np.uint64(0)
            for place in range(start, min(start + _LONGEST, last + 1)):
                bits = mix(bits, letters[place] if first <= place < last else np.uint32(_SPACE))
                if place - start + 1 >= _SHORTEST:
                    pieces[size] = _PIECES + np.int64(bits >> np.uint64(34))
                    size += 1
        piece_starts[word + 1] = size
    return hashes, pieces, piece_starts


@kernel
def _look_up(wanted: np.ndarray, keys: np.ndarray, directory: np.ndarray, shift: int) -> np.ndarray:
    places = np.full(len(wanted), -1, np.int32)
    for entry, key in enumerate(wanted):
        for place in range(directory[key >> shift], directory[(key >> shift) + 1]):
            if keys[place] == key:
                places[entry] = place
    return places
