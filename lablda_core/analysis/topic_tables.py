"""The topic-word and document-topic tables, a row for each pair."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from lablda_core.tagger import Tagger

_CELLS_AT_ONCE = 2_000_000


def topic_words(tagger: Tagger) -> pl.DataFrame:
    """The words that each topic has met, the heaviest first. `probability` is the posterior mean of phi."""
    topics, pairs = tagger.topics, tagger.topics.counts.tocoo()
    order = np.lexsort((-pairs.data, pairs.col))
    word, topic, weight = pairs.row[order], pairs.col[order], pairs.data[order]
    return _named(tagger)[topic].with_columns(
        word=tagger.vocabulary.words.gather(word),
        weight=weight,
        probability=(weight + topics.eta[word]) / (topics.sizes[topic] + topics.eta.sum()),
    )


def document_topics(
    tagger: Tagger, frame: pl.DataFrame, own_labels: bool, threads: int | None
) -> Iterator[pl.DataFrame]:
    """The shares that are above 0, for the documents of a corpus frame."""
    named = _named(tagger)
    for documents in frame.iter_slices(max(1, _CELLS_AT_ONCE // len(named))):
        targets = tagger.targets_of(documents["labels"]) if own_labels else None
        shares = tagger.topic_shares(tagger.encode(documents, threads), threads, targets)
        row, topic = np.nonzero(shares)
        yield documents.select("id")[row].hstack(named[topic]).with_columns(share=shares[row, topic])


def _named(tagger: Tagger) -> pl.DataFrame:
    labels = pl.Series([*tagger.labels, None], dtype=pl.String).gather(tagger.topics.topic_labels)
    return pl.DataFrame({"topic": tagger.topic_names, "label": labels})
