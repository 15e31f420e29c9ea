"""The plain runner, which carries out every stage that it is given. Prefect's adds caching and retries."""

import time
from contextlib import AbstractContextManager, nullcontext

from lablda_core.errors import plain_faults
from lablda_core.pipeline.job import Job
from lablda_core.pipeline.stage import Inputs, Stage, Step, T
from lablda_core.progress import Progress, silent
from lablda_core.settings import Settings


class Runner(Job):
    def __init__(
        self,
        purpose: str,
        source: str | None,
        settings: Settings,
        progress: AbstractContextManager[Progress] | None = None,
    ) -> None:
        """`progress` is entered for each attempt at a stage."""
        super().__init__(purpose, source, settings)
        self._progress = progress or nullcontext(silent)
        self._uncounted = 0.0

    def __call__(self, stage: Stage[T, *Inputs], *inputs: *Inputs) -> T:
        """Run a stage, and note it in `stages`. One that is never cached counts as part of the next."""
        started = time.perf_counter()
        output, cached = self.execute(stage, inputs)
        self._uncounted += time.perf_counter() - started
        if stage.is_cached:
            self.ended(stage.name, cached, self._uncounted)
            self._uncounted = 0.0
        return output

    def ended(self, name: str, cached: bool, seconds: float) -> None:
        self.stages.append({"name": name, "cached": cached, "seconds": round(seconds, 3)})

    def execute(self, stage: Stage[T, *Inputs], inputs: tuple[*Inputs]) -> tuple[T, bool]:
        """The output, and whether it came from the cache."""
        return self.attempt(stage, inputs), False

    def attempt(self, stage: Stage[T, *Inputs], inputs: tuple[*Inputs]) -> T:
        with self._progress as progress, plain_faults():
            progress(stage.name, 0, 0)
            key, settings = stage.key(self.settings, inputs), self.settings.only(stage.settings)
            return stage.function(Step(self, stage.name, key, settings, progress), *inputs)
