"""The reasons to hold a new model back. Each check gives its reason in plain words, or nothing."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import polars as pl

from lablda_core.corpus.names import listed
from lablda_core.files import read_json
from lablda_core.tables import read_table
from lablda_core.workspace.promotion.contender import Contender
from lablda_core.workspace.promotion.corrections import are_corrected
from lablda_core.workspace.promotion.relabelling import Relabelling
from lablda_core.workspace.promotion.scores import ENOUGH_DOCUMENTS, Comparison, compare_on, standard_error
from lablda_core.workspace.warm_start import differences

AT_CHANCE, ABOVE_CHANCE = 2, 4  # standard errors
# Losses of LRAP that are let through. New data may cost a little: a stale model is a loss too.
_SAME_DATA_TOLERANCE, _NEW_DATA_TOLERANCE, _UNPAIRED_TOLERANCE = 0.01, 0.02, 0.03
_SUSPECT_FALL = 0.15  # of the test LRAP; past it, no loss is let through
_MOST_LOST = 1 / 3  # of the labelled documents, or of the labels' uses
_LARGE_LABEL_DOCUMENTS, _LARGE_LABEL_SHARE = 20, 0.01
_SMALL_LABEL_SHARE = 0.05
# What programs write where a name should be: a key, a spreadsheet's error, or their word for nothing.
_NO_NAME = re.compile(r"[-\d.]+|[-0-9a-f]{24,}|#\S+[!?]|\[object \w+\]|#?n/a|undefined|null|nan|none", re.I)
_SMALL_CHANGE = 0.02  # of the labelled documents


class Trial:
    """A candidate against the current version."""

    def __init__(self, new: Contender, old: Contender, per_label: pl.DataFrame) -> None:
        """`per_label` holds the candidate's test scores."""
        self.new, self.old, self.per_label = new, old, per_label
        self.name = f"version {old.record['version']}"
        self.relabelling = Relabelling.between(old, new)
        is_same_data = new.record["inputs"] == old.record["inputs"]
        self.tolerance = _SAME_DATA_TOLERANCE if is_same_data else _NEW_DATA_TOLERANCE
        unseen = new.held_out.filter(~new.has_seen(new.held_out), ~old.has_seen(new.held_out))
        self.on_new_documents = compare_on(unseen, new, old)
        # A model can rank well through many wrong labels, but then it scores far lower on its own test set.
        now, before = (each.record["metrics"]["lrap"] for each in (new, old))
        if now is not None and before is not None and now < before - _SUSPECT_FALL:
            self.tolerance = 0.0

    @property
    def comparison(self) -> dict[str, Any] | None:
        return self.on_new_documents.figures(self.tolerance) if self.on_new_documents else None

    def objections(self, rejected: list[Contender]) -> list[str]:
        found = [
            self._lost_documents(),
            *self._lost_labels(),
            self._unnamed_labels(),
            self._at_chance(),
            self._worse(self.on_new_documents, "held-out documents") or self._worse_on_kept_documents(),
            *(self._like_rejected(each) for each in rejected),
        ]
        return list(filter(None, found))

    def _lost_documents(self) -> str | None:
        now, before = self.new.labelled_count, self.old.labelled_count
        if now >= (1 - _MOST_LOST) * before:
            return None
        return f"The source has {now:,} different labelled documents, and had {before:,} for {self.name}."

    def _lost_labels(self) -> Iterator[str]:
        tagger, lost, renamed = self.old.tagger, self.relabelling.lost, self.relabelling.renamed
        sizes = dict(zip(tagger.labels, tagger.label_documents.tolist(), strict=True))
        lost = sorted(lost, key=lambda label: -sizes[label])
        large = max(_LARGE_LABEL_DOCUMENTS, _LARGE_LABEL_SHARE * tagger.n_documents)
        if lost and (
            sizes[lost[0]] >= large or sum(map(sizes.__getitem__, lost)) > _MOST_LOST * sum(sizes.values())
        ):
            yield f"The source has lost {len(lost):,} of the labels of {self.name}: {listed(lost, 5)}."
        if len(renamed) > min(max(4, len(sizes) / 10), len(sizes) / 2):
            was, now = next(iter(renamed.items()))
            yield f"{len(renamed):,} of {len(sizes):,} labels have new names, such as {now!r} for {was!r}."

    def _unnamed_labels(self) -> str | None:
        """Under such a name a label scores as well as ever, and its tags are of no use."""
        unnamed = list(filter(_NO_NAME.fullmatch, self.relabelling.renamed.values()))
        if not unnamed or any(map(_NO_NAME.fullmatch, self.old.tagger.labels)):
            return None
        return f"Some labels have lost their names, and are now called {listed(unnamed, 5)}."

    def _at_chance(self) -> str | None:
        """Where the current model is near chance too, the corpus is hard, and the new one is no loss."""
        now, before = (each.record.get("lead_over_chance") for each in (self.new, self.old))
        if now is None or now >= AT_CHANCE or (before is not None and before < ABOVE_CHANCE):
            return None
        return "It is no better than chance: its labels may not belong to its texts."

    def _worse_on_kept_documents(self) -> str | None:
        """A bad export spoils its own test set, but not the one that was kept with the current version."""
        if not self.old.kept:
            return self._worse_with_none_kept()
        kept = self.old.held_out
        by_new, by_old = self.new.has_seen(kept), self.old.has_seen(kept)
        # Having trained on a document is an advantage, which only the candidate may be granted.
        for fair in (by_new == by_old, by_new | ~by_old):
            if fair.sum() >= min(ENOUGH_DOCUMENTS, len(kept) / 2):
                found = compare_on(kept.filter(fair), self.new, self.old, self.relabelling, self._welcome)
                objection = self._worse(found, f"documents kept with {self.name}")
                is_excused = objection and are_corrected(kept.filter(by_new == by_old), self.new, self.old)
                return None if is_excused else objection
        return self._worse_with_none_kept()

    def _worse_with_none_kept(self) -> str | None:
        """The source's own documents serve, if the current model finds them as it expects."""
        own = self.new.held_out
        unknown = [*self._welcome, *self.relabelling.renamed.values()]
        is_new = self.new.labels_of(own).list.set_intersection(unknown).list.len() > 0
        own = own.with_columns(labels=self.old.labels_of(own, keep_unknown=False))
        own = own.filter(~is_new, pl.col("labels").list.len() > 0)
        fair = self.new.has_seen(own) | ~self.old.has_seen(own)
        found = compare_on(own.filter(fair), self.new, self.old, self.relabelling, self._welcome)
        return self._unrecognised(own) or self._worse(found, f"documents with the labels of {self.name}")

    def _unrecognised(self, documents: pl.DataFrame) -> str | None:
        unseen, recorded = documents.filter(~self.old.has_seen(documents)), self.old.record["metrics"]["lrap"]
        if recorded is not None and len(unseen) >= ENOUGH_DOCUMENTS:
            documents, expected = unseen, recorded
        elif len(documents) >= ENOUGH_DOCUMENTS:  # With no score to go by, only ruin can be told.
            expected = self.new.precisions(documents).mean() / 2
        else:
            return None
        now = self.old.precisions(documents)
        if expected - now.mean() <= max(_UNPAIRED_TOLERANCE, 3 * standard_error(now)):
            return None
        return f"The source's labels no longer fit its texts: {self.name} has an LRAP of {now.mean():.3f}."

    def _worse(self, found: Comparison | None, documents: str) -> str | None:
        if not (found and found.is_clearly_worse(self.tolerance)):
            return None
        return (
            f"It is clearly worse than {self.name}: LRAP {found.candidate.mean():.3f} against "
            f"{found.current.mean():.3f}, on {len(found.current):,} {documents}."
        )

    @cached_property
    def _welcome(self) -> tuple[str, ...]:
        """A few new labels that the model has really learned. Older documents could not have had them."""
        if len(self.relabelling.added) > max(3, len(self.old.tagger.labels) / 4):
            return ()
        by_chance = pl.col("train_documents") / self.new.tagger.n_documents
        is_learned = (pl.col("precision") > 0.2 + 0.8 * by_chance) | (pl.col("test_documents") == 0)
        # A common tag that only ever stands beside another, such as "imported", would crowd the others out.
        labels = self.new.labels_of(self.new.held_out)
        alone = labels.filter(labels.list.len() == 1).list.first()
        is_modest = (by_chance <= _SMALL_LABEL_SHARE) | pl.col("label").is_in(alone.implode())
        is_added = pl.col("label").is_in(self.relabelling.added)
        return tuple(self.per_label.filter(is_added, is_learned, is_modest)["label"])

    def _like_rejected(self, rejected: Contender) -> str | None:
        """Near a version that the user rolled back from, and nearer to it than to the current one."""
        number = rejected.record["version"]
        new_labels = [*self.relabelling.added, *self.relabelling.renamed.values()]
        if back := [label for label in new_labels if label in rejected.tagger.labels]:
            return f"It has the new labels of version {number}, which was rolled back: {listed(back, 5)}."
        small = _SMALL_CHANGE * self.new.labelled_count
        apart = _distance(self.new, rejected, small)
        if apart >= _distance(self.new, self.old, small) or apart > max(
            small, _distance(rejected, self.old, small) / 2
        ):
            return None
        return f"It has nearly the data and settings of version {number}, which was rolled back."


def _distance(first: Contender, second: Contender, small: float) -> float:
    """The documents that only one of them has, or has so labelled. Other settings add more than `small`."""
    if first.kept and second.kept:
        documents = pl.concat([read_table(first.kept.labelled), read_table(second.kept.labelled)])
    else:
        documents = pl.concat([first.trained, second.trained]).to_frame()
    recipes = [read_json(each.model.training)["recipe"] for each in (first, second)]
    # Not the scorer: its default has changed, and that must not let a rejected export back in.
    return int(documents.is_unique().sum()) + (small + 1) * bool(differences(*recipes) - {"scorer"})
