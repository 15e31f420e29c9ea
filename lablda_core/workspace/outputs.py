"""Typed descriptions of artifacts. They are small, so that Prefect can pass them on and store them."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from lablda_core.workspace.artifacts import Artifact, digest, read_artifact


@dataclass
class Output:
    """A stage's folders. A subclass names their files, and knows how to read them."""

    folders: list[str] = field(default_factory=lambda: ["."])  # below the root, since a workspace may move
    checksum: str = ""

    @classmethod
    def at(cls, folder: Path) -> Self:
        return cls().within(folder)

    def within(self, root: Path) -> Self:
        self.root = root
        return self

    def describe(self, root: Path, artifacts: list[Artifact]) -> Self:
        self.folders = [artifact.path.relative_to(root).as_posix() for artifact in artifacts]
        self.checksum = digest([artifact.digest for artifact in artifacts])
        return self.within(root)

    @property
    def digest(self) -> str:
        """What the keys of later stages cover."""
        return self.checksum

    @property
    def paths(self) -> list[Path]:
        return [self.root / folder for folder in self.folders]

    @property
    def path(self) -> Path:
        (folder,) = self.folders
        return self.root / folder

    def pieces(self) -> list[Self]:
        """Each folder by itself, for a stage that works file by file."""
        return list(map(self.at, self.paths))

    def is_whole(self) -> bool:
        found = [each.digest for each in map(read_artifact, self.paths) if each and each.is_whole()]
        return digest(found) == self.checksum


class File:
    """Declares one of an output's files: the attribute gives its path."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, output: Output, _: type) -> Path:
        return output.path / self.name
