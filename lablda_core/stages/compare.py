"""Set a new model against the current one: is it clearly worse, and what has changed?"""

from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from lablda_core.evaluation.ranking import average_precisions, true_ranks
from lablda_core.scoring.evidence import Evidence
from lablda_core.scoring.examples import label_matrix
from lablda_core.stages.files import MODEL, evenly, read_documents, read_table, rows_where
from lablda_core.stages.prepared import Prepared
from lablda_core.tagger import Tagger
from lablda_core.text.tokeniser import documents_of

_MOST_DOCUMENTS = 3000
_SMALLEST_LOSS = 0.01
_TOP_WORDS = 10


def compare(
    prepared: Prepared, candidate: Path, current: Path, threads: int | None = None
) -> dict[str, Any] | None:
    """Both models' LRAP on test documents that neither trained on; None if there are no such documents.

    Clearly worse means a loss beyond both 0.01 and two standard errors of the paired difference.
    """
    documents = read_documents(prepared.split, "split", "fingerprint", "shard", "row")
    seen = pl.concat([_trained(candidate), _trained(current)]).implode()
    unseen = rows_where((documents["split"] == "test") & ~documents["fingerprint"].is_in(seen))
    if not len(unseen):
        return None
    by_shard = documents[evenly(unseen, _MOST_DOCUMENTS)].group_by("shard", maintain_order=True).agg("row")
    frames = [read_table(prepared.shards[shard])[rows] for shard, rows in by_shard.iter_rows()]
    # Shards of text and of ready-made tokens cannot share a frame.
    kinds = ([frame for frame in frames if ("tokens" in frame) == tokens] for tokens in (False, True))
    frames = [pl.concat(kind, rechunk=True) for kind in kinds if kind]

    new, old = (
        np.concatenate([_precisions(tagger, frame, threads) for frame in frames])
        for tagger in (Tagger.load(candidate / MODEL), Tagger.load(current / MODEL))
    )
    loss = old - new
    noise = 2 * loss.std() / np.sqrt(max(len(loss) - 1, 1))
    return {
        "documents": len(loss),
        "candidate": float(new.mean()),
        "current": float(old.mean()),
        "clearly_worse": bool(len(loss) > 1 and loss.mean() > max(_SMALLEST_LOSS, noise)),
    }


def changes(candidate: Path, current: Path) -> dict[str, Any]:
    """The training documents, labels and top words that came and went."""
    new, old = Tagger.load(candidate / MODEL), Tagger.load(current / MODEL)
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


def _trained(model: Path) -> pl.Series:
    return read_table(model / "trained.parquet").filter("trained")["fingerprint"]


def _precisions(tagger: Tagger, frame: pl.DataFrame, threads: int | None) -> np.ndarray:
    """Each document's average precision. A label that the model lacks is a miss, so pruning gains nothing."""
    labels = tagger.plan.apply(frame["labels"], keep_unknown=True)
    truth = label_matrix(labels, tagger.labels)

    def score(evidence: Evidence) -> np.ndarray:
        return average_precisions(*true_ranks(truth[evidence.rows].toarray(), tagger.ranker.scores(evidence)))

    batches = tagger.ranker.witnesses.in_batches(score, tagger.encode(documents_of(frame), threads), threads)
    return np.concatenate(batches) * truth.sum(axis=1) / labels.list.len().clip(1).to_numpy()


def _top_words(tagger: Tagger) -> dict[str, list[str]]:
    words = tagger.vocabulary.words.to_numpy()
    ranked = tagger.topics.top_words(_TOP_WORDS, by_label=True)
    return {label: words[top].tolist() for label, top in zip(tagger.labels, ranked, strict=True)}
