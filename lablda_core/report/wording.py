"""Numbers and text as the report prints them."""

from typing import Any

MISSING = "–"


def count(number: float | None) -> str:
    return MISSING if number is None else f"{number:,.0f}"


def decimal(number: float | None, places: int = 3) -> str:
    return MISSING if number is None else f"{number:z,.{places}f}".replace("-", "−")


def percent(share: float | None, places: int = 1) -> str:
    """Rounding never turns a few into none, or nearly all into all."""
    if share is None:
        return MISSING
    least = 0.01 / 10**places
    if 0 < share < least / 2:
        return f"under {least:.{places}%}"
    return f"{min(share, 1 - least) if share < 1 else share:.{places}%}"


def plural(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def setting(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4g}"
    if isinstance(value, list | tuple):
        return excerpt(", ".join(map(setting, value)), 200)
    return excerpt(str(value), 200)


def excerpt(text: str, length: int) -> str:
    """One line of at most `length` characters, cut between words where the text has spaces."""
    line = " ".join(text.split())
    if len(line) <= length:
        return line
    space = line.rfind(" ", max(length - 20, 0), length)
    return line[: space if space > 0 else length - 1] + "…"
