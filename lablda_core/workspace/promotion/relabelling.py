"""What became of the current model's labels in a new corpus: kept, renamed or lost; and which are new."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from lablda_core.scoring.examples import label_matrix
from lablda_core.workspace.promotion.contender import Contender

_MOST_DOCUMENTS = 1000


@dataclass(frozen=True)
class Relabelling:
    renamed: dict[str, str]
    lost: list[str]
    added: list[str]

    @classmethod
    def between(cls, old: Contender, new: Contender) -> Self:
        """A label that the new plan merges, prunes or drops is none of these: the source still has it."""
        gone, came = _missing(old, new), _missing(new, old)
        renamed = _renames(old, new, gone, came) if gone and came else {}
        taken = set(renamed.values())
        return cls(
            renamed,
            [each for each in gone if each not in renamed],
            [each for each in came if each not in taken],
        )

    def apply(self, old: Contender, documents: pl.DataFrame) -> pl.DataFrame:
        """The old model's documents, with its labels under their new names."""
        tags = old.tagger.plan.table.filter(pl.col("label").is_in(list(self.renamed)))
        names = {tag: self.renamed[label] for tag, label in tags.select("raw", "label").iter_rows()}
        return (
            documents.with_columns(pl.col("labels").list.eval(pl.element().replace(names)))
            if names
            else documents
        )


def _missing(owner: Contender, other: Contender) -> list[str]:
    """The owner's labels of which the other's corpus has no spelling."""
    tags, plan = owner.tagger.plan.table.drop_nulls("label"), other.tagger.plan
    names = plan.apply(tags["raw"].reshape((-1, 1)).arr.to_list(), keep_unknown=True).list.first()
    in_use = plan.tags.filter(pl.col("documents") > 0)["name"]
    found = set(tags["label"].filter(names.is_null() | names.is_in(in_use.implode())))
    return [label for label in owner.tagger.labels if label not in found]


def _renames(old: Contender, new: Contender, gone: list[str], came: list[str]) -> dict[str, str]:
    """A new label is a lost one renamed if the old model gives its documents that label."""
    targets = label_matrix(new.labels_of(new.held_out), came)
    rows = np.flatnonzero(np.diff(targets.indptr))[:_MOST_DOCUMENTS]
    tagger, targets = old.tagger, targets[rows]
    columns = np.flatnonzero(np.isin(tagger.labels, gone))
    scores = tagger.scores(old.batch(new.held_out[rows]), old.threads)[:, columns]
    means = targets.T @ scores / targets.sum(axis=0).clip(min=1)[:, None]
    needed = np.minimum(0.3, 5 * tagger.label_documents[columns] / tagger.n_documents)

    renamed: dict[str, str] = {}
    for place, column in sorted(np.argwhere(means > needed).tolist(), key=lambda pair: -means[*pair]):
        if gone[column] not in renamed and came[place] not in renamed.values():
            renamed[gone[column]] = came[place]
    return renamed
