"""Weekly returns and the headline figures, from daily values."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

WEEKS_A_YEAR = 52
DAYS_A_YEAR = 365.25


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


def headline(daily: pd.DataFrame) -> Headline:
    """Sharpe is on weekly returns over cash, and the drawdown is on weekly values."""
    values = weekly_values(daily)["growth"]
    returns = weekly_returns(daily)
    total = float(values.iloc[-1] / values.iloc[0])
    years = (values.index[-1] - values.index[0]).days / DAYS_A_YEAR
    excess = returns["portfolio"] - returns["cash"]
    annual = float(np.sqrt(WEEKS_A_YEAR))
    return Headline(
        total_return=total - 1,
        cagr=total ** (1 / years) - 1 if years > 0 else None,
        volatility=float(returns["portfolio"].std()) * annual if len(returns) > 1 else None,
        sharpe=float(excess.mean() / excess.std()) * annual if excess.std() > 1e-7 else None,
        max_drawdown=float((values / values.cummax()).min()) - 1,
    )
