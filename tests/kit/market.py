"""Made-up market history, written to a real store."""

from datetime import date

import numpy as np

from market.calendar import Calendar
from market.store import Dataset, DatasetInfo

FIRST, LAST = date(2010, 1, 4), date(2024, 12, 31)
SERIES_LEVELS = {
    "VIXCLS": 18.0,
    "DFF": 2.0,
    "FEDFUNDS": 2.0,
    "DGS2": 2.5,
    "DGS10": 3.5,
    "BAA10Y": 2.2,
    "BAMLH0A0HYM2": 4.5,
}


def funds(count):
    return tuple(f"F{number:03d}" for number in range(count))


def write_columns(store, symbol, days, kind="prices", **columns):
    arrays = {name: np.asarray(values, dtype=float) for name, values in columns.items()}
    info = DatasetInfo(symbol=symbol, kind=kind, source="made up")
    store.write(Dataset(info, np.asarray(days, dtype="datetime64[D]"), arrays))


def write_prices(store, symbol, first=FIRST, last=LAST, *, seed=0, returns=None, calendar="XNYS"):
    """A random walk, or the given daily log returns, with opens and a quarterly dividend."""
    rng = np.random.default_rng([seed, *symbol.encode()])
    days = Calendar(calendar).trading_days(first, last)
    draws = rng.normal(size=(len(days), 3))  # by row, so that a longer history starts the same
    returns = 0.0003 + 0.01 * draws[:, 0] if returns is None else returns
    close = 100 * np.exp(np.cumsum(returns))
    write_columns(
        store,
        symbol,
        days,
        open=close * np.exp(-0.8 * returns + 0.001 * draws[:, 1]),
        close=close,
        volume=1e6 * np.exp(0.3 * draws[:, 2]),
        dividend=np.where(np.arange(len(days)) % 63 == 40, 0.004 * close, 0.0),
    )


def write_series(store, first=FIRST, last=LAST, *, seed=0):
    """Every macro series that the presets read, starting two months before `first`."""
    days = np.arange(np.datetime64(first) - 60, np.datetime64(last) + 1)
    for name, level in SERIES_LEVELS.items():
        monthly = name == "FEDFUNDS"
        dated = days[days == days.astype("datetime64[M]") if monthly else np.is_busday(days)]
        steps = np.random.default_rng([seed, *name.encode()]).normal(0, 0.01, len(dated))
        write_columns(store, name, dated, kind="series", close=level * np.exp(np.cumsum(steps)))


def write_market(store, symbols=("SPY",), first=FIRST, last=LAST, *, seed=0):
    for symbol in symbols:
        write_prices(store, symbol, first, last, seed=seed)
    write_series(store, first, last, seed=seed)


def scramble_after(store, day, seed=99):
    """Replace every value dated after `day` with another."""
    rng = np.random.default_rng(seed)
    for info in store.infos():
        data = store.read(info.symbol)
        later = data.days > np.datetime64(day)
        columns = {
            name: values
            if name == "split"
            else np.where(later, values * rng.uniform(0.7, 1.3, len(values)), values)
            for name, values in data.columns.items()
        }
        store.write(Dataset(info, data.days, columns))
