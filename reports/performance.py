"""Weekly returns and the headline figures, from daily values."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

WEEKS_A_YEAR = 52
DAYS_A_YEAR = 365.25
MIN_WEEKS_TO_ANNUALISE = 26  # two good weeks would otherwise read as 260% a year
_FLAT = 1e-5  # weekly returns that vary by less than this are rounding


@dataclass(frozen=True)
class Headline:
    """Fractions, with the drawdown negative. None where the record cannot define a figure."""

    total_return: float
    cagr: float | None
    volatility: float | None
    sharpe: float | None
    max_drawdown: float


def weekly_values(daily: pd.DataFrame) -> pd.DataFrame:
    """The first row, then the last row of each week."""
    weeks = pd.DatetimeIndex(daily.index).to_period("W")
    keep = ~weeks.duplicated(keep="last")
    keep[0] = True
    return daily[keep]


def weekly_returns(daily: pd.DataFrame) -> pd.DataFrame:
    """Simple returns by week: `portfolio` from `growth`, and `cash` from `cash_growth`."""
    returns = weekly_values(daily)[["growth", "cash_growth"]].pct_change().iloc[1:]
    return returns.set_axis(["portfolio", "cash"], axis="columns")


def excess_returns(daily: pd.DataFrame) -> "pd.Series[float]":
    """Weekly returns over cash."""
    returns = weekly_returns(daily)
    return returns["portfolio"] - returns["cash"]


def excess_by_run(runs: Iterable[pd.DataFrame]) -> NDArray[np.float64]:
    """Weekly returns over cash, as (runs, weeks)."""
    return np.array([excess_returns(daily) for daily in runs])


def sharpe_ratios(excess: NDArray[np.float64]) -> NDArray[np.float64]:
    """The annual Sharpe ratio of the weekly returns over cash on the last axis; 0 if flat."""
    spread = excess.std(axis=-1, ddof=1)
    weekly = excess.mean(axis=-1) / np.where(spread > _FLAT, spread, np.inf)
    return np.asarray(weekly * np.sqrt(WEEKS_A_YEAR))


def years_of(daily: pd.DataFrame) -> float:
    """The length of a record by its dates, so that a missed week still counts."""
    return float((daily.index[-1] - daily.index[0]).days / DAYS_A_YEAR)


def headline(daily: pd.DataFrame) -> Headline:
    """Sharpe is on weekly returns over cash, and the drawdown is on weekly values."""
    values = weekly_values(daily)["growth"]
    returns = weekly_returns(daily)
    total = float(values.iloc[-1] / values.iloc[0])
    years = years_of(daily)
    excess = returns["portfolio"] - returns["cash"]
    # In cash throughout, all that varies is interest rounded to cents.
    at_risk = excess.std() > _FLAT and ("exposure" not in daily or daily["exposure"].any())
    annual = float(np.sqrt(WEEKS_A_YEAR))
    return Headline(
        total_return=total - 1,
        cagr=total ** (1 / years) - 1 if years > 0 else None,
        volatility=float(returns["portfolio"].std()) * annual if len(returns) > 1 else None,
        sharpe=float(sharpe_ratios(excess.to_numpy())) if at_risk else None,
        max_drawdown=float((values / values.cummax()).min()) - 1,
    )


def mean_headline(runs: Iterable[pd.DataFrame]) -> Headline:
    """Each figure's mean. A run that stays in cash counts, with a Sharpe ratio of 0."""
    figures = [[value or 0.0 for value in astuple(headline(daily))] for daily in runs]
    return Headline(*np.mean(figures, axis=0).tolist())


def can_annualise(daily: pd.DataFrame) -> bool:
    return len(weekly_values(daily)) > MIN_WEEKS_TO_ANNUALISE


def shown_headline(daily: pd.DataFrame) -> Headline:
    """The headline as people are shown it: without annual rates where the record is short."""
    figures = headline(daily)
    if can_annualise(daily):
        return figures
    return replace(figures, cagr=None, volatility=None, sharpe=None)
