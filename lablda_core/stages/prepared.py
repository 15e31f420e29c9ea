"""Where a prepared corpus lies. A run that finds everything cached imports this and nothing heavy."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Prepared:
    shards: list[Path]  # Parquet files of corpus frames
    tokens: list[Path]  # a folder for each shard
    split: Path
    vocabulary: Path
