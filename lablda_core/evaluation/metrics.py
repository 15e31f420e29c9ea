"""A scorer's metrics: over all test documents, for each label, and for frequent, middle and rare labels."""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from lablda_core.evaluation.ranking import discounted_gains
from lablda_core.evaluation.verdicts import flattened
from lablda_core.labels.usage import NONE_OF_THESE

METRICS = ("p_at_1", "p_at_3", "p_at_5", "lrap", "ndcg", "micro_f1", "macro_f1")
BANDS = ("frequent", "middle", "rare")


def label_metrics(names: list[str], truth: sparse.csr_array, verdicts: pl.DataFrame) -> pl.DataFrame:
    """For each `label`: test_documents, given, precision, recall and f1 (null if it never came up)."""
    from sklearn.metrics import precision_recall_fscore_support

    labels, offsets = flattened(verdicts["chosen"])
    chosen = sparse.csr_array((np.ones(len(labels), np.int8), labels, offsets), shape=truth.shape)
    figures = np.full((3, truth.shape[1]), np.nan)
    if truth.shape[0]:
        figures = precision_recall_fscore_support(truth.astype(np.int8), chosen, zero_division=np.nan)[:3]
    return pl.DataFrame(
        {
            "label": names,
            "test_documents": truth.sum(axis=0, dtype=np.int64),
            "given": chosen.sum(axis=0, dtype=np.int64),
            **dict(zip(("precision", "recall", "f1"), figures, strict=True)),
        }
    ).fill_nan(None)


def overall_metrics(verdicts: pl.DataFrame, per_label: pl.DataFrame) -> dict[str, Any]:
    """Each of METRICS, or None for each if there are no test documents."""
    if verdicts.is_empty():
        return dict.fromkeys(METRICS)
    ranks, offsets = flattened(verdicts["ranks"])
    # F1 is of tags. A document that has none counts through those that it is wrongly given.
    per_label = per_label.filter(pl.col("label") != NONE_OF_THESE)
    occasions = (per_label["test_documents"] + per_label["given"]).to_numpy()
    return {f"p_at_{k}": float((ranks <= k).sum() / (k * len(verdicts))) for k in (1, 3, 5)} | {
        "lrap": float(verdicts["average_precision"].to_numpy().mean()),
        "ndcg": float(discounted_gains(ranks, offsets).mean()),
        "micro_f1": float(per_label["f1"].fill_null(0).to_numpy() @ occasions / max(occasions.sum(), 1)),
        "macro_f1": per_label["f1"].mean(),
    }


def per_label_table(figures: pl.DataFrame, label_documents: np.ndarray) -> pl.DataFrame:
    """`label_metrics`, with each label's training documents and band."""
    return figures.select(
        "label",
        pl.Series("train_documents", label_documents),
        pl.exclude("label", "given"),
        frequency_bands(label_documents),
        "given",
    )


def frequency_bands(label_documents: np.ndarray) -> pl.Series:
    """Each label's third, by its number of training documents."""
    places = np.argsort(np.argsort(-label_documents, kind="stable"))
    return pl.Series("band", BANDS).gather(places * len(BANDS) // len(places))


def band_metrics(per_label: pl.DataFrame) -> dict[str, dict[str, Any]]:
    bands = {band: per_label.filter(band=band) for band in BANDS}
    return {band: {"labels": len(labels), "macro_f1": labels["f1"].mean()} for band, labels in bands.items()}
