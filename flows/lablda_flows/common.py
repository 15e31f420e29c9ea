"""What the three flows share: their options, and how they show results in Prefect."""

import re
from pathlib import Path
from typing import Any

from prefect.artifacts import create_link_artifact, create_table_artifact

from lablda_core.settings import Settings
from lablda_core.versions.folders import digest
from lablda_tasks.display import say_error

DEFAULTS = Settings()


def _say_why(flow: Any, flow_run: Any, state: Any) -> None:
    # A command shows its own error. A scheduled run has no command around it.
    if flow_run.deployment_id:
        say_error(state.message)


FLOW_OPTIONS: dict[str, Any] = {"persist_result": False, "on_failure": [_say_why]}


def show_table(name: str, subject: str, rows: list[dict[str, Any]], description: str) -> None:
    create_table_artifact(rows, key=_key(name, subject), description=description)


def show_file(name: str, subject: str, path: Path, description: str) -> None:
    # Browsers do not follow links from a site to a file, so the text is the address to copy.
    create_link_artifact(path.as_uri(), path.as_uri(), key=_key(name, subject), description=description)


def _key(name: str, subject: str) -> str:
    """Artifacts with one key form a history. Keys hold only a-z, digits and dashes."""
    slug = re.sub(r"[^a-z0-9]", "-", name.lower()) if name.isascii() else digest(name)[:8]
    return f"lablda-{slug}-{subject}"
