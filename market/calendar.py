"""An exchange's trading days and hours, for any date."""

import functools
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from config.errors import SettingsError

Days = NDArray[np.datetime64]

FIRST_YEAR, LAST_YEAR = 1900, 2200
_LONGEST_CLOSURE = timedelta(days=200)  # New York shut for over four months in 1914


@dataclass(frozen=True)
class _Schedule:
    days: Days
    opens_utc: Days
    closes_utc: Days
    zone: str


@functools.cache
def _schedule(code: str, first_year: int, last_year: int) -> _Schedule:
    import exchange_calendars  # slow to import, and many commands never need it

    try:
        # Without explicit bounds the library stops one year after it was imported.
        built = exchange_calendars.get_calendar(
            code, start=f"{first_year}-01-01", end=f"{last_year}-12-31"
        )
    except (exchange_calendars.errors.InvalidCalendarName, ValueError) as error:
        raise SettingsError(
            f"There is no calendar {code!r} for {first_year} to {last_year}: {error}",
            "Use an exchange code such as XNYS (New York) or XTAI (Taiwan).",
        ) from None
    return _Schedule(
        days=built.sessions.to_numpy("datetime64[D]"),
        opens_utc=built.opens.dt.tz_localize(None).to_numpy("datetime64[s]"),
        closes_utc=built.closes.dt.tz_localize(None).to_numpy("datetime64[s]"),
        zone=str(built.tz),
    )


@dataclass(frozen=True)
class Calendar:
    """Trading days are dates in the exchange's zone; moments are zoned datetimes."""

    code: str = "XNYS"

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self._around(date(2020, 1, 1), date(2020, 1, 1)).zone)

    def trading_days(self, first: date, last: date) -> Days:
        """The trading days from `first` to `last`, both included."""
        days = self._around(first, last).days
        start = np.searchsorted(days, np.datetime64(first))
        return days[start : np.searchsorted(days, np.datetime64(last), side="right")]

    def is_trading_day(self, day: date) -> bool:
        return len(self.trading_days(day, day)) == 1

    def next_trading_day(self, after: date) -> date:
        day: date = self.trading_days(after + timedelta(1), after + _LONGEST_CLOSURE)[0].item()
        return day

    def previous_trading_day(self, before: date) -> date:
        day: date = self.trading_days(before - _LONGEST_CLOSURE, before - timedelta(1))[-1].item()
        return day

    def week_ends(self, first: date, last: date) -> list[date]:
        """The decision days from `first` to `last`: each week's last trading day."""
        days = self.trading_days(first, last + timedelta(6 - last.weekday()))
        weeks = (days - np.datetime64("1970-01-05")).astype(int) // 7  # counted from a Monday
        ends = days[np.diff(weeks, append=np.iinfo(np.int32).max) > 0]
        return [day for day in ends.tolist() if day <= last]

    def open_at(self, day: date) -> datetime:
        return self._moment(day, self._around(day, day).opens_utc)

    def close_at(self, day: date) -> datetime:
        return self._moment(day, self._around(day, day).closes_utc)

    def date_at(self, moment: datetime) -> date:
        """The date at the exchange, whether or not it trades on it."""
        return moment.astimezone(self.zone).date()

    def last_closed_day(self, now: datetime) -> date:
        """The latest trading day whose close is not after `now`."""
        today = self.date_at(now)
        if self.is_trading_day(today) and self.close_at(today) <= now:
            return today
        return self.previous_trading_day(today)

    def last_week_end(self, now: datetime) -> date:
        """The latest decision day whose close is not after `now`."""
        closed = self.last_closed_day(now)
        return self.week_ends(closed - _LONGEST_CLOSURE, closed)[-1]

    def next_week_end(self, after: date) -> date:
        return self.week_ends(after + timedelta(1), after + _LONGEST_CLOSURE)[0]

    def _moment(self, day: date, moments_utc: Days) -> datetime:
        if not self.is_trading_day(day):
            raise ValueError(f"{self.code} does not trade on {day}")
        row = np.searchsorted(self._around(day, day).days, np.datetime64(day))
        moment: datetime = moments_utc[row].item()
        return moment.replace(tzinfo=UTC)

    def _around(self, first: date, last: date) -> _Schedule:
        if first.year < FIRST_YEAR or last.year > LAST_YEAR:
            raise SettingsError(
                f"The dates {first} to {last} are out of range.",
                f"Use dates from {FIRST_YEAR} to {LAST_YEAR}.",
            )
        # Coarse bounds, so that nearly every process builds one schedule.
        first_year = 1985 if first.year >= 1985 else FIRST_YEAR
        return _schedule(self.code, first_year, max(2039, last.year // 20 * 20 + 19))
