"""How long jobs tell a caller where they are."""

from collections.abc import Callable

# Called with what is being done, the steps finished, and the steps in all.
Progress = Callable[[str, int, int], None]


def silent(activity: str, done: int, total: int) -> None:
    """The default: show nothing."""
