"""The short report of a batch that a schedule has tagged."""

from collections import Counter
from typing import Any

from lablda_core.report.page import render_plain_page
from lablda_core.tagger import Tagger

_LABELS_SHOWN, _BATCHES_SHOWN = 25, 20


def render_batch(
    name: str, batch: dict[str, Any], earlier: list[dict[str, Any]], tagger: Tagger, **details: Any
) -> str:
    """`batch` and the `earlier` ones, oldest first, are records of the batch log."""
    earlier = earlier[-_BATCHES_SHOWN:]
    mixes = {
        "batch": Counter(batch["first_choices"]),
        "training": Counter(dict(zip(tagger.labels, tagger.label_documents.tolist(), strict=True))),
        "earlier": sum((Counter(each["first_choices"]) for each in earlier), Counter()),
    }
    totals = {key: mix.total() for key, mix in mixes.items()}
    labels: list[dict[str, Any]] = [
        {
            "name": shown,
            **{key: mix[label] / totals[key] if totals[key] else None for key, mix in mixes.items()},
        }
        for label, shown in zip(tagger.labels, tagger.plan.names, strict=True)
    ]
    labels.sort(key=lambda row: -max(row["batch"] or 0, row["training"]))
    return render_plain_page(
        "batch.html.j2",
        name=name,
        batch=batch,
        earlier=earlier[::-1],
        labels=labels[:_LABELS_SHOWN],
        label_count=len(labels),
        **details,
    )
