"""What the three flows share: their options, their runner, and how they show results in Prefect."""

import logging
import re
from pathlib import Path
from typing import Any

from prefect.artifacts import create_link_artifact, create_table_artifact

from lablda_core.settings import Settings
from lablda_core.workspace.artifacts import digest
from lablda_flows.cli.display import ProgressBar, say_error, say_log
from lablda_flows.sources import from_parameter
from lablda_flows.threads import cap_threads
from lablda_tasks.runner import PrefectRunner

DEFAULTS = Settings()


def _say_why(flow: Any, flow_run: Any, state: Any) -> None:
    # A command shows its own error. A scheduled run has no command around it.
    if flow_run.deployment_id:
        say_error(state.message)


FLOW_OPTIONS: dict[str, Any] = {"persist_result": False, "on_failure": [_say_why]}


def runner(purpose: str, source: str | None, settings: Settings) -> PrefectRunner:
    cap_threads(settings.threads)
    say_log(logging.INFO, "lablda_core", "lablda_tasks")
    return PrefectRunner(purpose, from_parameter(source), settings, ProgressBar())


def show_table(name: str, subject: str, rows: list[dict[str, Any]], description: str) -> None:
    create_table_artifact(rows, key=_key(name, subject), description=description)


def show_file(name: str, subject: str, path: Path, description: str) -> None:
    # Browsers do not follow links from a site to a file, so the text is the address to copy.
    create_link_artifact(path.as_uri(), path.as_uri(), key=_key(name, subject), description=description)


def _key(name: str, subject: str) -> str:
    """Artifacts with one key form a history. Keys hold only a-z, digits and dashes."""
    slug = re.sub(r"[^a-z0-9]", "-", name.lower()) if name.isascii() else digest(name)[:8]
    return f"lablda-{slug}-{subject}"
