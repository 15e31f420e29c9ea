"""How raw tags become the model's labels."""

from pydantic import PositiveInt

from lablda_core.settings.base import Group


class LabelSettings(Group):
    """Labels"""

    merge_labels: bool = True
    """Merge variants of one label."""
    min_label_docs: PositiveInt | None = None
    """Prune labels with fewer training documents."""
