"""Where things live under --workdir, and the lock that lets one run at a time change them."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from lablda_core.addresses import expanded
from lablda_core.errors import InputError
from lablda_core.settings.run import is_model_name
from lablda_core.workspace.versions import VersionStore

log = logging.getLogger(__name__)


class Workspace:
    def __init__(self, workdir: Path) -> None:
        self.root = workdir.expanduser().resolve()
        self.cache = self.root / "data" / "cache"
        self.models = self.root / "data" / "models"
        self.prefect = self.root / "data" / "prefect"
        self.reports = self.root / "reports"

    def store(self, name: str) -> VersionStore:
        return VersionStore(self.models / name, self.reports / name)

    def stores(self, name: str | None = None) -> list[VersionStore]:
        """Every model that has versions, or just the named one."""
        names = [name] if name else sorted(path.name for path in self.models.glob("*"))
        stores = (self.store(each) for each in names if is_model_name(each))
        return [store for store in stores if store.versions()]

    def one_store(self, name: str | None) -> VersionStore:
        """The named model; without a name, the only one."""
        stores = self.stores(name)
        if len(stores) == 1:
            return stores[0]
        known = ", ".join(store.name for store in self.stores())
        if not known:
            raise InputError(f"There is no model in {self.root}: `lablda run` makes one, or set --workdir.")
        problem = f"There is no model named {name!r}" if name else "There are several models"
        raise InputError(f"{problem} in {self.root}: set --name to one of {known}.")

    def find_model(self, given: str) -> Path:
        """A model file by its path, or the current version's by the model's name."""
        if (path := expanded(given)).is_file():
            return path
        for current in filter(None, (store.current() for store in self.stores(given))):
            return current.files.model
        raise InputError(
            f"There is no model file {given!r}, and no model of that name: see `lablda history`."
        )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Wait for other runs. The system frees the lock when its holder dies, so it is never stale."""
        from filelock import FileLock, Timeout

        self.cache.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.cache / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            log.info("Waiting for another run in %s", self.root)
            lock.acquire(poll_interval=0.2)
        try:
            yield
        finally:
            lock.release()


def is_output(folder: Path) -> bool:
    """Whether lablda wrote this folder. Users' own files beside it, in data/ or reports/, are still read."""
    workdir = folder.parent.parent
    if folder.parent.name == "reports":
        return (workdir / "data" / "models" / folder.name).is_dir()
    in_use = (workdir / "data" / "cache" / ".lock").exists() or (workdir / "data" / "prefect").is_dir()
    return in_use and folder.parent.name == "data" and folder.name in ("cache", "models", "prefect")
