"""Score a stored model on labelled documents, as a run scores its test set."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from lablda_core.corpus.split import text_fingerprints
from lablda_core.errors import InputError
from lablda_core.evaluation.metrics import label_metrics, overall_metrics, per_label_table
from lablda_core.scoring.examples import label_matrix
from lablda_core.scoring.predictions import predictions_table
from lablda_core.settings import PredictSettings
from lablda_core.tagger import Tagger
from lablda_core.text import HAS_TEXT


def evaluate_model(
    tagger: Tagger, frames: Iterable[pl.DataFrame], settings: PredictSettings, threads: int | None
) -> tuple[dict[str, Any], pl.DataFrame]:
    """The figures, and the per-label table. Labels that the model lacks count only in `label_coverage`."""
    counts, parts = dict.fromkeys(("read", "train", "test", "unlabelled", "dropped"), 0), []
    uses = 0
    for frame in frames:
        with_text = frame.filter(HAS_TEXT)
        uses += int(tagger.plan.apply(with_text["labels"], keep_unknown=True).list.len().sum())
        tested = with_text.with_columns(tagger.plan.apply(with_text["labels"]))
        tested = tested.filter(pl.col("labels").list.len() > 0)
        counts["read"] += len(frame)
        counts["test"] += len(tested)
        counts["unlabelled"] += len(with_text) - len(tested)
        counts["dropped"] += len(frame) - len(with_text)
        parts += [_judged(tagger, tested, settings, threads)] if len(tested) else []
    if not parts:
        raise InputError(
            "No document has both a text and a label that the model knows. "
            "Check --label-columns, and what `lablda inspect` reads."
        )

    judged = pl.concat(parts)
    metrics, per_label = _metrics(tagger, judged)
    trained_on = (
        None
        if tagger.fingerprints is None
        else judged["fingerprint"].is_in(pl.Series(tagger.fingerprints).implode())
    )
    unseen = judged.filter(~trained_on) if trained_on is not None and trained_on.any() else judged.clear()
    given = judged["given"].list.len().to_numpy()
    right = judged["given"].list.set_intersection(judged["true"]).list.len().to_numpy()
    figures = {
        "documents": counts,
        "metrics": metrics,
        "trained_on": None if trained_on is None else trained_on.sum(),
        "metrics_without_trained": _metrics(tagger, unseen)[0] if len(unseen) else None,
        "label_coverage": judged["true"].list.len().sum() / uses,
        "precision": right.sum() / given.sum() if given.sum() else None,
        "coverage": (given > 0).mean(),
    }
    return figures, per_label_table(per_label, tagger.label_documents)


def _judged(
    tagger: Tagger, tested: pl.DataFrame, settings: PredictSettings, threads: int | None
) -> pl.DataFrame:
    _, picks, verdicts = tagger.evaluate(tagger.encode(tested, threads), tested["labels"], threads, settings)
    given = predictions_table(tested.select(has_text=HAS_TEXT), picks, tagger.plan)["labels"]
    return verdicts.with_columns(text_fingerprints(tested["text"]), true=tested["labels"], given=given)


def _metrics(tagger: Tagger, judged: pl.DataFrame) -> tuple[dict[str, Any], pl.DataFrame]:
    per_label = label_metrics(tagger.labels, label_matrix(judged["true"], tagger.labels), judged)
    return overall_metrics(judged, per_label), per_label
