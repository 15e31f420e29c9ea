"""From a source to Parquet shards, file by file."""

import shutil
from collections.abc import Callable
from functools import cached_property, partial
from itertools import groupby
from pathlib import Path
from typing import Any, Self

import polars as pl

from lablda_core import corpus
from lablda_core.corpus.documents import OTHER_COLUMNS
from lablda_core.corpus.split import text_fingerprints
from lablda_core.errors import InputError, TransientError
from lablda_core.files import read_json, write_json
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.settings import SourceSettings
from lablda_core.tables import read_table
from lablda_core.text import HAS_TEXT
from lablda_core.workspace.artifacts import digest, new_partial, read_artifact
from lablda_core.workspace.outputs import File, Output


class Source:
    """A source's parts as they are now. As a context, it removes what was downloaded or unpacked."""

    def __init__(self, address: str | None, settings: SourceSettings, scratch: Path, labelled: bool) -> None:
        self.labelled = labelled  # or else it is an inbox, of documents to tag
        self._locate = partial(corpus.locate, address, settings, scratch, not labelled)
        self._scratch = scratch

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        shutil.rmtree(self._scratch, ignore_errors=True)

    @cached_property
    def fingerprints(self) -> dict[corpus.Part, str]:
        return {part: part.fingerprint() for part in self._locate()}

    @property
    def digest(self) -> str:
        return digest(list(self.fingerprints.values()), self.labelled)


class Shards(Output):
    """A folder for each part, with its corpus frames, and beside each the columns that were not needed."""

    skipped = File("skipped.json")  # for a source to tag: why files of this part could not be read

    def write(self, number: int, documents: pl.DataFrame) -> None:
        if OTHER_COLUMNS in documents:
            others = documents[OTHER_COLUMNS].struct.unnest()
            others.write_ipc(self.path / f"{number:05}.arrow", compression="lz4")
        documents.drop(OTHER_COLUMNS, strict=False).with_columns(
            text_fingerprints(documents["text"]), has_text=HAS_TEXT
        ).write_parquet(self.path / f"{number:05}.parquet", compression="lz4")

    @cached_property
    def files(self) -> list[tuple[Path, str]]:
        """Each shard with its digest."""
        return [
            (artifact.path / name, content)
            for artifact in filter(None, map(read_artifact, self.paths))
            for name, content in sorted(artifact.files.items())
            if name.endswith(".parquet")
        ]

    @property
    def digest(self) -> str:
        # Without the other columns, or a new date in each export would train a new model.
        return digest([content for _, content in self.files])

    @property
    def problems(self) -> list[str]:
        return [line for part in self.pieces() if part.skipped.exists() for line in read_json(part.skipped)]

    def take(self, places: pl.DataFrame) -> list[pl.DataFrame]:
        """The documents at each `shard` and `row`. Text and ready-made tokens cannot share a frame."""
        by_shard = places.group_by("shard", maintain_order=True).agg("row").iter_rows()
        frames = (read_table(self.files[shard][0])[rows] for shard, rows in by_shard)
        return [pl.concat(alike, rechunk=True) for _, alike in groupby(frames, lambda frame: frame.columns)]

    def other_columns(self, shard: int) -> pl.DataFrame:
        """The source's columns beside the text, as they were read, in the shard's order."""
        path = self.files[shard][0].with_suffix(".arrow")
        return pl.read_ipc(path.read_bytes()) if path.exists() else pl.DataFrame()


@Stage
def locate(step: Step[SourceSettings], labelled: bool) -> Source:
    """Fetch or list the source's files, and hash them."""
    source = Source(step.job.source, step.settings, new_partial(step.job.cache.folder / "download"), labelled)
    step.progress(f"Found {len(source.fingerprints):,} parts", 0, 0)
    return source


@Stage
def ingest(step: Step[SourceSettings], source: Source) -> Shards:
    """Read each new or changed part of the source into Parquet shards."""
    parts, labelled = source.fingerprints, source.labelled
    read = _read if labelled else _read_what_can_be
    try:
        if labelled:
            corpus.require_labels(list(parts), step.settings)
        pieces = [
            ((mark, labelled), partial(_unless_changed, read, part, mark, step.settings))
            for part, mark in parts.items()
        ]
        return step.each(Shards, pieces)
    except TransientError:
        del source.fingerprints  # so that the next attempt looks at the source again
        raise


def _unless_changed(read: Callable[..., None], part: corpus.Part, fingerprint: str, *arguments: Any) -> None:
    try:
        read(part, *arguments)
    finally:
        # Also after an error: a half-written file is worth another try.
        if part.fingerprint() != fingerprint:
            raise TransientError(f"{part.name} changed while it was being read.")


def _read(part: corpus.Part, settings: SourceSettings, out: Shards) -> None:
    for number, documents in enumerate(part.read(settings)):
        out.write(number, documents)


def _read_what_can_be(part: corpus.Part, settings: SourceSettings, out: Shards) -> None:
    """Read documents to tag, each with its file's name. A bad or empty file is left out whole, and noted."""
    problems: list[str] = []
    rows = 0
    try:
        for number, documents in enumerate(part.read(settings, problems.append)):
            out.write(number, documents.with_columns(source=part.file_names))
            rows += len(documents)
    except InputError as error:
        problems.append(str(error))
        for written in list(out.path.iterdir()):
            written.unlink()
    write_json(out.skipped, problems if rows or problems else [f"{part.name} holds no documents."])
