"""The main flow: from a labelled corpus to a versioned model and its report."""

from pathlib import Path
from typing import Any

from prefect import flow

from lablda_core.pipeline import graph
from lablda_core.settings import Settings
from lablda_flows.cli.display import say
from lablda_flows.common import DEFAULTS, FLOW_OPTIONS, runner, show_file, show_table
from lablda_flows.outcome import headline, outcome_of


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
        return _announce(outcome_of(run, version, is_new=version.number == number))


def _announce(outcome: dict[str, Any]) -> dict[str, Any]:
    name, news = outcome["name"], headline(outcome)
    say(news)
    figures = outcome["metrics"] | {f"{split}_documents": n for split, n in outcome["documents"].items()}
    show_table(name, "metrics", [{"metric": key, "value": value} for key, value in figures.items()], news)
    show_file(name, "report", Path(outcome["report"]), f"The report of version {outcome['version']}.")
    return outcome
