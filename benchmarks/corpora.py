"""The reference corpora, as the tokens that every contestant gets."""

import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from lablda_core.evaluation.ranking import average_precisions, true_ranks
from lablda_core.scoring.examples import label_matrix
from lablda_core.settings import TokenSettings, VocabularySettings
from lablda_core.text.terms import TermRules
from lablda_core.text.tokeniser import tokenise


def corpus_path(name: str) -> Path:
    if not os.environ.get("LABLDA_CORPORA"):
        sys.exit("Set LABLDA_CORPORA to the folder of reference corpora; docs/benchmarks.md lists them.")
    return Path(os.environ["LABLDA_CORPORA"], f"{name}.parquet").resolve()


@dataclass(frozen=True)
class Split:
    texts: pl.Series
    tokens: list[list[str]]
    labels: list[list[str]]

    def quality(self, scores: np.ndarray, classes: list[str]) -> tuple[float, float]:
        """Precision at 1 and LRAP, over the documents that have one of `classes`."""
        truth = label_matrix(pl.Series(self.labels), classes).toarray()
        scored = truth.any(axis=1)
        ranks, offsets = true_ranks(truth[scored], scores[scored])
        return float((ranks == 1).sum() / scored.sum()), float(average_precisions(ranks, offsets).mean())


def load(name: str) -> tuple[Split, Split]:
    """The training and test splits: lablda's default words without stop words, as plain Python lists."""
    documents = pl.read_parquet(corpus_path(name)).filter(pl.col("labels").list.len() > 0)
    tokens = tokenise(documents["text"], TokenSettings())
    counted = pl.DataFrame({"word": tokens.words, "count": np.bincount(tokens.ids)}).group_by("word").sum()
    terms = TermRules.choose(counted, VocabularySettings(), ready_made=False).apply(tokens.words).to_list()
    # Split from a string, as a tokeniser would give them: equal words are then not one object.
    lists = [
        " ".join(filter(None, map(terms.__getitem__, ids.tolist()))).split()
        for ids in np.split(tokens.ids, tokens.offsets[1:-1])
    ]
    rows = documents.with_row_index().filter(pl.Series([bool(words) for words in lists]))
    train, test = (
        Split(split["text"], [lists[row] for row in split["index"]], split["labels"].to_list())
        for split in (rows.filter(split="train"), rows.filter(split="test"))
    )
    return train, test
