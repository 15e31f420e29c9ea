"""Two models, or a model and chance, set against each other on the same documents."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from lablda_core.workspace.promotion.contender import Contender
from lablda_core.workspace.promotion.relabelling import Relabelling

ENOUGH_DOCUMENTS = 30


@dataclass(frozen=True)
class Comparison:
    """Each document's average precision under the two models."""

    candidate: np.ndarray
    current: np.ndarray

    def is_clearly_worse(self, tolerance: float) -> bool:
        """Whether the loss is beyond both `tolerance` and two standard errors of the paired difference."""
        loss = self.current - self.candidate
        return bool(len(loss) > 1 and loss.mean() > max(tolerance, 2 * standard_error(loss)))

    def figures(self, tolerance: float) -> dict[str, float]:
        return {
            "documents": len(self.current),
            "candidate": float(self.candidate.mean()),
            "current": float(self.current.mean()),
            "clearly_worse": self.is_clearly_worse(tolerance),
        }


def standard_error(values: np.ndarray) -> float:
    return float(values.std() / np.sqrt(max(len(values) - 1, 1)))


def compare_on(
    documents: pl.DataFrame,
    new: Contender,
    old: Contender,
    relabelling: Relabelling | None = None,
    unranked: tuple[str, ...] = (),
) -> Comparison | None:
    """Documents that either model's rules leave without a label do not count. None if that is all."""
    as_new = relabelling.apply(old, documents) if relabelling else documents
    counted = (new.labels_of(as_new).list.len() > 0) & (old.labels_of(documents).list.len() > 0)
    if not counted.any():
        return None
    return Comparison(
        new.precisions(as_new.filter(counted), unranked), old.precisions(documents.filter(counted))
    )


def lead_over_chance(new: Contender) -> float | None:
    """By how many standard errors the model beats ranking the labels by frequency; None on too few tests."""
    documents = new.held_out.with_columns(labels=new.labels_of(new.held_out, keep_unknown=False))
    documents = documents.filter(~new.has_seen(documents), pl.col("labels").list.len() > 0)
    if len(documents) < ENOUGH_DOCUMENTS:
        return None
    by_frequency = np.argsort(np.argsort(-new.tagger.label_documents, kind="stable")) + 1
    ranks = pl.element().replace_strict(new.tagger.labels, by_frequency).sort()
    by_chance = documents["labels"].list.eval(pl.int_range(1, pl.len() + 1) / ranks).list.mean()
    gain = new.precisions(documents) - by_chance.to_numpy()
    return float(gain.mean() / max(standard_error(gain), 1e-3))
