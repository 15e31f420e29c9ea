"""What commands show: results on standard output, and lines and a progress bar on standard error."""

import json
import logging
import sys
import unicodedata
from argparse import Namespace
from collections.abc import Sequence
from functools import cache
from typing import Any, Self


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


@cache
def _saying(level: int) -> logging.Handler:
    return _Saying(level)


def say_log(level: int, *loggers: str) -> None:
    """Show these loggers' lines plainly, however Prefect has set up the console."""
    for name in loggers:
        logging.getLogger(name).addHandler(_saying(level))
        logging.getLogger(name).setLevel(logging.INFO)


def show(options: Namespace, result: dict[str, Any], text: str) -> None:
    print(json.dumps(result) if options.json else printable(text))


def columns(rows: Sequence[Sequence[object]]) -> str:
    """Rows as lines, with each column as wide as its widest cell, up to a point."""
    cells = [[printable(str(cell)).replace("\n", " ") for cell in row] for row in rows]
    widths = [min(40, max(map(len, column))) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


class ProgressBar:
    """A `Progress` callback that draws one bar in a terminal, and wipes it at the end of a `with` block."""

    _bars: Any = None

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            from rich import console, progress

            name = progress.TextColumn("{task.description}", markup=False)
            parts = name, progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
            errors = console.Console(stderr=True)
            self._bars = progress.Progress(*parts, console=errors, transient=True, redirect_stdout=False)
            self._bar = self._bars.add_task("", total=None)
            self._bars.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self._bars:
            self._bars.stop()

    def __call__(self, activity: str, done: int, total: int) -> None:
        """A total of 0 means that it is not known."""
        if self._bars:
            self._bars.update(self._bar, description=activity, completed=done, total=total or None)
