"""Dates as people write them, and the periods that they fall in. The time of day is passed over."""

from datetime import date

import polars as pl

from lablda_core.errors import InputError
from lablda_core.settings.output import DateOrder, Period

_MOSTLY = 0.8  # of a column's values; with fewer dates, it is no column of dates
_MOST_PERIODS, _TRIED, _LONGEST = 60, 12, 80
_CLOCK = r"\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?(?:\s*[ap]\.?m\b\.?)?"
_ZONE = r"\s*(?-i:\[?[A-Z]\w+/[\w/+-]+\]?|\(?[A-Z]{1,4}\b\)?|[+-]\d\d?:?(?:\d\d)?)"
_TIME = rf"(?i)(?:^|T|[\s,]+(?:at\s+)?){_CLOCK}(?:{_ZONE})*"
_DOTTED_TIME = r"(\d{4})\s+\d{1,2}\.\d\d(?:\.\d\d)?$"
_MONTH_AND_YEAR = r"(?i)^(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)-(\d\d)$"  # as Excel shows a month
# What programs write where they have no date.
NO_DATE = r"(?i)^(?:na|nat|nan|null|none)$|^(?:000[01]|9999)-|^1900-01-01|^1899-12-3"
_MARK = r"\s*[-/. 年月년월]\s*"
_THREE_NUMBERS = rf"^(?<a>\d{{1,4}}){_MARK}(?<b>\d{{1,2}}){_MARK}(?<c>\d{{1,4}})[.日일]?$"
_FORMATS = {"day": "%Y-%m-%d", "week": "%Y-%m-%d", "month": "%Y-%m", "quarter": "%Y-Q%q", "year": "%Y"}
_LENGTHS = {"day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}


def read_dates(values: pl.Series, order: DateOrder | None, required: bool) -> pl.Series | None:
    """Texts as dates, or None if they are no dates and need not be. Bare numbers count only if `required`."""
    days = values.str.replace(_TIME, " ").str.replace(_DOTTED_TIME, "$1").str.strip_chars()
    days = days.str.replace(_MONTH_AND_YEAR, "1 $1 $2")
    distinct = days.drop_nulls().unique(maintain_order=True)
    found = _numeric(distinct, order)
    if required:
        found = found.fill_null(_from_numbers(distinct))
    found = found.fill_null(_with_names(distinct.set(found.is_not_null(), None)))
    dates = days.replace_strict(distinct, found, default=None, return_dtype=pl.Date)
    unread = values.filter(values.is_not_null() & dates.is_null())
    if not required and dates.count() <= _MOSTLY * values.count():
        return None
    if len(unread):
        otherwise = "" if required else " If these are no dates, add --period none."
        raise InputError(
            f"Column {values.name!r} holds {unread[0][:60]!r}, which is no date. Correct or clear it."
            + otherwise
        )
    return dates


def periods(dates: pl.Series, written: pl.Series, period: Period | None) -> tuple[pl.Series, str]:
    """Each date's period, by a name that sorts, and the kind of period. A week is named by its Monday."""
    kind = period or _suitable(dates, written)
    return dates.dt.truncate(_LENGTHS[kind]).dt.to_string(_FORMATS[kind]), kind


def _suitable(dates: pl.Series, written: pl.Series) -> str:
    """Months where they suit, and never finer than the dates themselves."""
    if (dates.dt.day() == 1).all():
        as_written = {"year": r"^\d{4}$", "quarter": r"(?i)q\d"}
        return next((kind for kind, form in as_written.items() if written.str.contains(form).all()), "month")
    limits = {"day": 27, "week": 75, "month": 30 * _MOST_PERIODS, "quarter": 91 * _MOST_PERIODS}
    span = _span(dates)
    return next((kind for kind, most in limits.items() if span <= most), "year")


def _span(dates: pl.Series) -> int:
    """In days, without the few at either end, which may be slips."""
    days = dates.drop_nulls().cast(pl.Int32).sort()
    return days[-1 - len(days) // 100] - days[len(days) // 100] if len(days) else 0


def _numeric(texts: pl.Series, order: DateOrder | None) -> pl.Series:
    """The whole column has one order: the only one that makes a date of every value."""
    months = texts.str.replace(r"^(\d{4})[-/.年](\d{1,2})月?$", "$1-$2-1").str.replace(
        r"^(\d{1,2})[-/.](\d{4})$", "$2-$1-1"
    )
    parts = months.str.extract_groups(_THREE_NUMBERS).struct.unnest()
    a, b, c = (pl.col(name).cast(pl.Int32, strict=False) for name in "abc")
    # A year has two digits or four, which tells a date from most version numbers.
    first, last = (
        pl.when(pl.col(name).str.len_chars() % 2 == 0).then(year) for name, year in (("a", a), ("c", c))
    )
    orders = {"dmy": (last, b, a), "mdy": (last, a, b), "ymd": (first, b, c)}
    readings = {
        name: parts.select(pl.when(a > 999).then(_date(a, b, c)).otherwise(_date(*each))).to_series()
        for name, each in orders.items()
    }
    if order:
        return readings[order]
    usual, other = sorted(["dmy", "mdy"], key=lambda name: readings[name].null_count())
    best = readings[usual]
    # Two digits of a year seldom come first, so that is in question only if it gives far fewer years.
    rivals = [other, *["ymd"] * (_span(readings["ymd"]) < _span(best) / 3)]
    for name in rivals:
        rival = readings[name]
        if rival.count() >= best.count() > _MOSTLY * len(texts) / 2 and not rival.equals(best):
            example, part = texts.filter(best.ne_missing(rival))[0], {"d": "day", "m": "month", "y": "year"}
            raise InputError(
                f"In column {texts.name!r}, {example!r} could have the {part[usual[0]]} or the "
                f"{part[name[0]]} first. Add --date-order {usual} or --date-order {name}; "
                "or --period none, if these are no dates."
            )
    return best


def _date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    year = pl.when(year < 69).then(year + 2000).when(year < 100).then(year + 1900).when(year > 999).then(year)
    return pl.format("{}-{}-{}", year, month, day).str.to_date("%Y-%m-%d", strict=False)


def _from_numbers(texts: pl.Series) -> pl.Series:
    """By its size, a number is a year, a spreadsheet's day, YYYYMM, YYYYMMDD, or Unix time."""
    number, text = pl.first().cast(pl.Float64, strict=False), pl.first()
    whole = number.cast(pl.Int64, strict=False)
    quarter = text.str.extract(r"(?i)^(?:\d{4}[- ]?)?Q([1-4])(?:[- /]\d{4})?$").cast(pl.Int32)
    year = text.str.extract(r"([0-9]{4})").cast(pl.Int32)
    dates = (
        pl.when(quarter.is_not_null()).then(_date(year, 3 * quarter - 2, pl.lit(1)))
        .when(number.is_between(1000, 2999)).then(_date(whole, pl.lit(1), pl.lit(1)))
        .when(number.is_between(10_000, 80_000)).then((whole - 25_569).cast(pl.Date, strict=False))
        .when(number.is_between(1e5, 3e5)).then(_date(whole // 100, whole % 100, pl.lit(1)))
        .when(number.is_between(1e7, 3e7)).then(_date(whole // 10_000, whole // 100 % 100, whole % 100))
        .when(number.is_between(1e8, 1e10)).then((whole // 86_400).cast(pl.Date, strict=False))
        .when(number.is_between(1e11, 1e13)).then((whole // 86_400_000).cast(pl.Date, strict=False))
    )  # fmt: skip
    return texts.to_frame().select(dates).to_series()


def _with_names(texts: pl.Series) -> pl.Series:
    """Dates that name their month, in any language. If the first few do not, the rest are not tried."""
    is_likely = (
        texts.str.contains(r"\p{L}{3}|\p{Han}")
        & texts.str.contains(r"\d{4}|\d\D+\d\d")
        & (texts.str.len_chars() < _LONGEST)
    )
    found: dict[str, date | None] = {}
    if len(likely := texts.filter(is_likely)):
        from dateparser import DateDataParser

        rules = {
            "PARSERS": ["absolute-time"],
            "REQUIRE_PARTS": ["month", "year"],
            "PREFER_DAY_OF_MONTH": "first",
            "DATE_ORDER": "DMY",
        }
        parser, failures = DateDataParser(settings=rules), 0
        for text in likely:
            moment = parser.get_date_data(text).date_obj
            found[text] = moment and moment.date()
            if (failures := failures + (moment is None)) == _TRIED:
                break
    return pl.Series([found.get(text) for text in texts], dtype=pl.Date)
