"""What predictions and reports hold."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, PositiveInt

from lablda_core.settings.base import Group, one_or_several

Period = Literal["day", "week", "month", "quarter", "year", "none"]
DateOrder = Literal["dmy", "mdy", "ymd"]


class PredictSettings(Group):
    """Predictions"""

    top_k: PositiveInt = 5
    """Length of each document's ranking."""
    min_precision: float | None = Field(default=None, gt=0, lt=1)
    """Give only tags of which at least this share are right, such as 0.9. Other documents are unsure."""


class GroupSettings(Group):
    """Trends"""

    date_column: str | None = None
    """Column of dates, by which the report draws labels and sub-topics over time."""
    group_columns: Annotated[tuple[str, ...], BeforeValidator(one_or_several)] = ()
    """Columns, such as a region or a product, by which the report compares them."""
    period: Period | None = None
    """What dates are grouped by (default: what suits their span). none takes the values as they are."""
    date_order: DateOrder | None = None
    """Whether 03/04/2025 has the day or the month first (default: found from the column, or asked)."""

    @property
    def grouping_columns(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(filter(None, (self.date_column, *self.group_columns))))


class TuneSettings(Group):
    """Tuning"""

    coherence_weight: float = Field(default=0, ge=0, le=100)
    """What the topics' mean coherence counts for beside LRAP."""
    stability_weight: float = Field(default=0, ge=0, le=100)
    """What the topics' mean stability counts for beside LRAP."""


class ReportSettings(Group):
    """Report"""

    report_text: bool = True
    """Show passages of documents in the report. Turn it off for a report that is to be shared."""
    csv: bool = False
    """Write the report's tables as CSV as well as Parquet."""
