"""From a source to Parquet shards, file by file."""

from collections.abc import Callable, Iterator
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import polars as pl

from lablda_core import corpus
from lablda_core.corpus.documents import OTHER_COLUMNS, other_columns
from lablda_core.corpus.observations import Observations
from lablda_core.corpus.reading import Reading
from lablda_core.corpus.split import text_fingerprints
from lablda_core.errors import InputError, TransientError
from lablda_core.files import read_json, write_json
from lablda_core.pipeline.stage import Stage, Step
from lablda_core.pipeline.stages.locate import Source, check_unchanged
from lablda_core.settings import GroupSettings, SourceSettings
from lablda_core.tables import read_table
from lablda_core.text import HAS_TEXT
from lablda_core.workspace.artifacts import digest, read_artifact
from lablda_core.workspace.outputs import File, Output


class Shards(Output):
    """A folder for each part, with its corpus frames, and beside each the columns that were not needed."""

    seen = File("seen.json")
    skipped = File("skipped.json")  # for a source to tag: why files of this part could not be read

    def write(self, number: int, documents: pl.DataFrame) -> None:
        if (others := other_columns(documents)).width:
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

    def observations(self) -> Iterator[Observations]:
        return (Observations.from_json(read_json(part.seen)) for part in self.pieces())

    def columns(self, *names: str) -> pl.DataFrame:
        """Of all documents, with each one's `shard` and `row`."""
        return pl.concat(
            read_table(shard, *names).with_columns(
                shard=pl.lit(number, pl.Int32), row=pl.int_range(pl.len(), dtype=pl.Int32)
            )
            for number, (shard, _) in enumerate(self.files)
        ).rechunk()

    def take(self, places: pl.DataFrame, *columns: str) -> pl.DataFrame:
        """The documents at each `shard` and `row`."""
        by_shard = places.group_by("shard", maintain_order=True).agg("row").iter_rows()
        return pl.concat(
            (read_table(self.files[shard][0], *columns)[rows] for shard, rows in by_shard), rechunk=True
        )

    def other_columns(self, shard: int) -> pl.DataFrame:
        """The source's columns beside the text, in the shard's order. Those that Parquet spared are empty."""
        path = self.files[shard][0].with_suffix(".arrow")
        return pl.read_ipc(path.read_bytes()) if path.exists() else pl.DataFrame()


class _Settings(SourceSettings, GroupSettings):
    pass


@Stage
def ingest(step: Step[_Settings], source: Source) -> Shards:
    """Read each new or changed part of the source into Parquet shards."""
    reading = source.reading.changed(kept_columns=step.settings.grouping_columns * source.labelled)
    read, how = _read if source.labelled else _read_what_can_be, (step.settings.only(SourceSettings), reading)
    try:
        pieces = [
            ((mark, source.labelled, source.reading), partial(_unless_changed, read, part, mark, *how))
            for part, mark in source.fingerprints.items()
        ]
        return step.each(Shards, pieces)
    except TransientError:
        del source.fingerprints  # so that the next attempt looks at the source again
        raise


def _unless_changed(read: Callable[..., None], part: corpus.Part, fingerprint: str, *arguments: Any) -> None:
    try:
        read(part, *arguments)
    finally:
        check_unchanged(part, fingerprint)  # also after an error: a half-written file is worth another try


def _read(part: corpus.Part, settings: SourceSettings, reading: Reading, out: Shards) -> None:
    seen = Observations()
    for number, documents in enumerate(corpus.read_part(part, settings, reading, seen)):
        out.write(number, documents)
    write_json(out.seen, vars(seen))


def _read_what_can_be(part: corpus.Part, settings: SourceSettings, trained: Reading, out: Shards) -> None:
    """Read documents to tag, each with its file's name. A bad or empty file is left out whole, and noted."""
    problems: list[str] = []
    rows, seen = 0, Observations()
    try:
        for number, documents in enumerate(corpus.read_new(part, settings, trained, seen, problems.append)):
            out.write(number, documents.with_columns(source=part.file_names))
            rows += len(documents)
    except InputError as error:
        problems.append(str(error))
        for written in list(out.path.iterdir()):
            written.unlink()
    write_json(out.seen, vars(seen))
    write_json(out.skipped, problems if rows or problems else [f"{part.name} holds no documents."])
