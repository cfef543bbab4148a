"""Look-backs down the first axis. A result is NaN unless its whole window is there."""

import numpy as np

from market.store import Floats

TRADING_DAYS_A_YEAR = 252


def lagged(values: Floats, days: int) -> Floats:
    """The value `days` rows earlier."""
    earlier = np.full(values.shape, np.nan)
    earlier[days:] = values[: max(len(values) - days, 0)]
    return earlier


def log_return(level: Floats, days: int = 1) -> Floats:
    return np.log(level / lagged(level, days))


def rolling_mean(values: Floats, days: int) -> Floats:
    def window_sum(terms: Floats) -> Floats:
        totals = np.cumsum(np.insert(terms, 0, 0.0, axis=0), axis=0)
        return (totals - lagged(totals, days))[1:]

    missing = np.isnan(values)
    complete = window_sum(missing.astype(np.float64)) == 0
    return np.where(complete, window_sum(np.where(missing, 0.0, values)) / days, np.nan)


def rolling_std(values: Floats, days: int) -> Floats:
    """The sample deviation. Meant for returns, whose mean is small beside their spread."""
    variance = rolling_mean(values**2, days) - rolling_mean(values, days) ** 2
    deviation: Floats = np.sqrt(np.maximum(variance, 0.0) * days / (days - 1))
    return deviation


def volatility(level: Floats, days: int) -> Floats:
    """The annual volatility of the last `days` daily returns."""
    return rolling_std(log_return(level), days) * float(np.sqrt(TRADING_DAYS_A_YEAR))
