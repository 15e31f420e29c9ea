"""Score a stored model on labelled documents, as a run scores its test set."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from lablda_core.corpus.split import text_fingerprints
from lablda_core.errors import InputError
from lablda_core.evaluation.metrics import label_metrics, overall_metrics, per_label_table
from lablda_core.labels.usage import NONE_OF_THESE, SAYS_NONE
from lablda_core.scoring.examples import label_matrix
from lablda_core.scoring.predictions import predictions_table
from lablda_core.settings import PredictSettings
from lablda_core.tagger import Tagger
from lablda_core.text import HAS_TEXT


def evaluate_model(
    tagger: Tagger, frames: Iterable[pl.DataFrame], settings: PredictSettings, threads: int | None
) -> tuple[dict[str, Any], pl.DataFrame]:
    """The figures, and the per-label table.

    A document with only labels that the model lacks is not scored, but any tag that it gets is wrong.
    """
    read = with_text = 0
    parts = []
    for frame in frames:
        read, with_text = read + len(frame), with_text + len(frame := frame.filter(HAS_TEXT))
        if len(labelled := frame.filter(pl.col("labels").list.len() > 0)):
            parts.append(_judged(tagger, labelled, settings, threads))
    if not any(len(verdicts) for _, verdicts in parts):
        raise InputError(
            "No document has both a text and a label that the model knows. "
            "Check --label-columns, and what `lablda inspect` reads."
        )

    tags, judged = (pl.concat(each) for each in zip(*parts, strict=True))
    metrics, per_label = _metrics(tagger, judged)
    unseen = judged.filter(
        ~pl.col("fingerprint").is_in(pl.Series(tagger.fingerprints, dtype=pl.UInt64).implode())
    )
    totals = tags.sum().row(0, named=True)
    documents = {"read": read, "train": 0, "test": len(judged)}
    figures = {
        "documents": documents | {"unlabelled": with_text - len(judged), "dropped": read - with_text},
        "metrics": metrics,
        "trained_on": None if tagger.fingerprints is None else len(judged) - len(unseen),
        "metrics_without_trained": _metrics(tagger, unseen)[0] if 0 < len(unseen) < len(judged) else None,
        "label_coverage": totals["known"] / totals["true"],
        "precision": totals["right"] / totals["given"] if totals["given"] else None,
        "coverage": (tags["given"] > 0).mean(),
    }
    return figures, per_label_table(per_label, tagger.label_documents)


def _judged(
    tagger: Tagger, labelled: pl.DataFrame, settings: PredictSettings, threads: int | None
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Counts of each document's tags; and the verdicts on those that have a label of the model's."""
    plan, tag = tagger.plan, pl.element()
    says_none = tag.str.to_lowercase().is_in([word for word in SAYS_NONE if not plan.knows(word)])
    tags = labelled["labels"].list.eval(pl.when(says_none).then(pl.lit(NONE_OF_THESE)).otherwise(tag))
    known = plan.apply(tags)
    _, picks, verdicts = tagger.evaluate(tagger.encode(labelled, threads), known, threads, settings)
    given = predictions_table(labelled.select(has_text=HAS_TEXT), picks, plan)["labels"]
    right, true = given.list.set_intersection(known), plan.apply(tags, keep_unknown=True)
    counts = pl.DataFrame({"true": true, "known": known, "given": given, "right": right}).select(
        pl.all().list.len()
    )
    is_scored = counts["known"] > 0
    fingerprints = text_fingerprints(labelled["text"].filter(is_scored))
    return counts, verdicts.with_columns(fingerprints, true=known.filter(is_scored))


def _metrics(tagger: Tagger, judged: pl.DataFrame) -> tuple[dict[str, Any], pl.DataFrame]:
    per_label = label_metrics(tagger.labels, label_matrix(judged["true"], tagger.labels), judged)
    return overall_metrics(judged, per_label), per_label
