from datetime import UTC, date, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from config.errors import SettingsError
from market.calendar import Calendar

NEW_YORK = Calendar("XNYS")


def test_a_week_ends_on_its_last_trading_day():
    # Good Friday 2027 is 26 March.
    assert NEW_YORK.week_ends(date(2027, 3, 15), date(2027, 4, 1)) == [
        date(2027, 3, 19),
        date(2027, 3, 25),
    ]


def test_taiwan_has_saturday_trading_and_an_empty_week():
    taipei = Calendar("XTAI")
    assert taipei.week_ends(date(2018, 12, 17), date(2018, 12, 23)) == [date(2018, 12, 22)]
    assert taipei.week_ends(date(2026, 2, 16), date(2026, 2, 22)) == []


def test_hours_follow_half_days_and_clock_changes():
    assert NEW_YORK.close_at(date(2027, 11, 26)) == datetime(2027, 11, 26, 18, tzinfo=UTC)
    assert NEW_YORK.open_at(date(2027, 3, 12)) == datetime(2027, 3, 12, 14, 30, tzinfo=UTC)
    assert NEW_YORK.open_at(date(2027, 3, 15)) == datetime(2027, 3, 15, 13, 30, tzinfo=UTC)


def test_a_week_is_not_over_until_its_close():
    close = NEW_YORK.close_at(date(2027, 1, 8))
    assert NEW_YORK.last_week_end(close - timedelta(seconds=1)) == date(2026, 12, 31)
    assert NEW_YORK.last_week_end(close) == date(2027, 1, 8)


def test_the_calendar_does_not_run_out():
    assert NEW_YORK.next_trading_day(date(2045, 12, 22)) == date(2045, 12, 26)


def test_an_unknown_exchange_is_refused():
    with pytest.raises(SettingsError, match="XNYS"):
        Calendar("NOPE").next_trading_day(date(2020, 1, 1))


@given(st.dates(date(1990, 1, 1), date(2035, 1, 1)))
def test_the_day_after_a_week_end_is_in_a_later_week(day):
    end = NEW_YORK.next_week_end(day)
    assert end > day
    assert NEW_YORK.is_trading_day(end)
    assert NEW_YORK.next_trading_day(end).isocalendar()[:2] > end.isocalendar()[:2]
