"""How a source is read and split."""

from pydantic import Field

from lablda_core.settings.base import Group


class SourceSettings(Group):
    """Reading"""


class SplitSettings(Group):
    """Splitting"""

    test_fraction: float = Field(0.2, ge=0, lt=1)
    """Share of the labelled documents held out for testing, unless the source gives a split."""
