"""Whether the data at a close is fit to decide on. Each check returns the reason if it is not."""

from datetime import date

import numpy as np
from numpy.typing import NDArray

from market.view import MAX_GAP_DAYS, Market

# A fund or two without a bar is masked. More than this share at once is an outage of the data.
MAX_MISSING_SHARE = 0.2


def is_priced(market: Market, row: int, symbols: tuple[str, ...]) -> NDArray[np.bool_]:
    return market.price_age[row, market.columns(symbols)] <= market.max_price_age


def stale_input(
    market: Market, row: int, symbols: tuple[str, ...], series: tuple[str, ...] = ()
) -> str | None:
    """For inputs that a policy cannot do without."""
    dated = input_dates(market, row, symbols, series)
    priced = is_priced(market, row, symbols)
    unusable = [symbol for symbol, ok in zip(symbols, priced, strict=True) if not ok]
    unusable += [name for name in series if np.isnan(market.series[name].values[row])]
    problems = [
        f"{name} is stale (its newest value is from {dated[name]})"
        if name in dated
        else f"{name} has no data yet"
        for name in unusable
    ]
    return "; ".join(problems) or None


def thin_universe(
    market: Market, row: int, universe: tuple[str, ...], n_eligible: int, n_needed: int
) -> str | None:
    """For a universe in which single funds may be masked."""
    age = market.price_age[row, market.columns(universe)]
    lately_trading = age <= MAX_GAP_DAYS
    if not lately_trading.any() and (dated := input_dates(market, row, universe)):
        return f"every fund is stale (the newest close is from {max(dated.values())})"
    missing = np.array(universe)[lately_trading & (age > market.max_price_age)]
    if len(missing) > max(1, MAX_MISSING_SHARE * lately_trading.sum()):
        named = ", ".join(missing[:5]) + (", ..." if len(missing) > 5 else "")
        return f"{len(missing)} of {len(universe)} funds have no close that day ({named})"
    if n_eligible < n_needed:
        return (
            f"only {n_eligible} of {len(universe)} funds have a close and enough history, "
            f"and {n_needed} are needed"
        )
    return None


def input_dates(
    market: Market, row: int, symbols: tuple[str, ...], series: tuple[str, ...] = ()
) -> dict[str, date]:
    """The date of the newest known value of each input that has one."""
    ages = market.price_age[row, market.columns(symbols)].tolist()
    dated = {
        symbol: market.day(row - age)
        for symbol, age in zip(symbols, ages, strict=True)
        if age <= row
    }
    for name in series:
        if day := market.series[name].dated[row].item():
            dated[name] = day
    return dated
