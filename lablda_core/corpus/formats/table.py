"""A file or frame as rows and columns, before any of them is chosen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import polars as pl

from lablda_core.corpus import names
from lablda_core.corpus.reading import Layout


def _ignore(line: str) -> None:
    pass


@dataclass(frozen=True)
class Request:
    """What is asked of a reader. One that parses whole rows gives their other columns too."""

    columns: Sequence[str] = ()  # by name or by path
    every_column: bool = False
    note: Callable[[str], None] = field(default=_ignore)  # for a row that was not taken as it stood


@dataclass(frozen=True)
class Table:
    layout: Layout
    batches: Callable[[Request], Iterator[pl.DataFrame]]  # at least one, from the start at each call

    def head(self, columns: Sequence[str] = ()) -> pl.DataFrame:
        return next(self.batches(Request(columns, every_column=True)))

    def labelled_head(self, columns: Sequence[str], labels: Sequence[str]) -> pl.DataFrame:
        """JSON may bring a key late, so the first batch that has `labels`, or the like, is added."""

        def has_labels(batch: pl.DataFrame) -> bool:
            found = batch.columns
            return bool(names.find(labels[0], found) if labels else names.likeliest("labels", found))

        batches = self.batches(Request(columns, every_column=True))
        head = next(batches)
        if (
            self.layout.format != "json"
            or has_labels(head)
            or (late := next(filter(has_labels, batches), None)) is None
        ):
            return head
        return pl.concat([head, late.drop(head.columns, strict=False)], how="diagonal")
