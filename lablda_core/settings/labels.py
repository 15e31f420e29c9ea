"""How raw tags become the model's labels."""

from pathlib import Path

from pydantic import Field, PositiveInt

from lablda_core.settings.base import Group


class LabelSettings(Group):
    """Labels"""

    merge_labels: bool = True
    """Merge variants of one label. Turned off, only the rules file merges."""
    label_rules: Path | None = None
    """A file of your own rules, one a line: merge, rename, drop, keep apart."""
    label_info: Path | None = None
    """A table with a row for each label, and any of the columns name, description and broader."""
    min_label_docs: PositiveInt | None = None
    """Prune labels with fewer training documents; 1 keeps all (default: 1 to 5, to suit the corpus)."""
    max_label_share: float = Field(default=1.0, gt=0, le=1)
    """Prune labels that are on more than this share of the training documents."""
    max_labels: int | None = Field(default=None, ge=2)
    """Keep only this many of the most frequent labels."""
