"""How a stage is declared, and how it writes its output."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Generic, TypeVar, TypeVarTuple, get_args

from lablda_core.pipeline.job import Job
from lablda_core.pipeline.keys import cache_key
from lablda_core.progress import Progress
from lablda_core.settings import Group, Settings
from lablda_core.workspace.artifacts import Artifact, building, open_artifact
from lablda_core.workspace.outputs import Output

Inputs = TypeVarTuple("Inputs")
T = TypeVar("T")
S = TypeVar("S", bound=Group)
Out = TypeVar("Out", bound=Output)


@dataclass(frozen=True)
class Step(Generic[S]):
    """One attempt at a stage. Its result may depend on `settings`, and on none of the job's others."""

    job: Job
    name: str
    key: str
    settings: S
    progress: Progress

    @contextmanager
    def writing(self, kind: type[Out], folder: Path | None = None) -> Iterator[Out]:
        """An empty output to fill. It then becomes an entry of the cache, or else `folder`."""
        target = folder or self.job.cache.entry(self.name, self.key)
        with building(target, self.key, durable=bool(folder)) as artifact:
            yield (out := kind.at(artifact.path))
        out.describe(self.job.workspace.root, [artifact])

    def each(self, kind: type[Out], pieces: Iterable[tuple[Any, Callable[[Out], object]]]) -> Out:
        """An output with a folder for each piece: all that decides it beside the settings, and its writer.

        Folders that earlier runs wrote are used again, and the others may be written by Dask workers.
        """
        keyed = [(cache_key(self.name, self.settings, inputs), write) for inputs, write in pieces]
        folders = {key: self.job.cache.entry(self.name, key) for key, _ in keyed}
        found = {key: artifact for key, folder in folders.items() if (artifact := open_artifact(folder, key))}
        missing = [(folders[key], key, write) for key, write in dict(keyed).items() if key not in found]
        for done, artifact in enumerate(self.job.map(partial(_write_piece, kind), missing), 1):
            found[artifact.key] = artifact
            self.progress("Working", done, len(missing))
        return kind().describe(self.job.workspace.root, [found[key] for key, _ in keyed])


def _write_piece(kind: type[Out], piece: tuple[Path, str, Callable[[Out], object]]) -> Artifact:
    folder, key, write = piece
    with building(folder, key) as artifact:
        write(kind.at(artifact.path))
    return artifact


class Stage(Generic[T, *Inputs]):
    """Declares a stage by its signature: `def name(step: Step[its settings], its inputs) -> its output`.

    An input is another stage's output, or a JSON value. A stage that returns no `Output` is never cached.
    """

    def __init__(self, function: Callable[[Step[Any], *Inputs], T]) -> None:
        self.function = function
        self.name, self.description = function.__name__, function.__doc__
        (self.settings,) = get_args(function.__annotations__["step"])
        self.is_cached = issubclass(function.__annotations__["return"], Output)

    def key(self, settings: Settings, inputs: tuple[*Inputs]) -> str:
        return cache_key(self.name, settings.only(self.settings), *inputs)
