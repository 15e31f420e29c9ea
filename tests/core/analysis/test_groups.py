from datetime import date, timedelta

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lablda_core.analysis.groups import Groups, grouped
from lablda_core.errors import InputError
from lablda_core.settings import GroupSettings


def groups_of(values, name="when", **options):
    found, period = grouped(pl.Series(name, values), GroupSettings(**options))
    return found.to_list(), period


@pytest.mark.parametrize(
    "written",
    [
        "2024-03-15", "2024-03-15T23:30:00Z", "2024-03-15 09:05:01.250+02:00", "2024/3/15", "15/03/2024",
        "3/15/24 4:05 PM", "15.03.2024", "15. 3. 2024", "15-03-24", "15/Mar/24 4:05 PM", "March 15th, 2024",
        "15 MARCH 2024", "15. März 2024", "15 mars 2024", "Fri, 15 Mar 2024 10:00:00 +0100", "2024年3月15日",
        "Fri Mar 15 10:00:00 UTC 2024", "20240315", "1710500000", "1710500000000", "45366", " 2024-03-15 ",
        "2024-03-15 10:00:00 Europe/Berlin", "2024/03/15 3:04:05 PM GMT+1", "15.03.2024 10.30",
        date(2024, 3, 15), 20240315,
    ],
)  # fmt: skip
def test_dates_are_read_as_people_write_them(written):
    assert groups_of([written, None], period="day") == (["2024-03-15", None], "day")


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.lists(st.dates(date(1970, 1, 1), date(2060, 1, 1))),
    st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%Y.%m.%d", "%b %d, %Y"]),
)
def test_one_telling_date_settles_the_order_of_a_column(days, form):
    days = [*days, date(2020, 5, 30)]
    assert groups_of([day.strftime(form) for day in days], period="day")[0] == list(map(str, days))


def test_an_order_that_could_be_either_is_a_question():
    with pytest.raises(InputError, match=r"'03/04/2024' could have the day or the month first.*--date-order"):
        groups_of(["01/01/2024", "03/04/2024"])
    assert groups_of(["03/04/2024"], date_order="dmy", period="month")[0] == ["2024-04"]
    assert groups_of(["03/04/2024"], date_order="mdy", period="month")[0] == ["2024-03"]
    assert groups_of(["1.2.10", "1.3.11"], period="none") == (["1.2.10", "1.3.11"], None)


@pytest.mark.parametrize("odd", ["soon", "31/02/2024", "12/25/2024"])
def test_a_value_that_is_no_date_is_named(odd):
    with pytest.raises(InputError, match=odd):
        groups_of([f"{day}/01/2024" for day in range(13, 30)] + ["N/A", odd])


@pytest.mark.parametrize(
    ("days", "period", "first"),
    [
        (10, "day", "2024-01-03"),
        (60, "week", "2024-01-01"),
        (400, "month", "2024-01"),
        (3000, "quarter", "2024-Q1"),
        (9000, "year", "2024"),
    ],
)
def test_the_period_suits_the_span(days, period, first):
    found, kind = groups_of([date(2024, 1, 3), date(2024, 1, 3) + timedelta(days)])
    assert (kind, found[0]) == (period, first)


def test_periods_stay_as_long_as_they_are_written():
    assert groups_of(["2024-01", "2024-07"]) == (["2024-01", "2024-07"], "month")
    for written, period in (["2024-Q2", "2025-Q1"], "quarter"), (["2024", "2025"], "year"):
        found, kind = grouped(pl.Series(written), GroupSettings(), are_dates=True)
        assert (found.to_list(), kind) == (written, period)
    assert groups_of(["2024-01", "Feb-24", "03/2024"]) == (["2024-01", "2024-02", "2024-03"], "month")


@pytest.mark.parametrize(
    "values",
    [
        ["May", "Berlin", "today"],
        [2019, 2020],
        ["10", "9"],
        ["EU-1", "US-22"],
        ["14.1.2", "15.2.1"],
        ["2024-Q2", "2024-W05"],
    ],
)
def test_other_values_are_groups(values):
    assert groups_of(values) == (values, None)


def test_groups_ignore_case_and_are_in_order_with_the_blank_last():
    assert groups_of(["Oslo", " oslo", "Oslo", ""])[0] == ["Oslo", "Oslo", "Oslo", None]
    groups = Groups.of(pl.Series(["10", None, "9", "10"]))
    assert (groups.names.to_list(), groups.sizes.tolist()) == (["9", "10", None], [1, 2, 1])


def test_a_short_year_that_may_come_first_is_a_question():
    days = [f"24-03-{day}" for day in range(10, 30)]
    with pytest.raises(InputError, match="--date-order ymd"):
        groups_of(days)
    assert set(groups_of(days, date_order="ymd", period="month")[0]) == {"2024-03"}


def test_long_numbers_are_times_only_under_such_a_name():
    assert groups_of([1710500000], "created_at") == (["2024-03-15"], "day")
    assert groups_of(["45366.5"], "Date") == (["2024-03-15"], "day")
    assert groups_of([1710500000], "created_by") == ([1710500000], None)


def test_placeholders_and_slips_do_not_set_the_period():
    days = [f"2024-{1 + row % 12:02}-15" for row in range(200)]
    found, period = groups_of([*days, "1924-05-15", "0001-01-01T00:00:00", "9999-12-31", "1900-01-01", "N/A"])
    assert (period, found[200:]) == ("month", ["1924-05", None, None, None, None])
