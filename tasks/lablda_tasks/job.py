"""One run's surroundings, and the decorator that makes a function a cached, retried Prefect task."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

from prefect import State, task
from prefect.cache_policies import NO_CACHE
from prefect.states import Completed

from lablda_core.settings import Settings
from lablda_tasks.cache import Cache, trim_cache
from lablda_tasks.cluster import Cluster
from lablda_tasks.display import ProgressBar, say, say_warnings
from lablda_tasks.faults import is_passing, plain_faults
from lablda_tasks.sources import default_name, from_parameter
from lablda_tasks.threads import cap_threads
from lablda_tasks.workspace import Workspace

P = ParamSpec("P")
T = TypeVar("T")

RETRY_DELAYS = [1.0, 3.0, 10.0]


class Job:
    """What every task of one flow run is given."""

    def __init__(self, purpose: str, source: str | None, settings: Settings) -> None:
        self.source = from_parameter(source)
        self.settings = settings
        self.name = settings.name or default_name(self.source)
        self.workspace = Workspace(settings.workdir)
        self.store = self.workspace.store(self.name)
        self.owner = f"{purpose}.{self.name}"
        self.cache = Cache(self.workspace.cache, self.owner)
        self.progress = ProgressBar()
        self.cluster: Cluster | None = None
        self.stages: list[dict[str, Any]] = []

    def spread(self, function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        """A `map` with a progress bar, over the Dask workers if there are any."""
        items = list(items)
        results = []
        for result in self.cluster.map(function, items) if self.cluster else map(function, items):
            results.append(result)
            self.progress("Working", len(results), len(items))
        return results


@contextmanager
def open_job(purpose: str, source: str | None, settings: Settings) -> Iterator[Job]:
    """Hold the workspace for one flow run: repair it first, and trim it afterwards."""
    cap_threads(settings.threads)
    say_warnings("lablda_core")
    job = Job(purpose, source, settings)
    with job.workspace.locked(say), ExitStack() as stack:
        job.store.sync()
        stack.callback(trim_cache, job.workspace.cache, {job.owner: settings.keep_cached})
        if settings.dask:
            job.cluster = Cluster(settings.dask, settings.threads, job.workspace.cache, stack)
        yield job


class _Work:
    """A stage's call, closed to Prefect, which would search thousands of shards for futures."""

    def __init__(self, job: Job, call: Callable[[], None]) -> None:
        self.job = job
        self.call = call
        self.builds_before = job.cache.builds

    def __reduce__(self) -> tuple[Any, ...]:
        # Prefect sends a task's parameters to Dask with each of its subtasks, which have no use for them.
        return object, ()


def stage(function: Callable[Concatenate[Job, P], T]) -> Callable[Concatenate[Job, P], T]:
    """Run `function` as a Prefect task, which ends in the state Cached if it built nothing."""
    name = function.__name__

    @task(
        name=name,
        description=function.__doc__,
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(RETRY_DELAYS),
        retry_delay_seconds=RETRY_DELAYS,
        retry_condition_fn=lambda _task, _run, state: is_passing(state.data),
    )
    def attempt(work: _Work) -> State:
        job = work.job
        try:
            with job.progress, plain_faults():
                job.progress(name, 0, 0)
                work.call()
        except Exception as error:
            if is_passing(error):
                say(f"{name:<11} an attempt failed: {error}")
            raise
        return Completed(name="Cached") if job.cache.builds == work.builds_before else Completed()

    @wraps(function)
    def run(job: Job, /, *args: P.args, **kwargs: P.kwargs) -> T:
        started = time.perf_counter()
        results: list[T] = []
        state = attempt(_Work(job, lambda: results.append(function(job, *args, **kwargs))))
        cached, seconds = state.name == "Cached", time.perf_counter() - started
        job.stages.append({"name": name, "cached": cached, "seconds": round(seconds, 3)})
        say(f"{name:<11} {'cached' if cached else f'{seconds:.1f} s'}")
        return results[-1]

    return run
