"""Why this tag? A few documents, tagged rightly and wrongly, cut into the passages that earned each label."""

from itertools import pairwise
from typing import Any

import polars as pl

from lablda_core.report.page import Section
from lablda_core.report.results import Results

EACH = 4  # right documents, and wrong ones
SHOWN_CHARACTERS = 900
MOST_LABELS = 6  # as many as there are colours
MOST_BOLD = 12


def gather(results: Results) -> Section:
    if not results.show_text:
        return Section({"right": [], "wrong": []})
    pool = results.judged if results.tested.is_empty() else results.tested
    pool = pool.with_columns(
        exact=pl.col("true_labels").list.set_symmetric_difference("predicted").list.len() == 0
    )
    if kin := results.tagger.plan.kin:
        # A document that was given a broader or narrower label is neither exactly right nor a mistake.
        near = [
            any((own, other) in kin for own in true for other in {*true} ^ {*given})
            for true, given in pool.select("true_labels", "predicted").iter_rows()
        ]
        pool = pool.filter(pl.col("exact") | ~pl.Series(near, dtype=pl.Boolean))
    chosen = pl.concat([_varied(pool.filter(exact=exact)) for exact in (True, False)])
    # The document's own labels compete for its words too, which shows what a missed label had going for it.
    contenders = pl.concat_list("best", pl.col("predicted").list.head(3), "true_labels")
    documents = results.with_text(chosen).with_columns(
        labels=contenders.list.unique(maintain_order=True).list.head(MOST_LABELS)
    )
    passages = results.explain(documents, words=True)
    # Without their labels, the documents are explained as new ones would be.
    notes = results.explain(documents.with_columns(pl.col("labels").list.head(0))).drop_nulls("note")
    notes = notes.select("place", "label", "note").unique(maintain_order=True)
    shown = [
        document
        | _marked_up(document["text"], passages.filter(place=place).to_dicts())
        | {"notes": notes.filter(place=place).rows(named=True)}
        for place, document in enumerate(documents.iter_rows(named=True))
    ]
    return Section(
        {"right": [row for row in shown if row["exact"]], "wrong": [row for row in shown if not row["exact"]]}
    )


def _varied(documents: pl.DataFrame) -> pl.DataFrame:
    """Short enough to read whole, with two or three labels if any have them, then in the order of a hash."""
    words, labels = pl.col("words"), pl.col("true_labels").list.set_union("predicted").list.len()
    readable = words.is_between(words.median().clip(upper_bound=40), 75)
    order = [~readable, ~labels.is_between(2, 3), "right", "fingerprint"]
    ranked = documents.sort(order, maintain_order=True).head(200)
    return ranked.sort(~pl.col("best").is_first_distinct(), maintain_order=True).head(EACH)


def _marked_up(text: str, passages: list[dict[str, Any]]) -> dict[str, Any]:
    """The start of the text as stretches, each with its label (or none) and its pieces, bold or plain."""
    passages = [passage for passage in passages if passage["start"] < SHOWN_CHARACTERS]
    words = [word for passage in passages for word in passage["words"] if word["end"] <= SHOWN_CHARACTERS]
    strongest = sorted(words, key=lambda word: -word["evidence"])[: min(MOST_BOLD, 1 + len(words) // 3)]
    bold = sorted((word["start"], word["end"]) for word in strongest if word["evidence"] > 0.3)

    shown, stretches, done = text[:SHOWN_CHARACTERS], [], 0
    for passage in passages:
        start, end = passage["start"], passage["end"]
        cuts = [start, *(cut for span in bold if start <= span[0] < end for cut in span), end]
        stretches += [
            (None, [shown[done:start]]),
            (passage["label"], [shown[a:b] for a, b in pairwise(cuts)]),
        ]
        done = end
    stretches.append((None, [shown[done:] + "…" * (len(text) > len(shown))]))
    return {"stretches": stretches}
