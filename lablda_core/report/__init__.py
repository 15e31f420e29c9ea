"""One offline HTML file that says whether a model is good, what it learned, and where it fails."""

from lablda_core.report.build import write_report

__all__ = ["write_report"]
