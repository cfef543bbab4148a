"""Prices from a `Market`, in the forms that a report draws."""

from collections.abc import Sequence
from datetime import date

import pandas as pd

from market.view import Market


def closes_frame(market: Market, days: pd.Index) -> pd.DataFrame:
    """By symbol, adjusted for splits, and NaN where there is no bar."""
    closes = pd.DataFrame(market.close, pd.DatetimeIndex(market.days), list(market.symbols))
    return closes.reindex(days)


def split_factors(market: Market, trades: Sequence[tuple[date, str]]) -> list[float]:
    """For each day and symbol, the price as traded over the adjusted one; 1 where unknown."""
    rows = {day: row for row, day in enumerate(market.days.tolist())}
    columns = {symbol: column for column, symbol in enumerate(market.symbols)}
    return [
        market.split_factor.item(rows[day], columns[symbol])
        if day in rows and symbol in columns
        else 1.0
        for day, symbol in trades
    ]
