"""From a source's parts to shards, sides, tokens, word counts and a label plan."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from lablda_core.archive import write_archive
from lablda_core.corpus import Part, assign_split, text_fingerprints
from lablda_core.errors import TransientError
from lablda_core.labels import plan_labels
from lablda_core.settings import (
    LabelSettings,
    SourceSettings,
    SplitSettings,
    TokenSettings,
    VocabularySettings,
)
from lablda_core.stages.files import (
    WordCounts,
    block_path,
    may_train,
    read_documents,
    read_table,
    rows_where,
    write_json,
)
from lablda_core.stages.prepared import Prepared
from lablda_core.text import tokeniser
from lablda_core.text.tokens import Tokens
from lablda_core.text.vocabulary import learn_vocabulary

_BLOCK_TOKENS = 3_000_000
_BLOCK_DOCUMENTS = 50_000


def ingest(part: Part, fingerprint: str, settings: SourceSettings, out: Path) -> None:
    """Write one part as Parquet shards. `fingerprint` is what the part was when the work was ordered."""
    try:
        for number, documents in enumerate(part.read(settings)):
            marked = documents.with_columns(text_fingerprints(documents["text"]), has_text=tokeniser.HAS_TEXT)
            marked.write_parquet(out / f"{number:05}.parquet", compression="lz4")
    finally:
        # Also after an error: a half-written file is worth another try.
        if part.fingerprint() != fingerprint:
            raise TransientError(f"{part.name} changed while it was being read.")


def split(shards: list[Path], settings: SplitSettings, out: Path) -> None:
    """Call each document train, test, unlabelled or dropped."""
    place = {"row": pl.int_range(pl.len(), dtype=pl.Int32)}
    documents = pl.concat(
        read_table(shard, "id", "labels", "split", "fingerprint", "has_text").with_columns(
            shard=pl.lit(number, pl.Int32), **place
        )
        for number, shard in enumerate(shards)
    ).rechunk()
    sides = assign_split(documents, settings)
    documents.with_columns(sides).drop("has_text").write_parquet(out / "documents.parquet")


def tokenise(shard: Path, settings: TokenSettings, out: Path) -> None:
    tokeniser.tokenise(tokeniser.documents_of(read_table(shard)), settings, pl.thread_pool_size()).save(out)


def vocabulary(
    split: Path,
    tokens: list[Path],
    token_settings: TokenSettings,
    settings: VocabularySettings,
    out: Path,
    *,
    train_unlabelled: bool = False,
) -> None:
    """Learn the words from the training documents, and count them in every document."""
    documents = read_documents(split, "split", "fingerprint")
    is_training = documents.select(may_train(train_unlabelled)).to_series().to_numpy()
    is_new = ~is_training
    learned = learn_vocabulary(
        lambda: (block.select(is_training[rows]) for rows, block in _blocks(tokens)), token_settings, settings
    )
    write_archive(out / "vocabulary.zip", learned.to_members())

    lengths, unknown = [], np.zeros(2, np.int64)
    for number, (rows, block) in enumerate(_blocks(tokens)):
        bags = learned.encode(block)
        entries = pl.DataFrame({"word": bags.indices, "count": bags.data})
        entries.write_parquet(block_path(out, number), compression="lz4", statistics=False)
        lengths.append(
            pl.DataFrame({"entries": np.diff(bags.indptr), "words": bags.sum(axis=1).astype(np.int32)})
        )
        unknown += learned.unknown_tokens(block.select(is_new[rows]))
    pl.concat(lengths, rechunk=True).write_parquet(out / "lengths.parquet")
    about = {
        "blocks": list(map(len, lengths)),
        "words": len(learned),
        "unknown_word_rate": unknown[0] / unknown[1] if unknown[1] else None,
        "settings": token_settings.model_dump(mode="json") | settings.model_dump(mode="json"),
    }
    write_json(out / "counts.json", about)


def labels(prepared: Prepared, settings: LabelSettings, out: Path) -> None:
    """Merge and prune the training documents' labels."""
    documents, counts = read_documents(prepared.split, "labels", "split"), WordCounts(prepared)
    training = rows_where(documents["split"] == "train")
    plan = plan_labels(
        documents["labels"].gather(training), lambda rows: counts.take(training[rows]), settings
    )
    (out / "plan.json").write_text(plan.to_json(), encoding="utf-8")
    plan.table.write_parquet(out / "label_map.parquet")


def _blocks(folders: list[Path]) -> Iterator[tuple[slice, Tokens]]:
    """Small shards are joined, since each block pays once for looking up its words."""
    waiting: list[Tokens] = []
    first = documents = tokens = 0
    for place, folder in enumerate(folders, 1):
        waiting.append(Tokens.load(folder))
        documents, tokens = documents + len(waiting[-1]), tokens + len(waiting[-1].ids)
        if documents and (tokens >= _BLOCK_TOKENS or documents >= _BLOCK_DOCUMENTS or place == len(folders)):
            yield slice(first, first + documents), Tokens.join(waiting)
            waiting, first, documents, tokens = [], first + documents, 0, 0
