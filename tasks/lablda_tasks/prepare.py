"""Tasks from a source to tokens and a label plan. Core stages are imported only when there is work to do."""

import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from lablda_core.settings import (
    LabelSettings,
    SourceSettings,
    SplitSettings,
    TokenSettings,
    VocabularySettings,
)
from lablda_core.stages.prepared import Prepared
from lablda_core.versions.folders import Sealed, digest, file_digest, new_partial
from lablda_tasks.job import Job, stage
from lablda_tasks.keys import stage_key
from lablda_tasks.sources import for_tagging

MODULE = "stages.prepare"


@dataclass(frozen=True)
class Shard:
    path: Path
    digest: str


@dataclass(frozen=True)
class Ingested:
    inputs: list[dict[str, str]]
    shards: list[Shard]


@dataclass(frozen=True)
class Corpus:
    """All that training reads, and one digest of it."""

    inputs: list[dict[str, str]]
    prepared: Prepared
    digest: str

    @classmethod
    def of(cls, ingested: Ingested, sides: Sealed, tokens: list[Sealed], words: Sealed) -> "Corpus":
        shards = ingested.shards
        prepared = Prepared([s.path for s in shards], [t.path for t in tokens], sides.path, words.path)
        digests = [shard.digest for shard in shards] + [folder.digest for folder in tokens]
        return cls(ingested.inputs, prepared, digest(digests, sides.digest, words.digest))


@stage
def ingest(job: Job, labelled: bool = True) -> Ingested:
    """Read each new or changed part of the source into Parquet shards."""
    from lablda_core.corpus import locate, require_labels

    settings = job.settings.only(SourceSettings)
    settings = settings if labelled else for_tagging(settings)

    def read(build: Callable[[Any], Sealed], new: Iterable[Any]) -> list[Sealed]:
        if labelled:
            require_labels(parts, settings)
        return job.spread(build, new)

    scratch = new_partial(job.workspace.cache / "download")
    try:
        parts = locate(job.source, settings, scratch)
        marks = [part.fingerprint() for part in parts]
        wanted = [
            (stage_key(f"{MODULE}.ingest", settings, mark), _later("ingest", part, mark, settings))
            for part, mark in zip(parts, marks, strict=True)
        ]
        entries = job.cache.get_many("ingest", wanted, read)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return Ingested(
        [{"name": part.name, "fingerprint": mark} for part, mark in zip(parts, marks, strict=True)],
        [
            Shard(entry.path / name, content)
            for entry in entries
            for name, content in sorted(entry.files.items())
            if name.endswith(".parquet")
        ],
    )


@stage
def split(job: Job, ingested: Ingested) -> Sealed:
    """Put each document on the training or the test side."""
    settings = job.settings.only(SplitSettings)
    key = stage_key(f"{MODULE}.split", settings, [shard.digest for shard in ingested.shards])
    return job.cache.get("split", key, _later("split", [shard.path for shard in ingested.shards], settings))


@stage
def tokenise(job: Job, ingested: Ingested) -> list[Sealed]:
    """Cut the text of each new shard into words."""
    settings = job.settings.only(TokenSettings)
    wanted = [
        (stage_key(f"{MODULE}.tokenise", settings, shard.digest), _later("tokenise", shard.path, settings))
        for shard in ingested.shards
    ]
    return job.cache.get_many("tokenise", wanted, job.spread)


@stage
def vocabulary(job: Job, sides: Sealed, tokens: list[Sealed]) -> Sealed:
    """Choose the model's words from the training documents."""
    token_settings, settings = job.settings.only(TokenSettings), job.settings.only(VocabularySettings)
    unlabelled = job.settings.train_unlabelled
    inputs = (token_settings.model_dump(), unlabelled, sides.digest, [t.digest for t in tokens])
    key = stage_key(f"{MODULE}.vocabulary", settings, *inputs)
    fill = _later("vocabulary", sides.path, [t.path for t in tokens], token_settings, settings)
    return job.cache.get("vocabulary", key, partial(fill, train_unlabelled=unlabelled))


@stage
def labels(job: Job, corpus: Corpus) -> Sealed:
    """Merge variants of a label, and prune the labels that cannot be learned."""
    settings = job.settings.only(LabelSettings)
    # The rules count by their content, wherever the file is.
    rules = settings.label_rules and file_digest(settings.label_rules)
    others = settings.model_copy(update={"label_rules": None})
    key = stage_key(f"{MODULE}.labels", others, rules, corpus.digest)
    return job.cache.get("labels", key, _later("labels", corpus.prepared, settings))


def _later(function: str, *arguments: Any) -> partial[None]:
    """A call of a core stage that lacks only its output folder, and can be sent to a worker."""
    return partial(_call, function, *arguments)


def _call(function: str, *arguments: Any, **options: Any) -> None:
    getattr(import_module(f"lablda_core.{MODULE}"), function)(*arguments, **options)
