"""Where things live under --workdir, and the lock that lets one run at a time use a cache."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

from lablda_core.addresses import expanded
from lablda_core.errors import InputError
from lablda_core.files import file_digest
from lablda_core.settings.run import is_model_name
from lablda_core.workspace.locks import locked
from lablda_core.workspace.versions import VersionStore

if TYPE_CHECKING:
    import numpy as np


class Workspace:
    def __init__(self, workdir: Path) -> None:
        self.root = workdir.expanduser().resolve()
        self.cache = self.root / "data" / "cache"
        self.tagging_cache = self.cache / "tagging"  # apart, so that tagging never waits for training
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

    def trained_on(self, given: str) -> "np.ndarray | None":
        """The fingerprints of a model's training documents, from its version's folder if that is at hand."""
        model = self.find_model(given)
        store = VersionStore(model.resolve().parent, self.reports)
        beside = [store, VersionStore(store.models.parent, self.reports), *self.stores()]
        content = file_digest(model)
        for version in (version for each in beside for version in each.versions()):
            if version.artifact.files.get(version.files.model.name) == content and version.has_model():
                return version.files.trained_on().to_numpy()
        return None

    def locked(self, cache: Path | None = None) -> AbstractContextManager[None]:
        """Wait for other runs that use one of the two caches; by default, that of training."""
        return locked((cache or self.cache) / ".lock", f"Waiting for another run in {self.root}")


def is_output(folder: Path) -> bool:
    """Whether lablda wrote this folder. Users' own files beside it, in data/ or reports/, are still read."""
    workdir = folder.parent.parent
    if folder.parent.name == "reports":
        return (workdir / "data" / "models" / folder.name).is_dir()
    in_use = any(
        (workdir / "data" / mark).exists() for mark in ("cache/.lock", "cache/tagging/.lock", "prefect")
    )
    return in_use and folder.parent.name == "data" and folder.name in ("cache", "models", "prefect")
