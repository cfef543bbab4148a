"""When each value of a macro series became known, and which value was current on a given day."""

import functools
from dataclasses import dataclass

import numpy as np
from pandas.tseries.holiday import USFederalHolidayCalendar

from config.data import KNOWN_TIMINGS, DataSettings, SeriesTiming
from config.errors import DataError
from market.calendar import Days
from market.store import Dataset, DatasetInfo, Floats


@dataclass(frozen=True)
class KnownSeries:
    """A series as it was known at each close."""

    values: Floats  # NaN before the first value and once the last one has gone stale
    dated: Days  # the date that the newest known value carries; NaT before the first


def timing_of(info: DatasetInfo, settings: DataSettings) -> SeriesTiming:
    """The timing from the settings, else as declared on import, else as its publisher has it."""
    symbol = info.symbol.upper()
    configured = {name.upper(): timing for name, timing in settings.series.items()}
    if timing := configured.get(symbol) or info.timing or KNOWN_TIMINGS.get(symbol):
        return timing
    raise DataError(
        f"{info.symbol} has no publication lag, so using it could leak the future.",
        f"Add [data.series.{info.symbol}] with lag_days to ketfolio.toml.",
    )


def known_from(dated: Days, timing: SeriesTiming) -> Days:
    """The first day by whose close each value had been published."""
    if timing.monthly:
        dated = (dated.astype("datetime64[M]") + 1).astype("datetime64[D]") - 1
    published = np.busday_offset(dated, timing.lag_days, "backward", busdaycal=_federal_days())
    return np.maximum(published, dated)


def as_known(series: Dataset, timing: SeriesTiming, days: Days, lagged: bool = True) -> KnownSeries:
    """The newest published value at each of `days`. Without `lagged`, the newest by its date."""
    published = known_from(series.days, timing) if lagged else series.days
    rows = np.searchsorted(published, days, side="right") - 1
    fresh = (rows >= 0) & (days - published[rows] <= np.timedelta64(timing.max_age_days, "D"))
    return KnownSeries(
        values=np.where(fresh, series.columns["close"][rows], np.nan),
        dated=np.where(rows >= 0, series.days[rows], np.datetime64("NaT", "D")),
    )


@functools.cache
def _federal_days() -> np.busdaycalendar:
    """Publishers rest on federal holidays, some of which are trading days."""
    holidays = USFederalHolidayCalendar().holidays("1970-01-01", "2100-12-31")
    return np.busdaycalendar(holidays=holidays.to_numpy("datetime64[D]"))
