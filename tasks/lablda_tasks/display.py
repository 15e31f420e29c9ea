"""What a run shows on standard error: a bar in a terminal, and plain lines everywhere."""

import logging
import sys
import unicodedata
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress as Bars


def printable(text: str) -> str:
    """Text from users' files cannot steer the terminal: control characters are shown escaped."""
    return "".join(
        ascii(char)[1:-1] if unicodedata.category(char) in ("Cc", "Cs") and char not in "\n\t" else char
        for char in text
    )


def say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


def say_error(error: object) -> None:
    say(f"lablda: {' '.join(str(error).splitlines())}")


class _Saying(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


_SAYING = _Saying(logging.WARNING)


def say_warnings(logger: str) -> None:
    """Show a logger's warnings as plain lines, however Prefect has set up the console."""
    logging.getLogger(logger).addHandler(_SAYING)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


class ProgressBar:
    """A `Progress` callback that draws one bar, and wipes it at the end of a `with` block."""

    def __init__(self) -> None:
        self._bars: Bars | None = None

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars:
            self._bars.stop()
            self._bars = None

    def __call__(self, activity: str, done: int, total: int) -> None:
        """A total of 0 means that it is not known."""
        if not sys.stderr.isatty():
            return
        self._bars = self._bars or _start_bars()
        shown = next(iter(self._bars.tasks), None)
        if shown and (shown.description != activity or done < shown.completed):
            self._bars.remove_task(shown.id)
            shown = None
        bar = shown.id if shown else self._bars.add_task(activity, total=total or None)
        self._bars.update(bar, completed=done, total=total or None)


def _start_bars() -> "Bars":
    from rich import progress
    from rich.console import Console

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=5,
    )
    bars.start()
    return bars
