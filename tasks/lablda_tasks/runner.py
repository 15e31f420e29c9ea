"""The runner that makes each stage a Prefect task, with a cache policy and retries."""

import logging
from dataclasses import dataclass
from typing import Any, Self

from prefect import task
from prefect.cache_policies import NO_CACHE, CachePolicy
from prefect.utilities.annotations import NotSet

from lablda_core.errors import is_transient
from lablda_core.pipeline.runner import Runner
from lablda_core.pipeline.stage import Inputs, Stage, T
from lablda_tasks.cluster import Cluster

log = logging.getLogger(__name__)

RETRY_DELAYS = [1.0, 3.0, 10.0]


@dataclass
class StageKey(CachePolicy):
    """Prefect's own policies would hash the inputs' descriptions, and only the task's own source."""

    def compute_key(self, task_ctx: Any, inputs: dict[str, Any], flow_parameters: Any, **_: Any) -> str:
        runner, stage = inputs["runner"], inputs["stage"]
        return runner.cache.entry(stage.name, stage.key(runner.settings, inputs["inputs"])).name


@task(
    result_serializer="json",
    retries=len(RETRY_DELAYS),
    retry_delay_seconds=RETRY_DELAYS,
    retry_condition_fn=lambda _task, _run, state: is_transient(state.data),
)
def _run_stage(runner: Runner, stage: Stage[T, *Inputs], inputs: tuple[*Inputs]) -> T:
    try:
        return runner.attempt(stage, inputs)
    except Exception as error:
        if is_transient(error):
            log.warning("%-11s an attempt failed: %s", stage.name, error)
        raise


class PrefectRunner(Runner):
    def __enter__(self) -> Self:
        if self.settings.dask:
            self.cluster = Cluster(self.settings.dask, self.settings.threads, self.cache.folder)
        super().__enter__()
        if self.cluster:
            self._held.callback(self.cluster.close)
        return self

    def ended(self, name: str, cached: bool, seconds: float) -> None:
        super().ended(name, cached, seconds)
        log.info("%-11s %s", name, "cached" if cached else f"{seconds:.1f} s")

    def execute(
        self, stage: Stage[T, *Inputs], inputs: tuple[*Inputs], refresh: bool = False
    ) -> tuple[T, bool]:
        state = _run_stage.with_options(
            name=stage.name,
            description=stage.description,
            cache_policy=StageKey() if stage.is_cached else NO_CACHE,
            persist_result=stage.is_cached,
            result_storage=self.cache.results,
            refresh_cache=refresh or NotSet,
        )(self, stage, inputs, return_state=True)
        output: Any = state.result()
        if state.name != "Cached":
            return output, False
        if not output.within(self.workspace.root).is_whole():  # Prefect's record has outlived the files.
            return self.execute(stage, inputs, refresh=True)
        self.cache.note(output.paths)
        return output, True
