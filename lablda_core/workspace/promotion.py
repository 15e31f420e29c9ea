"""Set a new model against the current one: is it clearly worse, and what has changed?"""

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from lablda_core.tables import read_table
from lablda_core.workspace.artifacts import digest
from lablda_core.workspace.versions import Model, Version, VersionStore

if TYPE_CHECKING:
    from lablda_core.tagger import Tagger

MOST_DOCUMENTS = 3000
_SMALLEST_LOSS = 0.01
_TOP_WORDS = 10


def already_made(store: VersionStore, candidate: str) -> Version | None:
    """The latest version, if it is this candidate. Asking the current one would undo a rollback."""
    latest = store.latest()
    return latest if latest and latest.record.get("candidate") == candidate else None


def basis_for(store: VersionStore, candidate: str) -> str:
    """A digest of the history that a candidate is judged in. Once it is a version, that stays as it was."""
    if same := already_made(store, candidate):
        return same.record["basis"]
    current = store.current()
    return digest(store.name, store.next_number(), current and current.artifact.digest)


def is_unseen(fingerprints: pl.Series, *models: Model) -> pl.Series:
    return ~fingerprints.is_in(pl.concat(map(_trained, models)).implode())


def compare(
    frames: list[pl.DataFrame], candidate: Model, current: Model, threads: int | None = None
) -> dict[str, Any] | None:
    """Both models' LRAP on corpus frames that neither trained on; None if there are none.

    Clearly worse means a loss beyond both 0.01 and two standard errors of the paired difference.
    """
    if not frames:
        return None
    new, old = (
        np.concatenate([_precisions(tagger, frame, threads) for frame in frames])
        for tagger in (candidate.load(), current.load())
    )
    loss = old - new
    noise = 2 * loss.std() / np.sqrt(max(len(loss) - 1, 1))
    return {
        "documents": len(loss),
        "candidate": float(new.mean()),
        "current": float(old.mean()),
        "clearly_worse": bool(len(loss) > 1 and loss.mean() > max(_SMALLEST_LOSS, noise)),
    }


def changes(candidate: Model, current: Model) -> dict[str, Any]:
    """The training documents, labels and top words that came and went."""
    new, old = candidate.load(), current.load()
    now, before = _trained(candidate), _trained(current)
    kept = int(now.is_in(before.implode()).sum())
    new_words, old_words = _top_words(new), _top_words(old)
    moved = [
        {
            "label": label,
            "entered": [word for word in words if word not in old_words[label]],
            "left": [word for word in old_words[label] if word not in words],
        }
        for label, words in new_words.items()
        if label in old_words and set(words) != set(old_words[label])
    ]
    return {
        "documents_added": len(now) - kept,
        "documents_removed": len(before) - kept,
        "labels_added": sorted(new_words.keys() - old_words.keys()),
        "labels_removed": sorted(old_words.keys() - new_words.keys()),
        "top_words": sorted(moved, key=lambda change: -len(change["entered"])),
    }


def _trained(model: Model) -> pl.Series:
    return read_table(model.trained).filter("trained")["fingerprint"]


def _precisions(tagger: "Tagger", frame: pl.DataFrame, threads: int | None) -> np.ndarray:
    """Each document's average precision: 0 if the model's rules drop all its labels."""
    verdicts = tagger.evaluate(tagger.encode(frame, threads), frame["labels"], threads).verdicts
    precisions = np.zeros(len(frame))
    has_labels = tagger.plan.apply(frame["labels"], keep_unknown=True).list.len().to_numpy() > 0
    precisions[has_labels] = verdicts[tagger.settings.scorer]["average_precision"]
    return precisions


def _top_words(tagger: "Tagger") -> dict[str, list[str]]:
    words = tagger.vocabulary.words.to_numpy()
    ranked = tagger.topics.top_words(_TOP_WORDS, by_label=True)
    return {label: words[top].tolist() for label, top in zip(tagger.labels, ranked, strict=True)}
