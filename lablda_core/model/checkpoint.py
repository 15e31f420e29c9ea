"""Where a long training run has got to. Draws are stateless, so going on from here changes nothing."""

import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from lablda_core.archive import read_archive, write_archive

SECONDS_BETWEEN = 20.0


@dataclass
class Position:
    slots: np.ndarray
    alpha: np.ndarray
    trace: list[tuple[int, float]]


class Checkpoint:
    """One file, which its caller names after all that decides the run. With no path, nothing is kept."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.saved_at = time.monotonic()

    def load(self) -> Position | None:
        if not self.path or not self.path.exists():
            return None
        try:
            saved = read_archive(self.path)
            return Position(
                saved["slots"], saved["alpha"], [(sweep, value) for sweep, value in saved["trace"]]
            )
        except (zipfile.BadZipFile, KeyError, ValueError):
            return None  # damage costs only the sweeps that it held

    def save_if_due(self, position: Position) -> None:
        if self.path and time.monotonic() - self.saved_at >= SECONDS_BETWEEN:
            write_archive(self.path, vars(position))
            self.saved_at = time.monotonic()
