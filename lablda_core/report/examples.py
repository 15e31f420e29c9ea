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
    chosen = pl.concat([_varied(pool.filter(right=right)) for right in (True, False)])
    # The document's own labels compete for its words too, which shows what a missed label had going for it.
    contenders = pl.concat_list("best", pl.col("predicted").list.head(3), "true_labels")
    documents = results.with_text(chosen).with_columns(
        labels=contenders.list.unique(maintain_order=True).list.head(MOST_LABELS)
    )
    passages = results.explain(documents, words=True)
    shown = [
        document | _marked_up(document["text"], passages.filter(place=place).to_dicts())
        for place, document in enumerate(documents.iter_rows(named=True))
    ]
    return Section(
        {"right": [row for row in shown if row["right"]], "wrong": [row for row in shown if not row["right"]]}
    )


def _varied(documents: pl.DataFrame) -> pl.DataFrame:
    """Short enough to read whole, with several labels if any have them, and otherwise in the order of a hash."""
    several = (pl.col("true_labels").list.len() > 1) & (pl.col("predicted").list.len() > 1)
    ranked = documents.sort(~pl.col("words").is_between(12, 70), ~several, "fingerprint", maintain_order=True)
    return ranked.head(200).sort(~pl.col("best").is_first_distinct(), maintain_order=True).head(EACH)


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
