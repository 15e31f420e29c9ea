"""One run's surroundings: its source and settings, and its place in the workspace."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Literal, Self, TypeVar

from lablda_core.addresses import default_name
from lablda_core.corpus.observations import Observations
from lablda_core.corpus.reading import Reading
from lablda_core.settings import Settings
from lablda_core.workspace.cache import Cache, trim_cache
from lablda_core.workspace.layout import Workspace

if TYPE_CHECKING:
    from lablda_core.pipeline.stages.correct import Corrections

T = TypeVar("T")
# What started a run: a person, a schedule that is due, or a schedule that has just been set up.
Trigger = Literal["hand", "schedule", "start"]


class Job:
    """As a context, it holds the cache, which it trims afterwards."""

    def __init__(self, purpose: str, source: str | None, settings: Settings) -> None:
        self.source, self.settings = source, settings
        self.name = settings.name or default_name(source)
        self.workspace = Workspace(settings.workdir)
        self.store = self.workspace.store(self.name)
        cache = self.workspace.tagging_cache if purpose == "tag" else self.workspace.cache
        self.cache = Cache(cache, f"{purpose}.{self.name}")
        self.trigger: Trigger = "hand"
        self.stages: list[dict[str, Any]] = []  # those that have ended: name, cached and seconds
        self.inputs: list[dict[str, str]] = []  # the source's parts: name and fingerprint
        self.reading, self.seen = Reading(), Observations()  # how the source was read
        self.corrections: Corrections | None = None
        self.cluster: Any = None  # Dask workers, with a `map` and a `sweeper`
        self._held = ExitStack()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.enter_context(self.workspace.locked(self.cache.folder))
            stack.callback(trim_cache, self.cache.folder, {self.cache.owner: self.settings.keep_cached})
            self._held = stack.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._held.__exit__(*error)

    def map(self, function: Callable[[Any], T], items: list[Any]) -> Iterable[T]:
        """On the Dask workers, if there are any."""
        return self.cluster.map(function, items) if self.cluster else map(function, items)
