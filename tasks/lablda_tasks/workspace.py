"""Where things live under --workdir, and the lock that lets one run at a time change them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from lablda_core.errors import InputError
from lablda_core.settings.run import is_model_name
from lablda_core.versions import VersionStore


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

    @contextmanager
    def locked(self, say: Callable[[str], None]) -> Iterator[None]:
        """Wait for other runs. The system frees the lock when its holder dies, so it is never stale."""
        self.cache.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.cache / ".lock")
        try:
            lock.acquire(timeout=0)
        except Timeout:
            say(f"Waiting for another run in {self.root}")
            lock.acquire(poll_interval=0.2)
        try:
            yield
        finally:
            lock.release()
