"""The market as arrays of trading days by symbols, in which no row depends on a later one."""

from dataclasses import dataclass, fields, replace
from datetime import date
from typing import Any

import numpy as np
from numpy.typing import NDArray

from config.errors import DataError
from market.calendar import Calendar, Days
from market.publication import KnownSeries
from market.store import Floats

# A look-back may reach across this many missing days to the last real close. Nothing is traded at
# such a price.
MAX_GAP_DAYS = 5


@dataclass(frozen=True)
class Market:
    """Prices are adjusted for splits, and NaN where a symbol has no bar."""

    calendar: Calendar
    symbols: tuple[str, ...]
    days: Days
    open: Floats  # the close, where the bar has no open
    close: Floats
    last_close: Floats  # the latest close so far, however old, for valuing holdings
    level: Floats  # the total-return index, carried over gaps of up to MAX_GAP_DAYS
    price_age: NDArray[np.int64]  # trading days since the last bar; huge before the first
    dividend: Floats  # per share, on the ex-date
    split_factor: Floats  # price as traded = price here x this
    traded_value: Floats
    market_cap: Floats
    cash_rate: Floats  # a fraction a year, as known at each close; NaN where unknown
    series: dict[str, KnownSeries]
    max_price_age: int = 0

    def row(self, day: date) -> int:
        return int(self.rows([day])[0])

    def rows(self, days: list[date]) -> NDArray[np.int64]:
        wanted = np.array(days, dtype="datetime64[D]")
        rows = np.searchsorted(self.days, wanted).clip(max=len(self.days) - 1)
        if (absent := wanted[self.days[rows] != wanted]).size:
            raise DataError(
                f"{absent[0]} is not among the trading days with data, "
                f"{self.days[0]} to {self.days[-1]}."
            )
        return rows

    def row_until(self, day: date) -> int:
        """The last row that is not after `day`, or else the first."""
        return max(int(np.searchsorted(self.days, np.datetime64(day), side="right")) - 1, 0)

    def columns(self, symbols: tuple[str, ...]) -> list[int]:
        position = {symbol: column for column, symbol in enumerate(self.symbols)}
        return [position[symbol] for symbol in symbols]

    def day(self, row: int) -> date:
        day: date = self.days[row].item()
        return day

    def until(self, day: date) -> "Market":
        """The market as it stood at the close of `day`. It shares memory with this one."""
        return self.between(0, int(np.searchsorted(self.days, np.datetime64(day), side="right")))

    def between(self, start: int, stop: int) -> "Market":
        """Rows `start` up to `stop`, as a view."""
        rows = slice(max(start, 0), stop)
        arrays: dict[str, Any] = {
            field.name: value[rows]
            for field in fields(self)
            if isinstance(value := getattr(self, field.name), np.ndarray)
        }
        series = {
            name: KnownSeries(known.values[rows], known.dated[rows])
            for name, known in self.series.items()
        }
        return replace(self, series=series, **arrays)

    def interest(self) -> Floats:
        """What a unit of cash earned from the previous close to each close, actual/360.

        Nothing accrues where the rate was unknown.
        """
        nights = np.diff(self.days).astype(np.float64)
        return np.concatenate([[0.0], np.nan_to_num(self.cash_rate[:-1]) * nights / 360])
