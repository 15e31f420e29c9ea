"""What predictions and reports hold."""

from pydantic import Field, PositiveInt

from lablda_core.settings.base import Group


class PredictSettings(Group):
    """Predictions"""

    top_k: PositiveInt = 5
    """Length of each document's ranking."""
    min_precision: float | None = Field(default=None, gt=0, lt=1)
    """Give only tags of which at least this share are right, such as 0.9. Other documents are unsure."""


class ReportSettings(Group):
    """Report"""

    report_text: bool = True
    """Show passages of documents in the report. Turn it off for a report that is to be shared."""
    csv: bool = False
    """Write the report's tables as CSV as well as Parquet."""
