"""What became of tagged documents, and how they scored, in a line or two."""

import logging
from collections import Counter
from typing import TYPE_CHECKING

import polars as pl

from lablda_core.report.wording import percent

if TYPE_CHECKING:
    from lablda_core.tagger import Tagger

log = logging.getLogger(__name__)

TAGGED = "tagged"
METRIC_NAMES = {"p_at_1": "P@1", "lrap": "LRAP", "micro_f1": "micro F1", "macro_f1": "macro F1"}


def describe_metrics(metrics: dict[str, float | None]) -> str:
    known = {name: value for key, name in METRIC_NAMES.items() if (value := metrics.get(key)) is not None}
    return ", ".join(f"{name} {value:.3f}" for name, value in known.items())


def count_outcomes(tags: pl.DataFrame) -> Counter[str]:
    """Of a predictions table: TAGGED, or the reason."""
    return Counter(dict(tags["reason"].fill_null(TAGGED).value_counts(sort=True).iter_rows()))


def describe_outcomes(outcomes: Counter[str]) -> str:
    ordered = {TAGGED: outcomes[TAGGED]} | dict(outcomes.most_common())
    return ", ".join(f"{percent(count / outcomes.total())} {name}" for name, count in ordered.items())


def announce_precision(tagger: "Tagger", precision: float | None) -> None:
    """Log what share of documents a precision covers, or that it cannot be reached."""
    if not precision:
        return
    threshold, held_out = tagger.threshold_for(precision), tagger.held_out_tags
    if held_out and threshold <= 1:
        covered = percent(held_out.coverage(threshold), 0)
        line = "A precision of %g takes a score of %.2f, which covers %s of documents like the training ones."
        log.info(line, precision, threshold, covered)
        return
    cause = "This model has no held-out documents. Train it again, with validation and 30 documents or more."
    if held_out:
        documents = held_out.documents
        cause = f"The model's {documents:,} held-out documents do not show it: ask for less, or label more."
    log.warning("A precision of %g cannot be reached, so no tags are given. %s", precision, cause)
