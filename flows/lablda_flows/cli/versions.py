"""The commands that look after a workspace's versions."""

from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from lablda_core.report.outcomes import METRIC_NAMES
from lablda_core.settings import Settings
from lablda_core.workspace.cache import cache_owners, trim_cache
from lablda_core.workspace.layout import Workspace
from lablda_core.workspace.versions import Version, VersionStore
from lablda_flows.cli.display import columns, show


def history(options: Namespace, settings: Settings) -> None:
    workspace = Workspace(settings.workdir)
    entries = [entry for store in _stores(workspace, settings) for entry in _entries(store)]
    rows = [
        [
            entry["name"],
            entry["version"],
            entry["created"][:16].replace("T", " "),
            f"{entry['documents']['train']:,}",
            *(
                "-" if (score := entry["metrics"].get(key)) is None else f"{score:.3f}"
                for key in METRIC_NAMES
            ),
            entry["started_from"] or "-",
            entry["status"],
        ]
        for entry in entries
    ]
    heading = ["name", "version", "created (UTC)", "trained on", *METRIC_NAMES.values(), "from", ""]
    text = columns([heading, *rows]) if rows else f"There are no versions in {workspace.root} yet."
    show(options, {"versions": entries}, text)


def promote(options: Namespace, settings: Settings) -> None:
    _choose(options, settings, lambda store: store.promote(options.number))


def rollback(options: Namespace, settings: Settings) -> None:
    _choose(options, settings, lambda store: store.roll_back())


def clean(options: Namespace, settings: Settings) -> None:
    workspace = Workspace(settings.workdir)
    stores = _stores(workspace, settings)
    freed = 0
    for store in stores:
        with store.locked():
            freed += store.trim(options.keep)
    for cache in filter(Path.is_dir, (workspace.cache, workspace.tagging_cache)):
        with workspace.locked(cache):
            freed += trim_cache(cache, dict.fromkeys(cache_owners(cache, settings.name), options.keep))
    for store in stores:  # Last, since it may need room.
        with store.locked():
            store.sync()
    show(options, {"freed_bytes": freed}, f"Freed {freed / 1e6:,.1f} MB.")


def _choose(options: Namespace, settings: Settings, choose: Callable[[VersionStore], Version]) -> None:
    store = Workspace(settings.workdir).one_store(settings.name)
    with store.locked():
        number = choose(store).number
    result = {"name": store.name, "current_version": number, "current_model": str(store.current_model)}
    show(options, result, f"Version {number} of {store.name} is now current.")


def _stores(workspace: Workspace, settings: Settings) -> list[VersionStore]:
    return [workspace.one_store(settings.name)] if settings.name else workspace.stores()


def _entries(store: VersionStore) -> list[dict[str, Any]]:
    current, rejected = store.current(), store.rejected()

    def status(version: Version) -> str:
        if version == current:
            return "current"
        return "rolled back" if version in rejected else "held back" if store.is_held_back(version) else ""

    return [
        version.record
        | {
            "current": version == current,
            "status": status(version),
            "model": str(version.files.model),
            "report": str(store.report(version.number).page),
        }
        for version in store.versions()
    ]
