"""What did it learn? Each label's topics, neighbours and typical documents, and a map of the topics."""

from typing import Any

import numpy as np
import polars as pl
from scipy.sparse import csc_array

from lablda_core.report.layout import families, place
from lablda_core.report.page import Section
from lablda_core.report.results import Results
from lablda_core.report.typical import typical_documents, typical_of_subtopics
from lablda_core.report.words import nearest, profiles, topic_words

MOST_MAPPED = 120


def gather(results: Results) -> Section:
    tagger = results.tagger
    counts, owners = tagger.topics.shown_counts.tocsc(), np.asarray(tagger.topics.topic_labels)
    hidden = results.topics.filter(pl.col("label").is_in(results.hidden_labels))["topic"]
    topics, word_list = topic_words(counts, tagger.vocabulary.words.to_list(), results.showable, set(hidden))
    facts = results.topics.sort("topic").select(
        "name",
        "title",
        pl.col("coherence", "stability").fill_nan(None).round(2),
        share=(pl.col("size") / pl.col("size").sum()).fill_nan(1 / pl.len()).round(6),
    )
    topics = [topic | fact for topic, fact in zip(topics, facts.iter_rows(named=True), strict=True)]
    for topic, quotes in typical_of_subtopics(results).items():
        topics[topic]["typical"] = quotes
    places = _map(counts, facts["share"].to_numpy(), owners)
    background = np.flatnonzero(owners < 0).tolist()
    return Section(
        {"topics": len(topics), "background": len(background)},
        {"topic_map": places},
        {"labels": _labels(results), "topics": topics, "background": background, **word_list},
    )


def _labels(results: Results) -> list[dict[str, Any]]:
    names, model = results.tagger.labels, results.tagger.topics
    neighbours = nearest(profiles(model.shown_label_counts.tocsc()), most=5)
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
    typical = typical_documents(results)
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


def _map(counts: csc_array, shares: np.ndarray, owners: np.ndarray) -> list[dict[str, float]]:
    largest = np.argsort(-shares, kind="stable")[: min(MOST_MAPPED, np.count_nonzero(shares))]
    if len(largest) < 3:
        return []
    vectors = profiles(counts[:, largest])
    plane = place((vectors @ vectors.T).toarray())
    points, family = plane.round(3).tolist(), families(plane).tolist()
    neighbours = [found[0][0] if found else number for number, found in enumerate(nearest(vectors, most=1))]
    return [
        {"topic": topic, "label": int(owners[topic]), "x": x, "y": y, "family": kin, "neighbour": neighbour}
        for topic, (x, y), kin, neighbour in zip(largest.tolist(), points, family, neighbours, strict=True)
    ]
