"""Where and how a run happens. None of this changes a model."""

from pathlib import Path

from pydantic import PositiveInt

from lablda_core.settings.base import Group


class RunSettings(Group):
    """Running"""

    workdir: Path = Path()
    """Folder that holds data/ and reports/."""
    threads: PositiveInt | None = None
    """Threads to use (default: every core). Results do not depend on it."""
