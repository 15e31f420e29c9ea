"""The versions of one named model.

A version exists from the moment its folder is renamed into place, and its record says whether it became
current. So one rename commits a run, and the stable paths are only copies that `sync` can always repair.
"""

import re
import shutil
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from lablda_core.errors import InputError
from lablda_core.files import atomic_path, file_digest, read_json, write_json
from lablda_core.workspace.artifacts import Artifact, discard, read_artifact, sweep_partials
from lablda_core.workspace.locks import locked
from lablda_core.workspace.outputs import File, Output

if TYPE_CHECKING:
    import polars as pl

    from lablda_core.tagger import Tagger


class Model(Output):
    model = File("model.lablda")
    trained = File("trained.parquet")  # the fingerprints of the documents that it was trained and tuned on
    training = File("training.json")

    @property
    def model_files(self) -> tuple[Path, ...]:
        return self.model, self.trained, self.training

    def copy_model(self, target: "Model") -> None:
        for path in self.model_files:
            shutil.copyfile(path, target.path / path.name)

    def trained_on(self) -> "pl.Series":
        from lablda_core.tables import read_table

        return read_table(self.trained).filter("trained")["fingerprint"]

    def load(self) -> "Tagger":
        from lablda_core.tagger import Tagger

        return Tagger.load(self.model)


class Decision(Output):
    """What was decided about a model, and what is kept of its corpus to judge later models by."""

    record = File("record.json")
    held_out = File("held_out.parquet")  # some test documents, or training documents if there are none
    labelled = File("labelled.parquet")  # each labelled document's fingerprint and tags

    def copy_decision(self, target: "Decision") -> None:
        for path in (self.record, self.held_out, self.labelled):
            shutil.copyfile(path, target.path / path.name)


class VersionFiles(Model, Decision):
    predictions = File("predictions.parquet")
    label_map = File("label_map.parquet")


class Report(Output):
    page = File("report.html")
    metrics = File("metrics.json")


@dataclass(frozen=True)
class Version:
    number: int
    artifact: Artifact
    record: dict[str, Any]

    @property
    def files(self) -> VersionFiles:
        return VersionFiles().describe(self.artifact.path, [self.artifact])

    @property
    def digest(self) -> str:
        return self.artifact.digest

    def has_model(self) -> bool:
        return all(self.artifact.holds(path.name) for path in self.files.model_files)


class _Choices(NamedTuple):
    """What `promote` and `rollback` have been told."""

    version: int  # the last one chosen
    latest: int  # at that time
    accepted: list[int]
    rejected: list[int]


class VersionStore:
    """Whoever changes a store holds its lock. Reading needs none."""

    def __init__(self, models: Path, reports: Path) -> None:
        self.name = models.name
        self.models = models
        self.reports = reports
        self.current_model = models / "current.lablda"
        self.current_report = reports / "current.html"
        self.corrections = models / "corrections.parquet"
        self.suspects = reports / "suspect_labels.xlsx"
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
        versions, choices = self.versions(), self._choices()
        promoted = [version for version in versions if version.record["promoted"]]
        since = [version for version in promoted if version.number > choices.latest]
        picked = [version for version in versions if version.number == choices.version]
        return next(reversed(since or picked or promoted or versions), None)

    def rejected(self) -> list[Version]:
        """The versions that the user has gone back from."""
        rejected = self._choices().rejected
        return [version for version in self.versions() if version.number in rejected]

    def previous(self) -> Version | None:
        """The last version before the current one that was in use, and that nobody went back from."""
        current, choices = self.current(), self._choices()
        for version in reversed(self.versions()):
            was_used = version.record["promoted"] or version.number in choices.accepted
            is_earlier = current and version.number < current.number
            if is_earlier and was_used and version.number not in choices.rejected and version.has_model():
                return version
        return None

    def is_held_back(self, version: Version) -> bool:
        return not (version.record["promoted"] or version.number in self._choices().accepted)

    def locked(self) -> AbstractContextManager[None]:
        return locked(self.models / ".lock", f"Waiting while a version of {self.name} is published")

    def next_number(self) -> int:
        return max(self._numbers(self.models), default=0) + 1

    def folder(self, number: int) -> Path:
        return self.models / _folder_name(number)

    def report(self, number: int) -> Report:
        return Report.at(self.reports / _folder_name(number))

    def batch_report(self, number: int) -> Path:
        return self.reports / "batches" / f"{number:06d}.html"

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
        choices, current = self._choices(), self.current()
        passed = [
            each for each in versions.values() if current and version.number < each.number <= current.number
        ]
        rejected = {*choices.rejected, *(each.number for each in passed if not self.is_held_back(each))}
        accepted = {*choices.accepted, version.number}
        chosen = _Choices(
            version.number, max(versions), sorted(accepted), sorted(rejected - {version.number})
        )
        write_json(self._choice, chosen._asdict())
        self.sync()
        return version

    def roll_back(self) -> Version:
        if previous := self.previous():
            return self.promote(previous.number)
        raise InputError(f"{self.name!r} has no earlier version to go back to: see `lablda history`.")

    def sync(self) -> None:
        """Make the stable paths show the current version."""
        if current := self.current():
            _mirror(current.files.model, self.current_model)
            _mirror(self.report(current.number).page, self.current_report)

    def trim(self, keep: int) -> int:
        """Remove all but the newest `keep` versions, and those still needed. Returns the bytes freed.

        Without the latest, or the last one that was rolled back from, the next run would undo a rollback.
        """
        # Counted by folder, so that a recent model outlives damage to its record.
        kept = set(self._numbers(self.models)[-max(keep, 1) :])
        needed = (self.current(), self.previous(), self.latest(), *self.rejected()[-1:])
        kept |= {version.number for version in needed if version}
        freed = 0
        for parent in (self.models, self.reports):
            sweep_partials(parent)
            old = set(self._numbers(parent)) - kept
            freed += sum(discard(parent / _folder_name(number)) for number in old)
        return freed

    def _choices(self) -> _Choices:
        try:
            stored = read_json(self._choice)
            version, latest = int(stored["version"]), int(stored["latest"])
            if "rejected" in stored:
                return _Choices(version, latest, list(stored["accepted"]), list(stored["rejected"]))
        except (OSError, ValueError, KeyError, TypeError):
            return _Choices(0, 0, [], [])
        # The first release stored only the last choice, which passed over any promoted version after it.
        passed = [each for each in self.versions() if version < each.number <= latest]
        return _Choices(
            version, latest, [version], [each.number for each in passed if each.record["promoted"]]
        )

    def _numbers(self, parent: Path) -> list[int]:
        names = (path.name for path in parent.glob("v*"))
        return sorted(int(name[1:]) for name in names if re.fullmatch(r"v[0-9]{4,}", name))

    def _read(self, number: int) -> Version | None:
        artifact, record = read_artifact(self.folder(number)), VersionFiles.at(self.folder(number)).record
        if artifact and artifact.holds(record.name):
            with suppress(FileNotFoundError):  # Another process may be trimming it.
                return Version(number, artifact, read_json(record))
        return None


def _folder_name(number: int) -> str:
    return f"v{number:04d}"


def _mirror(file: Path, target: Path) -> None:
    """Copy an artifact's file, unless it is damaged or `target` is equal to it."""
    artifact = read_artifact(file.parent)
    if not artifact or (target.is_file() and file_digest(target) == artifact.files.get(file.name)):
        return
    if artifact.holds(file.name):
        with atomic_path(target) as unfinished:
            shutil.copyfile(file, unfinished)
