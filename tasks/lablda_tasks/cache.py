"""The cache: one sealed folder for each stage and key. Whoever uses it holds the workspace's lock."""

import re
import secrets
import shutil
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lablda_core.versions.folders import Sealed, build_sealed, discard, open_sealed, sweep_partials

# A `map` that may run elsewhere.
Spread = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
Fill = Callable[[Path], object]

IDLE_DAYS = 60
_ENTRY = re.compile(r"(?P<stage>[a-z]+)-[0-9a-f]{32}")
_RECEIPT = re.compile(r"(?P<owner>.+)\.[0-9a-f]{16}\.used")
_CHECKPOINTS = "checkpoints"


@dataclass(frozen=True)
class _Order:
    folder: Path
    key: str
    fill: Fill


def _build(order: _Order) -> Sealed:
    return build_sealed(order.folder, order.key, order.fill)


class Cache:
    """One run's use of the cache. It notes each entry on a receipt, from which `trim` learns what to keep."""

    def __init__(self, folder: Path, owner: str) -> None:
        self.folder = folder
        self.builds = 0
        self._receipt = folder / "receipts" / f"{owner}.{secrets.token_hex(8)}.used"

    def find(self, stage: str, key: str) -> Sealed | None:
        return open_sealed(self._path(stage, key), key)

    def get(self, stage: str, key: str, fill: Fill) -> Sealed:
        """The entry for `key`, which `fill` writes first if it is missing or damaged."""
        return self.get_many(stage, [(key, fill)])[0]

    def get_many(self, stage: str, wanted: Sequence[tuple[str, Fill]], spread: Spread = map) -> list[Sealed]:
        fills = dict(wanted)
        self._note(self._path(stage, key) for key in fills)
        entries = {key: entry for key in fills if (entry := self.find(stage, key))}
        missing = [_Order(self._path(stage, key), key, fills[key]) for key in fills if key not in entries]
        if missing:
            self.builds += len(missing)
            entries |= {entry.key: entry for entry in spread(_build, missing)}
        return [entries[key] for key, _ in wanted]

    def checkpoints(self, key: str) -> Path:
        """A folder that outlives a failed or killed attempt at `key`."""
        folder = self._path(_CHECKPOINTS, key)
        self._note([folder])
        folder.mkdir(exist_ok=True)
        return folder

    def _path(self, stage: str, key: str) -> Path:
        return self.folder / f"{stage}-{key}"

    def _note(self, entries: Iterable[Path]) -> None:
        self._receipt.parent.mkdir(parents=True, exist_ok=True)
        with self._receipt.open("a") as receipt:
            receipt.writelines(f"{entry.name}\n" for entry in entries)


def trim_cache(folder: Path, keep: Mapping[str, int]) -> int:
    """Remove the entries that no recent run used. Returns the bytes freed.

    `keep` says for how many of an owner's last distinct runs entries stay. Owners that it does not name
    keep theirs, until they have been idle for IDLE_DAYS.
    """
    needed: set[str] = set()
    for owner, receipts in _receipts(folder).items():
        kept: list[set[str]] = []
        for receipt in receipts:
            used = set(receipt.read_text(errors="replace").split())
            idle = time.time() - receipt.stat().st_mtime > IDLE_DAYS * 86400
            # A repeat, or a run that stopped early, must not push a different run out.
            if idle or len(kept) == keep.get(owner) or any(used <= other for other in kept):
                receipt.unlink()
            else:
                kept.append(used)
        needed.update(*kept)

    sweep_partials(folder)
    freed = 0
    for path in list(folder.iterdir()):
        if path.name not in needed and (entry := _ENTRY.fullmatch(path.name)):
            if entry["stage"] == _CHECKPOINTS:
                shutil.rmtree(path, ignore_errors=True)
            freed += discard(path)
    return freed


def cache_owners(folder: Path) -> list[str]:
    return list(_receipts(folder))


def _receipts(folder: Path) -> dict[str, list[Path]]:
    """Each owner's receipts, newest first."""
    by_owner = defaultdict(list)
    for path in sorted(folder.glob("receipts/*.used"), key=lambda path: -path.stat().st_mtime_ns):
        if receipt := _RECEIPT.fullmatch(path.name):
            by_owner[receipt["owner"]].append(path)
    return by_owner
