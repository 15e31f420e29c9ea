"""What predictions and reports hold."""

from pydantic import PositiveInt

from lablda_core.settings.base import Group


class PredictSettings(Group):
    """Predictions"""

    top_k: PositiveInt = 5
    """Length of each document's ranking."""


class ReportSettings(Group):
    """Report"""

    report_text: bool = True
    """Show passages of documents in the report. Turn it off for a report that is to be shared."""
    csv: bool = False
    """Write the report's tables as CSV as well as Parquet."""
