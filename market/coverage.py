"""How each stored symbol stands against its exchange's calendar and the present."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta

import numpy as np

from config.errors import DataError
from config.settings import Settings
from market.calendar import Calendar, Days
from market.publication import known_from, timing_of
from market.store import Adjusted, Dataset, Kind, Store

# The closing auction takes minutes to reach a source, so until then the day's bar is unfinished.
BAR_FINAL_AFTER = timedelta(minutes=20)
_OTHER_CALENDARS = ("XNYS", "XTAI")


@dataclass(frozen=True)
class Coverage:
    symbol: str
    kind: Kind
    first_day: date
    last_day: date
    rows: int
    gaps: int  # trading days without a price; for a series, waits beyond its staleness limit
    off_calendar: int  # rows on days when the exchange was shut, which nothing trades on
    source: str
    adjusted: Adjusted
    calendar: str | None
    groups: tuple[str, ...]
    stale: bool  # too old for a decision now
    remark: str


def last_finished_day(calendar: Calendar, now: datetime) -> date:
    return calendar.last_closed_day(now - BAR_FINAL_AFTER)


def coverage(store: Store, settings: Settings, now: datetime) -> list[Coverage]:
    return [coverage_of(store.read(info.symbol), settings, now) for info in store.infos()]


def coverage_of(data: Dataset, settings: Settings, now: datetime) -> Coverage:
    info = data.info
    calendar = Calendar(info.calendar or settings.market.calendar)
    if info.kind == "series":
        off, (gaps, stale, remark) = (
            0,
            _series_state(data, settings, last_finished_day(calendar, now)),
        )
    else:
        gaps, off = mismatches(data.days, calendar)
        behind = int(
            (
                calendar.trading_days(data.last_day, last_finished_day(calendar, now))
                > data.days[-1]
            ).sum()
        )
        stale = behind > settings.limits.max_price_age_days
        remark = f"{behind} trading day{'s' * (behind > 1)} behind" if behind else ""
    return Coverage(
        *(info.symbol, info.kind, data.first_day, data.last_day, len(data.days), gaps, off),
        *(info.source, info.adjusted, info.calendar, info.groups, stale, remark),
    )


def mismatches(days: Days, calendar: Calendar) -> tuple[int, int]:
    """Trading days that have no row, and rows that are not on a trading day."""
    trading = calendar.trading_days(days[0].item(), days[-1].item())
    shared = int(np.isin(days.view(np.int64), trading.view(np.int64)).sum())
    return len(trading) - shared, len(days) - shared


def fitting_calendar(days: Days, usual: str) -> str:
    """The home's calendar, unless the dates clearly follow another exchange's."""
    wrong = sum(mismatches(days, Calendar(usual)))
    if wrong > len(days) / 100:
        for code in _OTHER_CALENDARS:
            if 3 * sum(mismatches(days, Calendar(code))) < wrong:
                return code
    return usual


def _series_state(data: Dataset, settings: Settings, today: date) -> tuple[int, bool, str]:
    try:
        timing = timing_of(data, settings.data)
    except DataError:
        return 0, False, "unusable until its lag is declared"
    published = known_from(data.days, timing)
    gaps = int((np.diff(published).astype(int) > timing.max_age_days).sum())
    age = int((np.datetime64(today) - published[-1]).astype(int))
    stale = age > timing.max_age_days
    return gaps, stale, f"{age} days old, limit {timing.max_age_days}" if stale else ""
