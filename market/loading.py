"""From the store to a `Market`: align on the calendar, and apply publication lags."""

from collections.abc import Sequence
from datetime import date

import numpy as np

from config.errors import DataError
from config.settings import Settings
from market.adjusting import product_after
from market.calendar import Calendar, Days
from market.publication import KnownSeries, as_known, timing_of
from market.store import HOW_TO_GET_DATA, Dataset, Floats, Store
from market.view import MAX_GAP_DAYS, Market

_NEVER = 10**9


def load_market(
    store: Store,
    settings: Settings,
    calendar: Calendar,
    symbols: Sequence[str],
    series: Sequence[str] = (),
    *,
    until: date | None = None,
    lagged: bool = True,
) -> Market:
    """Every trading day from the first bar to `until`, which defaults to the last bar."""
    if missing := [name for name in (*symbols, *series) if not store.has(name)]:
        raise DataError(f"There is no data for {', '.join(missing)}.", HOW_TO_GET_DATA)
    datasets = [store.read(symbol) for symbol in symbols]
    if not_prices := [data.info.symbol for data in datasets if data.info.kind == "series"]:
        raise DataError(f"{', '.join(not_prices)} is a macro series, which cannot be traded.")
    first = min(data.first_day for data in datasets)
    days = calendar.trading_days(first, until or max(data.last_day for data in datasets))
    if not len(days):
        raise DataError(f"The data for {symbols[0]} starts on {first}.", "Choose a later date.")

    aligned = [_align(data, days) for data in datasets]
    panel = {name: np.stack([one[name] for one in aligned], axis=1) for name in aligned[0]}
    rows = np.arange(len(days))[:, None]
    last_bar = np.maximum.accumulate(np.where(np.isnan(panel["close"]), -_NEVER, rows))
    age = rows - last_bar
    level = np.take_along_axis(panel.pop("level"), last_bar.clip(0), axis=0)

    def known(name: str, lagged: bool) -> KnownSeries:
        data = store.read(name)
        return as_known(data, timing_of(data, settings.data), days, lagged)

    rate = settings.market.cash_rate
    # The rate is for the home's own currency, which another exchange does not share.
    earns = bool(rate) and calendar.code == settings.market.calendar and store.has(rate)
    return Market(
        calendar=calendar,
        symbols=tuple(symbols),
        days=days,
        last_close=np.take_along_axis(panel["close"], last_bar.clip(0), axis=0),
        level=np.where(age <= MAX_GAP_DAYS, level, np.nan),
        price_age=age,
        cash_rate=known(rate, True).values / 100 if earns else np.full(len(days), np.nan),
        series={name: known(name, lagged) for name in series},
        max_price_age=settings.limits.max_price_age_days,
        **panel,
    )


def _align(data: Dataset, days: Days) -> dict[str, Floats]:
    columns = data.columns
    nothing = np.full(len(data.days), np.nan)
    if data.info.kind == "share":
        columns = {"close": nothing, "traded_value": columns["close"]}
    close = columns["close"]
    dividend = _dividends(columns)
    opens = columns.get("open", close)
    bars = {
        "open": np.where(opens > 0, opens, close),
        "close": close,
        # Built forwards, so that a later dividend never rescales the past.
        "level": close * np.cumprod(1 + dividend / close),
        "traded_value": columns.get("traded_value", close * columns.get("volume", nothing)),
        "market_cap": columns.get("market_cap", nothing),
    }
    rows = np.searchsorted(data.days, days, side="right") - 1
    has_bar = (rows >= 0) & (data.days[rows] == days)
    aligned = {name: np.where(has_bar, values[rows], np.nan) for name, values in bars.items()}

    # An action dated on a day off counts on the next trading day.
    paid_on = np.searchsorted(days, data.days)
    aligned["dividend"] = np.bincount(paid_on, dividend, minlength=len(days) + 1)[: len(days)]
    splits = columns.get("split", nothing)
    # The leading 1 stands for the days before the first bar.
    later_splits = product_after(np.append(1.0, np.where(splits > 0, splits, 1.0)))
    aligned["split_factor"] = later_splits[rows + 1]
    return aligned


def _dividends(columns: dict[str, Floats]) -> Floats:
    """Dividends as listed, or else as the steps between `adj_close` and `close` imply."""
    close = columns["close"]
    implied = np.zeros(len(close))
    if "adj_close" in columns:
        factor = columns["adj_close"] / close
        fraction = 1 - factor[:-1] / factor[1:]
        # Prices rounded to cents make steps of their own, up to this size.
        rounding = np.maximum(2e-4, 0.011 / columns["adj_close"][1:])
        if not np.allclose(columns["adj_close"][:50].round(2), columns["adj_close"][:50], rtol=0):
            rounding = np.maximum(2e-4, rounding / 50)
        implied[1:] = np.where(fraction > rounding, fraction * close[:-1], 0.0)
    listed = columns.get("dividend", implied)
    return np.where(np.isnan(listed), implied, listed)
