"""The groups or periods that one of a source's columns puts its documents in."""

from typing import NamedTuple, Self

import numpy as np
import polars as pl

from lablda_core.analysis.dates import NO_DATE, periods, read_dates
from lablda_core.corpus import names
from lablda_core.corpus.documents import as_text
from lablda_core.corpus.reading import EMPTY_LABELS
from lablda_core.errors import InputError
from lablda_core.settings import GroupSettings

MOST_GROUPS = 20_000


class Column:
    """Gathers one column from frames, of which some may lack it."""

    def __init__(self, name: str) -> None:
        self.name, self._pieces, self._met = name, list[pl.DataFrame](), dict[str, None]()

    def add(self, others: pl.DataFrame, rows: int) -> None:
        self._met |= dict.fromkeys(others.columns)
        found = names.find(self.name, others.columns)
        values = others[found] if found else pl.repeat(None, rows, eager=True)
        if values.dtype == pl.List and not (values.list.len() > 1).any():
            values = values.list.first()
        if values.dtype.is_nested():
            raise InputError(f"Column {found!r} holds lists, and a document can be in one group only.")
        is_plain = values.dtype.is_integer() or values.dtype == pl.Null
        self._pieces.append((values if is_plain else as_text(values)).to_frame(self.name))

    def values(self) -> pl.Series:
        if not names.find(self.name, self._met):
            others = f" Beside its text it has: {names.listed(list(self._met))}." if self._met else ""
            raise InputError(f"The source has no column {self.name!r}.{others}")
        return pl.concat(self._pieces, how="vertical_relaxed").to_series()


def grouped(
    values: pl.Series, settings: GroupSettings, are_dates: bool | None = None
) -> tuple[pl.Series, str | None]:
    """Each document's group, and the kind of period if those are what they are. Blanks make one group."""
    texts = values.cast(pl.String).str.strip_chars().replace("", None)
    if are_dates is not False and settings.period != "none":
        required = bool(are_dates or settings.period or _is_timestamp(texts))
        written = texts.set(texts.is_in(EMPTY_LABELS) | texts.str.contains(NO_DATE), None)
        dates = read_dates(written, settings.date_order, required)
        if dates is not None:
            return periods(dates.alias(values.name), written, settings.period)
    if not values.dtype.is_integer():
        # Spellings that differ in case alone are one group, under the commonest.
        commonest = pl.first().mode().sort().first().over(pl.first().str.to_lowercase())
        values = texts.to_frame().select(commonest).to_series()
    if (count := values.n_unique()) > MOST_GROUPS:
        raise InputError(
            f"Column {values.name!r} has {count:,} values, past the limit of {MOST_GROUPS:,} groups."
        )
    return values, None


def _is_timestamp(texts: pl.Series) -> bool:
    is_named_so = names.says("time", texts.name) and not names.says("not_time", texts.name)
    return is_named_so and bool(texts.str.contains(r"^([34]\d{4}|\d{8,13})(\.\d+)?$").all())


class Groups(NamedTuple):
    names: pl.Series  # in order, with the blank one last
    places: np.ndarray  # [documents]

    @classmethod
    def of(cls, values: pl.Series) -> Self:
        order = [pl.first().cast(pl.Float64, strict=False), pl.first()]
        distinct = values.unique().to_frame().sort(order, nulls_last=True).to_series()
        return cls(
            distinct, values.replace_strict(distinct, range(len(distinct)), return_dtype=pl.Int64).to_numpy()
        )

    @property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.places, minlength=len(self.names))

    def take(self, rows: np.ndarray) -> Self:
        return self._replace(places=self.places[rows])
