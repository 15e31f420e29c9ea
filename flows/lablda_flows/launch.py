"""Start a flow from outside Prefect, with a server to run it on."""

from pathlib import Path
from pkgutil import resolve_name
from tempfile import TemporaryDirectory
from typing import Any

from lablda_core.addresses import default_name
from lablda_core.settings import Settings, SourceSettings
from lablda_core.workspace.layout import Workspace
from lablda_flows.sources import as_parameter, check_inputs
from lablda_flows.threads import cap_threads

RUN_FLOW, TUNE_FLOW = "lablda_flows.training:run_flow", "lablda_flows.tuning:tune_flow"
# What a first run is sure to need, in the order that it needs them.
_FIRST_RUN = tuple(f"lablda_core.{name}" for name in ("text.vocabulary", "fitting", "evaluation.metrics"))


def run(source: Any = None, **settings: Any) -> dict[str, Any]:
    """Run the whole flow, as `lablda run` does, and return what `--json` prints.

    `source` is a path, pattern, URL or corpus name, or a Polars or pandas frame. None is the bundled sample.
    """
    parsed = Settings.parse(**settings)
    if source is None or isinstance(source, str | Path):
        return launch(RUN_FLOW, None if source is None else str(source), parsed)

    from lablda_core.corpus.sources import save_frame

    with TemporaryDirectory() as folder:
        save_frame(source, parsed.only(SourceSettings), table := Path(folder, "frame.parquet"))
        return launch(RUN_FLOW, str(table), parsed)


def launch(flow: str, source: str | None, settings: Settings, *parameters: Any) -> dict[str, Any]:
    """The flow is given by name, since Prefect is imported only while its server starts."""
    from lablda_flows.server.session import prefect_session

    cap_threads(settings.threads)
    check_inputs(source, settings)
    workspace = Workspace(settings.workdir)
    first = not workspace.store(settings.name or default_name(source)).latest()
    with prefect_session(workspace.prefect, preload=(flow.partition(":")[0], *(_FIRST_RUN if first else ()))):
        return resolve_name(flow)(as_parameter(source), settings, *parameters)
