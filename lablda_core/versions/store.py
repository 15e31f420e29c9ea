"""The versions of one named model.

A version exists from the moment its folder is renamed into place, and its record says whether it became
current. So one rename commits a run, and the stable paths are only copies that `sync` can always repair.
"""

import json
import re
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lablda_core.errors import InputError
from lablda_core.files import atomic_path
from lablda_core.versions.folders import (
    Sealed,
    build_sealed,
    discard,
    file_digest,
    read_seal,
    sweep_partials,
)

MODEL = "model.lablda"
MODEL_FILES = (MODEL, "trained.parquet", "training.json")
REPORT = "report.html"
RECORD = "record.json"


@dataclass(frozen=True)
class Version:
    number: int
    folder: Sealed
    record: dict[str, Any]

    def has_model(self) -> bool:
        return all(map(self.folder.holds, MODEL_FILES))


class VersionStore:
    """Whoever changes a store holds the workspace's lock. Reading needs none."""

    def __init__(self, models: Path, reports: Path) -> None:
        self.name = models.name
        self.models = models
        self.reports = reports
        self.current_model = models / "current.lablda"
        self.current_report = reports / "current.html"
        self._choice = models / "chosen.json"

    def create(self) -> None:
        """Call before writing a report: the readers skip reports/NAME only if data/models/NAME exists."""
        self.models.mkdir(parents=True, exist_ok=True)

    def versions(self) -> list[Version]:
        """Oldest first."""
        found = (self._read(number) for number in self._numbers(self.models))
        return [version for version in found if version]

    def latest(self) -> Version | None:
        return next(reversed(self.versions()), None)

    def current(self) -> Version | None:
        """The newest promoted version, unless the user has chosen another since it was made."""
        versions = self.versions()
        try:
            choice = json.loads(self._choice.read_bytes())
            chosen, latest_then = int(choice["version"]), int(choice["latest"])
        except (OSError, ValueError, KeyError, TypeError):
            chosen, latest_then = 0, 0
        promoted = [version for version in versions if version.record["promoted"]]
        since = [version for version in promoted if version.number > latest_then]
        picked = [version for version in versions if version.number == chosen]
        return next(reversed(since or picked or promoted or versions), None)

    def next_number(self) -> int:
        return max(self._numbers(self.models), default=0) + 1

    def report_folder(self, number: int) -> Path:
        return self.reports / _folder_name(number)

    def save(self, record: dict[str, Any], key: str, files: Iterable[Path]) -> Version:
        """Commit, or repair, the version that `record` describes. `key` names what it was made from."""

        def fill(out: Path) -> None:
            for path in files:
                shutil.copyfile(path, out / path.name)
            (out / RECORD).write_text(json.dumps(record, indent=1))

        folder = self.models / _folder_name(record["version"])
        return Version(record["version"], build_sealed(folder, key, fill, durable=True), record)

    def promote(self, number: int | None = None) -> Version:
        """Make a version current; by default, the latest."""
        versions = {version.number: version for version in self.versions()}
        if not versions:
            raise InputError(f"The model {self.name!r} has no versions yet: `lablda run` makes one.")
        version = versions.get(max(versions) if number is None else number)
        if version is None:
            raise InputError(f"{self.name!r} has no version {number}: see `lablda history`.")
        if not version.has_model():
            raise InputError(f"Version {version.number} of {self.name!r} is damaged: choose another.")
        with atomic_path(self._choice) as unfinished:
            unfinished.write_text(json.dumps({"version": version.number, "latest": max(versions)}))
        self.sync()
        return version

    def roll_back(self) -> Version:
        """Return to the last version before the current one, passing over those that were held back."""
        current = self.current()
        for version in reversed(self.versions()):
            if current and version.number < current.number and version.record["promoted"]:
                return self.promote(version.number)
        raise InputError(f"{self.name!r} has no earlier version to go back to: see `lablda history`.")

    def sync(self) -> None:
        """Make the stable paths show the current version."""
        current = self.current()
        if current is None:
            return
        _mirror(current.folder, MODEL, self.current_model)
        if report := read_seal(self.report_folder(current.number)):
            _mirror(report, REPORT, self.current_report)

    def trim(self, keep: int) -> int:
        """Remove all but the newest `keep` versions and the current one. Returns the bytes freed.

        The latest always stays: without it, the next run would make it again and undo a rollback.
        """
        # Counted by folder, so that a recent model outlives damage to its record.
        kept = set(self._numbers(self.models)[-max(keep, 1) :])
        kept |= {version.number for version in (self.current(), self.latest()) if version}
        freed = 0
        for parent in (self.models, self.reports):
            sweep_partials(parent)
            old = set(self._numbers(parent)) - kept
            freed += sum(discard(parent / _folder_name(number)) for number in old)
        return freed

    def _numbers(self, parent: Path) -> list[int]:
        names = (path.name for path in parent.glob("v*"))
        return sorted(int(name[1:]) for name in names if re.fullmatch(r"v[0-9]{4,}", name))

    def _read(self, number: int) -> Version | None:
        folder = read_seal(self.models / _folder_name(number))
        if folder and folder.holds(RECORD):
            with suppress(FileNotFoundError):  # Another process may be trimming it.
                return Version(number, folder, json.loads((folder.path / RECORD).read_bytes()))
        return None


def _folder_name(number: int) -> str:
    return f"v{number:04d}"


def _mirror(folder: Sealed, name: str, target: Path) -> None:
    up_to_date = target.is_file() and file_digest(target) == folder.files.get(name)
    if not up_to_date and folder.holds(name):
        with atomic_path(target) as unfinished:
            shutil.copyfile(folder.path / name, unfinished)
