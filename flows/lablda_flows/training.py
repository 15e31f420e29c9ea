"""The main flow: from a labelled corpus to a versioned model and its report."""

import logging
from typing import Any

from prefect import flow

from lablda_core.pipeline import graph
from lablda_core.settings import Settings
from lablda_flows.artifacts import show_report, show_table
from lablda_flows.common import DEFAULTS, FLOW_OPTIONS, ended_as, runner
from lablda_flows.outcome import headline, outcome_of

log = logging.getLogger(__name__)


@flow(name="lablda-run", **FLOW_OPTIONS)
def run_flow(source: str | None = None, settings: Settings = DEFAULTS) -> dict[str, Any]:
    """Train on a labelled corpus, doing only the work that its changes call for.

    Args:
        source: A file, folder, pattern or URL. Without one, the bundled sample.
        settings: Anything that is left out takes its default.
    """
    with runner("run", source, settings) as run:
        number = run.store.next_number()
        version = graph.release(run, graph.make_candidate(run))
        outcome = outcome_of(run, version, is_new=version.number == number)

    news = headline(outcome)
    log.log(logging.WARNING if outcome["held_back"] else logging.INFO, news)
    figures = outcome["metrics"] | {f"{split}_documents": n for split, n in outcome["documents"].items()}
    rows = [{"metric": key, "value": value} for key, value in figures.items()]
    show_table(run.name, "metrics", rows, f"Version {version.number} of {run.name}.")
    show_report(run.workspace, run.name, version.number)
    return ended_as("HeldBack", news, outcome) if outcome["held_back"] else outcome
