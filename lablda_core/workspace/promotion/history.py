"""Where a run stands in a model's history: whether it makes a version, and of which model."""

import logging
import os
from pathlib import Path
from typing import Any

import polars as pl

from lablda_core.addresses import absolute_source, is_url, public_name
from lablda_core.errors import InputError
from lablda_core.settings import RunSettings, SourceSettings
from lablda_core.workspace.artifacts import digest
from lablda_core.workspace.versions import Version, VersionStore

log = logging.getLogger(__name__)

_ENOUGH_SHARED = 0.1  # of the smaller corpus, for a source in another place to be the same one


def already_made(store: VersionStore, candidate: str) -> Version | None:
    """The latest version, if it is this candidate. Asking the current one would undo a rollback."""
    latest = store.latest()
    return latest if latest and latest.record.get("candidate") == candidate else None


def basis_for(store: VersionStore, candidate: str) -> str:
    """A digest of the history that a candidate is judged in. Once it is a version, that stays as it was."""
    if same := already_made(store, candidate):
        return same.record["basis"]
    judges = filter(None, [store.current(), *store.rejected()])
    return digest(store.name, store.next_number(), [version.artifact.digest for version in judges])


def location_of(source: str | None, root: Path) -> str | None:
    """Where a source is, however it was typed. A path starts from the workspace, so both can move at once."""
    source = absolute_source(source)
    if source is None or is_url(source) or not Path(source).is_absolute():
        return source and public_name(source)
    return os.path.relpath(os.path.realpath(source), root)


def check_same_source(store: VersionStore, source: str | None, root: Path, fingerprints: pl.Series) -> None:
    """Refuse a source that only happens to be called as another is. One that has moved keeps its texts."""
    current = store.current()
    if not (current and current.has_model()):
        return
    was = current.record["source"]
    if location_of(source, root) == current.record.get("location", location_of(was, root)):
        return
    trained = current.files.trained_on()
    if trained.is_in(fingerprints.implode()).sum() < _ENOUGH_SHARED * min(len(trained), len(fingerprints)):
        raise InputError(
            f"The model {store.name!r} was trained on other documents, from {was or 'the sample'}. "
            f"Give this source its own with --name NAME, or add --name {store.name} if it follows that one."
        )


def kept_by_hand(store: VersionStore, inputs: Any, settings: dict[str, Any], is_due: bool) -> Version | None:
    """The latest version, if it was made by hand with other settings and a schedule has no new data for it.

    A schedule that has only just been started, and is not `is_due`, still applies settings that are new.
    """
    versions = store.versions()
    if not versions or versions[-1].record.get("scheduled", True):
        return None
    latest, last_run = versions[-1], [each for each in versions if each.record.get("scheduled", True)][-1:]
    differing = ", ".join(_differing(latest, settings))
    if not differing or not (is_due or any(not _differing(each, settings) for each in versions)):
        return None
    if any(version.record["inputs"] == inputs for version in [latest, *last_run]):
        log.info(
            "Version %d was made by hand, with its own %s. It stays until the data changes.",
            latest.number,
            differing,
        )
        return latest
    log.warning(
        "The data has changed, so the schedule's %s apply again, and not those of version %d.",
        differing,
        latest.number,
    )
    return None


def _differing(version: Version, settings: dict[str, Any]) -> list[str]:
    """A setting of reading that is not given is remembered, so it does not differ."""
    used, unset = version.record["settings"], SourceSettings().model_dump(mode="json")
    settings = {name: value for name, value in settings.items() if name not in unset or unset[name] != value}
    return [
        name
        for name, value in settings.items()
        if name not in RunSettings.model_fields and used.get(name, value) != value
    ]
