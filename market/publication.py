"""When each value of a macro series became known, and which value was current on a given day."""

import functools
from dataclasses import dataclass

import numpy as np
from pandas.tseries.holiday import USFederalHolidayCalendar

from config.data import KNOWN_TIMINGS, DataSettings, SeriesTiming
from config.errors import DataError
from market.calendar import Days
from market.store import Dataset, Floats

_SHORTEST_MONTH_DAYS = 28


@dataclass(frozen=True)
class KnownSeries:
    """A series as it was known at each close."""

    values: Floats  # NaN before the first value and once the last one has gone stale
    dated: Days  # the date that the newest known value carries; NaT before the first


def timing_of(series: Dataset, settings: DataSettings) -> SeriesTiming:
    """Key by key: the settings, else the import, else the publisher, else the rows' spacing."""
    symbol = series.info.symbol
    configured = {name.upper(): timing for name, timing in settings.series.items()}
    # A value stays usable until the next one is overdue.
    spacing = _spacing_days(series.days)
    keys = {"monthly": spacing >= _SHORTEST_MONTH_DAYS, "max_age_days": max(10, spacing * 3 // 2)}
    for timing in filter(None, (KNOWN_TIMINGS.get(symbol.upper()), series.info.timing)):
        keys |= timing.model_dump(exclude_defaults=True)
    if timing_set := configured.get(symbol.upper()):
        keys |= timing_set.model_dump(exclude_unset=True)
    if "lag_days" not in keys:
        raise DataError(
            f"{symbol} has no publication lag, so using it could leak the future.",
            f"Add [data.series.{symbol}] with lag_days to ketfolio.toml.",
        )
    return SeriesTiming.model_validate(keys)


def known_from(dated: Days, timing: SeriesTiming) -> Days:
    """The first day by whose close each value had been published."""
    if timing.monthly:
        months = dated.astype("datetime64[M]")
        # FRED dates a quarter or a year on its first day.
        covered = round(_spacing_days(dated) / 30.4) if (months == dated).all() else 1
        dated = (months + max(covered, 1)).astype("datetime64[D]") - 1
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


def _spacing_days(dated: Days) -> int:
    return int(np.median(np.diff(dated).astype(int))) if len(dated) > 2 else 1


@functools.cache
def _federal_days() -> np.busdaycalendar:
    """Publishers rest on federal holidays, some of which are trading days."""
    holidays = USFederalHolidayCalendar().holidays("1970-01-01", "2100-12-31")
    return np.busdaycalendar(holidays=holidays.to_numpy("datetime64[D]"))
