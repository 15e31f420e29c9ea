"""Start a flow from outside Prefect, with a server to run it on."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lablda_core.settings import Settings

# What a first run is sure to need, in the order that it needs them.
_FIRST_RUN = tuple(f"lablda_core.{name}" for name in ("stages.prepare", "stages.train", "stages.evaluate"))


def run(source: Any = None, **settings: Any) -> dict[str, Any]:
    """Run the whole flow, as `lablda run` does, and return what `--json` prints.

    `source` is a path, pattern, URL or corpus name, or a Polars or pandas frame. None is the bundled sample.
    """
    from lablda_core.settings import Settings

    parsed = Settings.parse(**settings)
    if source is None or isinstance(source, str | Path):
        return run_with(None if source is None else str(source), parsed)

    from lablda_core.corpus import stream_corpus
    from lablda_core.settings import SourceSettings
    from lablda_core.tables import write_table

    # The frame is read here, so the settings of reading have done their work when the flow starts.
    rest = {name: value for name, value in settings.items() if name not in SourceSettings.model_fields}
    with TemporaryDirectory() as folder:
        table = Path(folder, "frame.parquet")
        write_table(stream_corpus(source, parsed.only(SourceSettings)), table)
        return run_with(str(table), Settings.parse(**rest))


def run_with(source: str | None, settings: "Settings") -> dict[str, Any]:
    with _session(source, settings) as parameter:
        from lablda_flows.training import run_flow

        return run_flow(parameter, settings)


def tune_with(source: str | None, settings: "Settings", output: Path | None) -> dict[str, Any]:
    with _session(source, settings) as parameter:
        from lablda_flows.tuning import tune_flow

        return tune_flow(parameter, settings, output)


@contextmanager
def _session(source: str | None, settings: "Settings") -> Iterator[str | None]:
    from lablda_flows.server.session import prefect_session
    from lablda_tasks.sources import as_parameter, check_inputs, default_name
    from lablda_tasks.threads import cap_threads
    from lablda_tasks.workspace import Workspace

    cap_threads(settings.threads)
    check_inputs(source, settings)
    workspace = Workspace(settings.workdir)
    first = not workspace.store(settings.name or default_name(source)).latest()
    preload = ("lablda_flows.training", "lablda_core.corpus", *(_FIRST_RUN if first else ()))
    with prefect_session(workspace.prefect, preload=preload):
        yield as_parameter(source)
