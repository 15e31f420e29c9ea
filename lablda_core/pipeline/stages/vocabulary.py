"""The model's words, and every document's counts of them."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from lablda_core.files import read_json, write_json
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.split import Splits
from lablda_core.pipeline.stages.tokenise import Tokenised
from lablda_core.settings import TokenSettings, VocabularySettings
from lablda_core.tables import read_table
from lablda_core.workspace.outputs import File, Output

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from lablda_core.text.tokens import Tokens

_BLOCK_TOKENS = 3_000_000
_BLOCK_DOCUMENTS = 50_000


class _Settings(VocabularySettings, TokenSettings):
    train_unlabelled: bool = False


class WordCounts(Output):
    """The documents x words matrix, on disk in blocks of documents."""

    vocabulary = File("vocabulary.zip")
    lengths = File("lengths.parquet")  # a document's `words`, its distinct ones (`entries`), and `unknown`
    summary = File("counts.json")

    def block_path(self, number: int) -> Path:
        return self.path / f"counts-{number:05}.parquet"

    @cached_property
    def about(self) -> dict[str, Any]:
        return read_json(self.summary)

    @property
    def blocks(self) -> list[slice]:
        return [slice(*bounds) for bounds in pairwise(accumulate(self.about["blocks"], initial=0))]

    def read_block(self, number: int) -> "csr_array":
        words, counts = (column.to_numpy(writable=True) for column in read_table(self.block_path(number)))
        return self._matrix(counts, words, self.blocks[number])

    def stream(self, rows: np.ndarray) -> Iterator[tuple[np.ndarray, "csr_array"]]:
        """`rows`, which are in order, a block's worth at a time, each with its counts."""
        for number, block in enumerate(self.blocks):
            first, last = np.searchsorted(rows, [block.start, block.stop])
            if last > first:
                yield rows[first:last], self.read_block(number)[rows[first:last] - block.start]

    def take(self, rows: np.ndarray) -> "csr_array":
        """The counts of `rows` as one matrix. It is filled in place, since stacking would need it twice."""
        size, filled = self._entries[rows].sum(dtype=np.int64), 0
        words, counts = np.empty(size, np.int32), np.empty(size, np.float32)
        for _, bags in self.stream(rows):
            words[filled : filled + bags.nnz], counts[filled : filled + bags.nnz] = bags.indices, bags.data
            filled += bags.nnz
        return self._matrix(counts, words, rows)

    @cached_property
    def unknown(self) -> np.ndarray:
        return read_table(self.lengths, "unknown").to_series().to_numpy()

    @cached_property
    def _entries(self) -> np.ndarray:
        return read_table(self.lengths, "entries").to_series().to_numpy()

    def _matrix(self, counts: np.ndarray, words: np.ndarray, rows: np.ndarray | slice) -> "csr_array":
        from scipy.sparse import csr_array

        starts = np.cumulative_sum(self._entries[rows], dtype=np.int32, include_initial=True)
        return csr_array((counts, words, starts), shape=(len(starts) - 1, self.about["words"]))


@Stage
def vocabulary(
    step: Step[_Settings], splits: Splits, tokens: Tokenised, descriptions: list[str]
) -> WordCounts:
    """Learn the words from the training documents and labels' descriptions, and count them everywhere."""
    from lablda_core.archive import write_archive
    from lablda_core.text.tokeniser import tokenise
    from lablda_core.text.vocabulary import learn_vocabulary

    settings = step.settings
    is_training = splits.may_train(settings.train_unlabelled).to_numpy()
    # Whether a corpus is of ready-made tokens is for its documents alone to say.
    described = replace(
        tokenise(pl.Series(descriptions, dtype=pl.String), settings.only(TokenSettings)), ready_made=True
    )
    learned = learn_vocabulary(
        lambda: chain(
            (block.select(is_training[rows]) for rows, block in _blocks(tokens.paths)), [described]
        ),
        settings.only(TokenSettings),
        settings.only(VocabularySettings),
    )
    with step.writing(WordCounts) as out:
        write_archive(out.vocabulary, learned.to_members())
        lengths, unknown = [], np.zeros(2, np.int64)
        for number, (rows, block) in enumerate(_blocks(tokens.paths)):
            bags, unknown_words = learned.count(block)
            entries = pl.DataFrame({"word": bags.indices, "count": bags.data})
            entries.write_parquet(out.block_path(number), compression="lz4", statistics=False)
            words = bags.sum(axis=1).astype(np.int32)
            lengths.append(
                pl.DataFrame({"entries": np.diff(bags.indptr), "words": words, "unknown": unknown_words})
            )
            unknown += learned.unknown_tokens(block.select(~is_training[rows]))
        pl.concat(lengths, rechunk=True).write_parquet(out.lengths)
        about = {
            "blocks": list(map(len, lengths)),
            "words": len(learned),
            "unknown_word_rate": unknown[0] / unknown[1] if unknown[1] else None,
            "settings": settings.model_dump(mode="json"),
        }
        write_json(out.summary, about)
    return out


def _blocks(folders: list[Path]) -> Iterator[tuple[slice, "Tokens"]]:
    """Small shards are joined, since each block pays once for looking up its words."""
    from lablda_core.text.tokens import Tokens

    waiting: list[Tokens] = []
    first = documents = tokens = 0
    for place, folder in enumerate(folders, 1):
        waiting.append(Tokens.load(folder))
        documents, tokens = documents + len(waiting[-1]), tokens + len(waiting[-1].ids)
        if documents and (tokens >= _BLOCK_TOKENS or documents >= _BLOCK_DOCUMENTS or place == len(folders)):
            yield slice(first, first + documents), Tokens.join(waiting)
            waiting, first, documents, tokens = [], first + documents, 0, 0
