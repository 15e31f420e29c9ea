"""Where and how a run happens."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, PositiveInt

from lablda_core.settings.base import Group

MAX_NAME_LENGTH = 60


def is_model_name(name: str) -> bool:
    """Names become folders, so they hold nothing that could lead out of the workspace."""
    return len(name) <= MAX_NAME_LENGTH and re.fullmatch(r"\w[\w.-]*", name) is not None


def _check_name(name: str) -> str:
    if not is_model_name(name):
        raise ValueError(f"use up to {MAX_NAME_LENGTH} letters, digits, '_', and after the first '.' and '-'")
    return name


class RunSettings(Group):
    """Running"""

    workdir: Path = Path()
    """Folder that holds data/ and reports/."""
    name: Annotated[str, AfterValidator(_check_name)] | None = None
    """The model's name in the workspace; each name has its own versions (default: from the source's)."""
    corrections: Path | None = None
    """A filled-in review sheet, or any table of ids and labels. Its answers also apply in later runs."""
    threads: PositiveInt | None = None
    """Threads to use (default: every core). Results do not depend on it."""
    warm_start: bool = True
    """Continue training from the current model when the data has changed."""
    keep_versions: PositiveInt = 20
    """Newest versions of this model that are kept after a run, besides the current one."""
    keep_cached: PositiveInt = 8
    """How many of this model's last distinct runs keep their cached stages."""
    dask: str | None = None
    """Spread the work over Dask workers: local, or a scheduler's address."""
