"""The commands that look after a workspace's versions."""

from argparse import Namespace
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from lablda_core.settings import Settings
from lablda_flows.cli.output import columns, show
from lablda_tasks.display import say

if TYPE_CHECKING:
    from lablda_core.versions import Version, VersionStore
    from lablda_tasks.workspace import Workspace


def history(options: Namespace, settings: Settings) -> None:
    """List the versions of each model."""
    from lablda_flows.outcome import METRIC_NAMES

    workspace = _workspace(settings)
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
            "current" if entry["current"] else "" if entry["promoted"] else "held back",
        ]
        for entry in entries
    ]
    heading = ["name", "version", "created (UTC)", "trained on", *METRIC_NAMES.values(), "from", ""]
    text = columns([heading, *rows]) if rows else f"There are no versions in {workspace.root} yet."
    show(options, {"versions": entries}, text)


def promote(options: Namespace, settings: Settings) -> None:
    """Make a version the current one."""
    _choose(options, settings, lambda store: store.promote(options.number))


def rollback(options: Namespace, settings: Settings) -> None:
    """Go back to the version before the current one."""
    _choose(options, settings, lambda store: store.roll_back())


def clean(options: Namespace, settings: Settings) -> None:
    """Free the space of old versions and cache entries. The current version and your own files stay."""
    from lablda_tasks.cache import cache_owners, trim_cache

    workspace = _workspace(settings)
    stores = _stores(workspace, settings)
    freed = 0
    if stores or workspace.cache.is_dir():
        with workspace.locked(say):
            freed += sum(store.trim(options.keep) for store in stores)
            owners = cache_owners(workspace.cache)
            chosen = [owner for owner in owners if settings.name in (None, owner.partition(".")[2])]
            freed += trim_cache(workspace.cache, dict.fromkeys(chosen, options.keep))
            for store in stores:  # Last, since it may need room.
                store.sync()
    show(options, {"freed_bytes": freed}, f"Freed {freed / 1e6:,.1f} MB.")


def _choose(options: Namespace, settings: Settings, choose: Callable[["VersionStore"], "Version"]) -> None:
    workspace = _workspace(settings)
    store = workspace.one_store(settings.name)
    with workspace.locked(say):
        number = choose(store).number
    result = {"name": store.name, "current_version": number, "current_model": str(store.current_model)}
    show(options, result, f"Version {number} of {store.name} is now current.")


def _workspace(settings: Settings) -> "Workspace":
    from lablda_tasks.workspace import Workspace

    return Workspace(settings.workdir)


def _stores(workspace: "Workspace", settings: Settings) -> list["VersionStore"]:
    return [workspace.one_store(settings.name)] if settings.name else workspace.stores()


def _entries(store: "VersionStore") -> list[dict[str, Any]]:
    from lablda_core.versions.store import MODEL, REPORT

    current = store.current()
    return [
        version.record
        | {
            "current": version == current,
            "model": str(version.folder.path / MODEL),
            "report": str(store.report_folder(version.number) / REPORT),
        }
        for version in store.versions()
    ]
