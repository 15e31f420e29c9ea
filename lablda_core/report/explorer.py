"""What did it learn? Each label's topics, neighbours and typical documents, and a map of the topics."""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from lablda_core.report.layout import place
from lablda_core.report.page import Section
from lablda_core.report.results import Results
from lablda_core.report.wording import excerpt
from lablda_core.report.words import nearest, profiles, topic_words

if TYPE_CHECKING:
    from scipy.sparse import csc_array

MOST_MAPPED = 200
QUOTE_BUDGET = 900_000  # bytes of typical documents over all labels


def gather(results: Results) -> Section:
    tagger = results.tagger
    counts, owners = tagger.topics.counts.tocsc(), np.asarray(tagger.topics.topic_labels)
    topics, word_list = topic_words(counts, tagger.vocabulary.words.to_list(), results.showable)
    facts = results.topics.sort("topic").select(
        "name",
        pl.col("coherence").fill_nan(None).round(2),
        share=(pl.col("size") / pl.col("size").sum()).round(6),
    )
    topics = [topic | fact for topic, fact in zip(topics, facts.iter_rows(named=True), strict=True)]
    places = _map(counts, facts["share"].to_numpy(), owners)
    background = np.flatnonzero(owners < 0).tolist()
    return Section(
        {"topics": len(topics), "mapped": len(places), "background": len(background)},
        {"topic_map": places},
        {"labels": _labels(results), "topics": topics, "background": background, **word_list},
    )


def _labels(results: Results) -> list[dict[str, Any]]:
    names, model = results.tagger.labels, results.tagger.topics
    neighbours = nearest(profiles(model.label_counts.tocsc()), most=5)
    ownership = model.label_topics.tocsc()
    topics = np.split(ownership.indices, ownership.indptr[1:-1])
    scores = results.per_label.select(
        pl.col("precision", "recall", "f1").fill_nan(None).cast(pl.Float64).round(3),
        name="label",
        train="train_documents",
        test="test_documents",
    ).rows_by_key("name", named=True, include_key=True, unique=True)
    merged = results.tagger.plan.table.filter(pl.col("raw") != pl.col("label"))
    spellings = dict(merged.group_by("label").agg(pl.col("raw").head(10)).iter_rows())
    typical = _typical_documents(results) if results.show_text else {}
    return [
        scores[name]
        | {
            "topics": own.tolist(),
            "nearest": near,
            "spellings": spellings.get(name, []),
            "typical": typical.get(name, []),
        }
        for name, own, near in zip(names, topics, neighbours, strict=True)
    ]


def _typical_documents(results: Results) -> dict[str, list[tuple[str, str]]]:
    """For each label, training documents that the model tags with it most surely, quoted where it shows most."""
    allowance = QUOTE_BUDGET // len(results.tagger.labels)
    uses = results.judged.lazy().filter(split="train").with_columns(label="true_labels").explode("label")
    sureness = (
        2.0 * (pl.col("label") == pl.col("best"))
        + pl.col("predicted").list.contains(pl.col("label"))
        + 0.5 * pl.col("score")
        + 0.5
        * pl.col("words").is_between(
            8, 300
        )  # long enough to say something, short enough to be about one thing
    )
    chosen = (
        uses.select("id", "label", "true_labels", "fingerprint", "shard", "row", sureness=sureness)
        .sort("sureness", "fingerprint", descending=True, maintain_order=True)
        .unique(["label", "fingerprint"], keep="first", maintain_order=True)
        .group_by("label", maintain_order=True)
        .head(int(np.clip(allowance // 220, 1, 3)))
        .collect()
    )
    documents = results.with_text(chosen).with_columns(place=pl.int_range(pl.len()), labels="true_labels")
    snippets = results.explain(documents).drop_nulls("snippet").select("place", "label", "snippet")
    quotes = documents.join(snippets, on=["place", "label"], how="left", maintain_order="left")
    typical: dict[str, list[tuple[str, str]]] = {}
    most_bytes = max(allowance // 3, min(allowance, 220))
    for label, name, text in quotes.select("label", "id", pl.coalesce("snippet", "text")).iter_rows():
        bytes_per_character = len(text.encode()) / max(len(text), 1) or 1
        length = max(30, min(260, int(most_bytes / bytes_per_character)))
        typical.setdefault(label, []).append((excerpt(name, 60), excerpt(text, length)))
    return typical


def _map(counts: "csc_array", shares: np.ndarray, owners: np.ndarray) -> list[dict[str, float]]:
    largest = np.argsort(-shares, kind="stable")[:MOST_MAPPED]
    if len(largest) < 3:
        return []
    vectors = profiles(counts[:, largest])
    points = place((vectors @ vectors.T).toarray()).round(3).tolist()
    return [
        {"topic": topic, "label": int(owners[topic]), "x": x, "y": y}
        for topic, (x, y) in zip(largest.tolist(), points, strict=True)
    ]
