"""lablda's Prefect flows, and the command line and Python function that start them."""

from lablda_flows.launch import run

__all__ = ["run"]
