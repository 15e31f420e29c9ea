"""Tag every document, a block at a time, and note how each scorer did on the test documents."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow.parquet as pq
from scipy import sparse

from lablda_core.evaluation.verdicts import judge, verdict_table
from lablda_core.progress import Progress, silent
from lablda_core.scoring.evidence import Evidence
from lablda_core.scoring.examples import label_matrix
from lablda_core.scoring.predictions import Picks, pick, predictions_table
from lablda_core.settings import PredictSettings
from lablda_core.stages.files import MODEL, Block, WordCounts, read_documents
from lablda_core.stages.prepared import Prepared
from lablda_core.tagger import Tagger


@dataclass(frozen=True)
class _Piece:
    """All that a worker needs to tag one block."""

    model: Path
    written: int  # so that a worker never takes an earlier model at this path for this one
    block: Block
    documents: pl.DataFrame
    top_k: int
    threads: int | None


def infer(
    prepared: Prepared,
    model: Path,
    settings: PredictSettings,
    out: Path,
    *,
    spread: Callable[[Any, Any], Iterable[Any]] = map,
    threads: int | None = None,
    progress: Progress = silent,
) -> None:
    """Write predictions.parquet and verdicts.parquet. `spread` is a `map` that may run elsewhere."""
    documents, path = read_documents(prepared.split, "id", "split", "labels"), model / MODEL
    pieces = [
        _Piece(path, path.stat().st_mtime_ns, block, documents[block.rows], settings.top_k, threads)
        for block in WordCounts(prepared).blocks
    ]
    verdicts, writer = [], None
    try:
        for done, (predictions, judged) in enumerate(spread(_tag, pieces), 1):
            table = predictions.to_arrow()
            writer = writer or pq.ParquetWriter(out / "predictions.parquet", table.schema)
            writer.write_table(table)
            verdicts.append(judged)
            progress("Tagging", done, len(pieces))
    finally:
        _load.cache_clear()
        if writer:
            writer.close()
    pl.concat(verdicts, rechunk=True).write_parquet(out / "verdicts.parquet")


@lru_cache(maxsize=1)
def _load(path: Path, written: int) -> Tagger:
    return Tagger.load(path)


def _tag(piece: _Piece) -> tuple[pl.DataFrame, pl.DataFrame]:
    tagger, documents = _load(piece.model, piece.written), piece.documents
    ranker, bags = tagger.ranker, piece.block.read()
    truth = label_matrix(tagger.plan.apply(documents["labels"]), tagger.labels)
    is_scored = (documents["split"] == "test").to_numpy() & (truth.sum(axis=1) > 0)

    def tag(evidence: Evidence) -> tuple[Picks, dict[str, Any]]:
        scored, verdicts = is_scored[evidence.rows], {}
        scores = ranker.scores(evidence)
        own: sparse.csr_array = truth[evidence.rows][scored]
        for scorer in ranker.calibrations if scored.any() else ():
            theirs = (scores if scorer == tagger.settings.scorer else ranker.scores(evidence, scorer))[scored]
            verdicts[scorer] = judge(own.toarray(), theirs, ranker.choose(theirs, scorer))
        return pick(scores, ranker.choose(scores), piece.top_k), verdicts

    picks, verdicts = zip(*ranker.witnesses.in_batches(tag, bags, piece.threads), strict=True)
    rows = documents.select("id", "split", has_text=pl.col("split") != "dropped")
    judged = [
        verdict_table([batch[scorer] for batch in verdicts if batch]).with_columns(scorer=pl.lit(scorer))
        for scorer in ranker.calibrations
    ]
    return predictions_table(rows, list(picks), tagger.labels), pl.concat(judged)
