"""What commands print on standard output."""

import json
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from lablda_tasks.display import printable


def show(options: Namespace, result: dict[str, Any], text: str) -> None:
    print(json.dumps(result) if options.json else printable(text))


def columns(rows: Sequence[Sequence[object]]) -> str:
    """Rows as lines, with each column as wide as its widest cell."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)
