"""For each label and sub-topic, a few quotes from training documents that show what it is about."""

from typing import Any

import numpy as np
import polars as pl

from lablda_core.report.results import Results
from lablda_core.report.wording import excerpt
from lablda_core.tables import evenly

QUOTE_BUDGET = 900_000  # bytes over all labels
MOST_CANDIDATES = 8000  # documents read in search of good quotes, unless the labels alone need more
LONGEST_QUOTE = 260
SENTENCE = r"(?s).+?(?:[.!?]\s|[。！？]|\n\s*\n|$)"
_MOST_FOR_SUBTOPICS = 30_000
# Long enough to say something, and short enough to be about one thing.
_IS_READABLE = pl.col("words").is_between(8, 300)


def typical_documents(results: Results) -> dict[str, list[tuple[str, str]]]:
    """Each label's (id, quote) pairs: the sentences of its surest documents with the most top words."""
    if not results.show_text:
        return {}
    labels = len(results.tagger.labels)
    allowance = QUOTE_BUDGET // labels
    each = int(np.clip(allowance // 220, 1, 3))
    candidates = _surest(results, each, int(np.clip(MOST_CANDIDATES // labels, each, 4 * each)))
    return _quotes(results, candidates, "label", each, allowance)


def typical_of_subtopics(results: Results) -> dict[int, list[tuple[str, str]]]:
    """The same by topic, from the training documents that have the largest share of it."""
    if not (results.show_text and (count := int(results.tagger.topics.is_subtopic.sum()))):
        return {}
    training = results.documents.filter(split="train").collect()
    training = training[evenly(np.arange(len(training)), _MOST_FOR_SUBTOPICS)]
    leading = results.leading_subtopics(training)
    documents = training[leading["row"]].with_columns(
        leading["share"],
        topic=leading["topic"].cast(pl.UInt32),
        label=pl.Series(results.tagger.labels).gather(leading["label"]),
    )
    candidates = documents.sort(_IS_READABLE, "share", descending=True, maintain_order=True)
    candidates = candidates.group_by("topic", maintain_order=True).head(
        int(np.clip(MOST_CANDIDATES // count, 1, 8))
    )
    allowance = QUOTE_BUDGET // 2 // count
    return _quotes(results, candidates, "topic", int(np.clip(allowance // 220, 1, 2)), allowance)


def _quotes(
    results: Results, candidates: pl.DataFrame, by: str, each: int, allowance: int
) -> dict[Any, list[tuple[str, str]]]:
    most_bytes = np.clip(allowance // 3, min(allowance, 220), 400)
    quotes = (
        _richest_first(results, results.with_text(candidates), by)
        .filter(pl.struct(by, pl.col("quote").str.head(25)).is_first_distinct())
        .group_by(by, maintain_order=True)
        .head(each)
    )
    typical: dict[Any, list[tuple[str, str]]] = {}
    for owner, name, text in quotes.select(by, "id", "quote").iter_rows():
        bytes_per_character = len(text.encode()) / max(len(text), 1) or 1
        length = max(30, min(LONGEST_QUOTE, int(most_bytes / bytes_per_character)))
        typical.setdefault(owner, []).append((excerpt(name, 60), excerpt(text, length)))
    return typical


def _surest(results: Results, least: int, most: int) -> pl.DataFrame:
    """For each label, the training documents most surely tagged with it; more for a large label."""
    label = pl.col("label")
    sureness = (
        2.0 * (label == pl.col("best"))
        + pl.col("predicted").list.contains(label)
        + (pl.col("score") + _IS_READABLE) / 2
    )
    wanted = (pl.len() // 10).clip(least, most)
    uses = results.judged.lazy().with_row_index("document").filter(split="train")
    best = (
        uses.with_columns(label="true_labels")
        .explode("label")
        .select("document", "label", sureness=sureness)
        .group_by("label")
        .agg(pl.col("document").sort_by("sureness", "document", descending=[True, False]).head(wanted))
        .sort("label")
        .explode("document")
        .collect()
    )
    return results.judged[best["document"]].with_columns(best["label"])


def _richest_first(results: Results, documents: pl.DataFrame, by: str) -> pl.DataFrame:
    documents = documents.with_columns(place=pl.int_range(pl.len()), labels="true_labels")
    passages = results.explain(documents).select("place", "label", passage="text")
    sentence = pl.coalesce("passage", "text").str.extract_all(SENTENCE)
    sentences = (
        documents.join(passages, on=["place", "label"], how="left", maintain_order="left_right")
        .select("place", by, "id", quote=sentence)
        .explode("quote")
        .with_columns(pl.col("quote").fill_null("").str.strip_chars().str.head(LONGEST_QUOTE + 1))
    )
    top_words = results.topics.group_by(by).agg(pl.col("top_words").explode().drop_nulls())
    found = pl.col("quote").str.to_lowercase().str.extract_many(pl.col("top_words"))
    # Long words say more than short ones, which also turn up inside other words.
    richness = found.list.unique().list.eval(pl.element().str.len_bytes().clip(2, 6) - 2).list.sum()
    return (
        sentences.join(top_words, on=by, maintain_order="left")
        .sort(pl.col("quote").str.len_bytes() >= 30, richness, descending=True, maintain_order=True)
        .unique("place", keep="first", maintain_order=True)
    )
