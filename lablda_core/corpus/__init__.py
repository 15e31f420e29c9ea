"""Reading corpora."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from lablda_core.corpus.documents import read_documents
from lablda_core.corpus.split import assign_split, text_fingerprints
from lablda_core.errors import InputError
from lablda_core.settings.source import SourceSettings

__all__ = ["Part", "assign_split", "locate", "read_corpus", "stream_corpus", "text_fingerprints"]


@dataclass(frozen=True)
class Part:
    name: str
    path: Path

    def fingerprint(self) -> str:
        return hashlib.sha256(self.name.encode() + self.path.read_bytes()).hexdigest()

    def read(self, settings: SourceSettings) -> Iterator[pl.DataFrame]:
        parquet = self.path.suffix == ".parquet"
        table = pl.read_parquet(self.path) if parquet else pl.read_csv(self.path, infer_schema=False)
        return read_documents(lambda: table.iter_slices(20_000), settings, f"{self.name}:")


def locate(source: str | None, settings: SourceSettings, scratch: Path) -> list[Part]:
    path = Path(source) if source else Path(__file__).with_name("sample.csv")
    if not path.exists():
        raise InputError(f"There is no file {source!r}.")
    return [Part(file.name, file) for file in (sorted(path.iterdir()) if path.is_dir() else [path])]


def stream_corpus(source: Any, settings: SourceSettings) -> Iterator[pl.DataFrame]:
    if isinstance(source, pl.DataFrame):
        yield from read_documents(lambda: source.iter_slices(20_000), settings)
        return
    for part in locate(source and str(source), settings, Path()):
        yield from part.read(settings)


def read_corpus(source: Any = None, **settings: Any) -> pl.DataFrame:
    return pl.concat(stream_corpus(source, SourceSettings.parse(**settings)))
