"""The cache: an artifact for each stage and key. Whoever uses it holds its lock."""

import re
import secrets
import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from lablda_core.workspace.artifacts import discard, open_artifact, sweep_partials

IDLE_DAYS = 60
_ENTRY = re.compile(r"(?P<stage>[a-z]+)-[0-9a-f]{32}")
_RESULT = re.compile(r"[a-z]*-?[0-9a-f-]{32,36}")  # Prefect names a failure's by a UUID
_RECEIPT = re.compile(r"(?P<owner>.+)\.[0-9a-f]{16}\.used")
_CHECKPOINTS, _RESULTS = "checkpoints", "results"


class Cache:
    """One run's use of the cache. It notes each entry on a receipt, which tells `trim_cache` what to keep."""

    def __init__(self, folder: Path, owner: str) -> None:
        self.folder, self.owner = folder, owner
        self.results = folder / _RESULTS  # Prefect's records of outputs, named as the entries are
        self._receipt = folder / "receipts" / f"{owner}.{secrets.token_hex(8)}.used"

    def entry(self, stage: str, key: str) -> Path:
        folder = self.folder / f"{stage}-{key}"
        self.note([folder])
        return folder

    def holds(self, stage: str, key: str) -> bool:
        return open_artifact(self.folder / f"{stage}-{key}", key) is not None

    def checkpoints(self, key: str) -> Path:
        """A folder that outlives a failed or killed attempt at `key`."""
        folder = self.entry(_CHECKPOINTS, key)
        folder.mkdir(exist_ok=True)
        return folder

    def note(self, entries: Iterable[Path]) -> None:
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
    for path in folder.glob(f"{_RESULTS}/*"):
        if path.name not in needed and _RESULT.fullmatch(path.name):
            path.unlink()
    return freed


def cache_owners(folder: Path, name: str | None) -> list[str]:
    """Those that ran for the named model, or for any."""
    return [owner for owner in _receipts(folder) if name in (None, owner.partition(".")[2])]


def _receipts(folder: Path) -> dict[str, list[Path]]:
    """Each owner's receipts, newest first."""
    by_owner = defaultdict(list)
    for path in sorted(folder.glob("receipts/*.used"), key=lambda path: -path.stat().st_mtime_ns):
        if receipt := _RECEIPT.fullmatch(path.name):
            by_owner[receipt["owner"]].append(path)
    return by_owner
