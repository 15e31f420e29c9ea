"""Tokenised documents as flat arrays."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl
import pyarrow as pa

TOKEN_LISTS = pa.large_list(pa.large_string())


@dataclass(frozen=True)
class Tokens:
    """Document `d` is `words[ids[offsets[d]:offsets[d + 1]]]`. A word may stand in `words` more than once."""

    words: pl.Series
    ids: np.ndarray
    offsets: np.ndarray
    ready_made: bool = False  # the user's own tokens, which no default may drop or change

    @classmethod
    def from_lists(cls, lists: pa.LargeListArray, ready_made: bool = False) -> Self:
        """Number the distinct words, so that all later work on strings is done once a word."""
        numbered = lists.flatten().dictionary_encode(null_encoding="encode")
        offsets = lists.offsets.to_numpy()
        words = pl.Series("word", numbered.dictionary, dtype=pl.String)
        return cls(words, numbered.indices.to_numpy(), offsets - offsets[0], ready_made)

    @classmethod
    def join(cls, shards: list[Self]) -> Self:
        if len(shards) == 1:
            return shards[0]
        spellings = pl.concat([shard.words for shard in shards], rechunk=True).to_arrow()
        numbered = spellings.dictionary_encode(null_encoding="encode")
        numbers = np.split(
            numbered.indices.to_numpy(), np.cumsum([len(shard.words) for shard in shards[:-1]])
        )
        return cls(
            pl.Series("word", numbered.dictionary, dtype=pl.String),
            np.concatenate([own.take(shard.ids) for own, shard in zip(numbers, shards, strict=True)]),
            offsets_of(np.concatenate([np.diff(shard.offsets) for shard in shards])),
            all(shard.ready_made for shard in shards if len(shard)),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def select(self, wanted: np.ndarray) -> Self:
        """The documents for which `wanted` is true."""
        if wanted.all():
            return self
        lengths = np.diff(self.offsets)
        return replace(self, ids=self.ids[np.repeat(wanted, lengths)], offsets=offsets_of(lengths[wanted]))

    def save(self, folder: Path) -> None:
        pl.DataFrame({"word": self.words}).write_parquet(
            folder / "words.parquet", metadata={"ready_made": str(self.ready_made)}
        )
        pl.DataFrame({"id": self.ids}).write_parquet(folder / "ids.parquet", compression="lz4")
        pl.DataFrame({"offset": self.offsets}).write_parquet(folder / "offsets.parquet")

    @classmethod
    def load(cls, folder: Path) -> Self:
        words, ids, offsets = (
            pl.read_parquet(folder / f"{name}.parquet", glob=False).to_series()
            for name in ("words", "ids", "offsets")
        )
        with (folder / "words.parquet").open("rb") as file:
            ready_made = pl.read_parquet_metadata(file)["ready_made"] == "True"
        return cls(words, ids.to_numpy(), offsets.to_numpy(), ready_made)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each of several runs starts, and the last one ends, when they are laid end to end."""
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
