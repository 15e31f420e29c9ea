"""How the flows show their results in Prefect's UI."""

import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from prefect.artifacts import create_markdown_artifact, create_table_artifact
from prefect.settings import get_current_settings

from lablda_core.workspace.artifacts import digest
from lablda_core.workspace.layout import Workspace
from lablda_flows.server import PASSWORD_FILE, REPORT_ROUTE


def show_table(name: str, subject: str, rows: list[dict[str, Any]], description: str) -> None:
    create_table_artifact(rows, key=_key(name, subject), description=description)


def show_file(name: str, subject: str, path: Path, description: str, link: str = "") -> None:
    # Browsers do not follow links from a site to a file, so its address is text to copy.
    create_markdown_artifact(f"{link}`{path.as_uri()}`", key=_key(name, subject), description=description)


def show_report(workspace: Workspace, name: str, number: int) -> None:
    route = REPORT_ROUTE.format(name=quote(name), number=number)
    link = f"[Open the report]({route})\n\n" if _is_own_server(workspace) else ""
    page = workspace.store(name).report(number).page
    show_file(name, "report", page, f"The report of version {number}.", link)


def _is_own_server(workspace: Workspace) -> bool:
    """Only the workspace's own server has its reports to give."""
    password, file = get_current_settings().api.auth_string, workspace.prefect / PASSWORD_FILE
    return bool(password and file.is_file() and file.read_text().strip() == password.get_secret_value())


def _key(name: str, subject: str) -> str:
    """Artifacts with one key form a history. Keys hold only a-z, digits and dashes."""
    slug = re.sub(r"[^a-z0-9]", "-", name.lower()) if name.isascii() else digest(name)[:8]
    return f"lablda-{slug}-{subject}"
