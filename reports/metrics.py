"""The 19 metrics of the A3C paper's table II, which include the sector paper's five.

quantstats computes those that it gets right on weekly returns. The rest are here because it counts
a week of interest as a week in the market, drops the sign of the recovery factor, measures a
drawdown from the week after its peak, and takes years from rows, so a missed week inflates CAGR.
"""

import math
import warnings
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import pandas as pd

from reports.document import Cell, Table, Text
from reports.performance import (
    WEEKS_A_YEAR,
    can_annualise,
    excess_returns,
    shown_headline,
    weekly_returns,
    weekly_values,
)
from reports.wording import change, number, percent


class Metric(NamedTuple):
    label: str
    meaning: str
    show: Callable[[float | None], str] = number


METRICS = {
    "total_return": Metric("Cumulative return", "From the first close to the last", change),
    "cagr": Metric("CAGR", "The annualised return", lambda value: percent(value, 2)),
    "volatility": Metric("Volatility", "Annualised, from weekly returns", percent),
    "sharpe": Metric("Sharpe ratio", "Return over cash for each unit of its volatility"),
    "smart_sharpe": Metric("Smart Sharpe", "Sharpe, reduced where weeks follow one another"),
    "sortino": Metric("Sortino ratio", "Like Sharpe, with only weeks below cash as risk"),
    "max_drawdown": Metric("Max drawdown", "The worst fall from a peak, on weekly values", percent),
    "longest_drawdown_days": Metric(
        "Longest drawdown", "Days from a peak until it was regained", lambda days: number(days, 0)
    ),
    "calmar": Metric("Calmar ratio", "CAGR over the max drawdown"),
    "recovery_factor": Metric("Recovery factor", "Summed weekly returns over the max drawdown"),
    "ulcer_index": Metric("Ulcer index", "The root mean square drawdown", lambda v: number(v, 3)),
    "serenity_index": Metric("Serenity index", "Summed returns over the ulcer index and tail risk"),
    "gain_to_pain": Metric("Gain/pain ratio", "Net gain over summed losses, against cash"),
    "profit_factor": Metric("Profit factor", "Summed gains over summed losses, against cash"),
    "omega": Metric("Omega ratio", "With cash as the threshold, it equals the profit factor"),
    "payoff_ratio": Metric("Payoff ratio", "The mean gain over the mean loss, against cash"),
    "tail_ratio": Metric("Tail ratio", "The 95th percentile week over the 5th, against cash"),
    "win_months": Metric("Win months", "Of the months invested, those that beat cash", percent),
    "time_in_market": Metric("Time in market", "Closes at which anything was held", percent),
}
_DUST = 1e-5  # a book's interest is in whole cents, so its return in cash is not quite cash's


def all_metrics(daily: pd.DataFrame) -> dict[str, float | None]:
    """Every key of METRICS, or None where the record is too short or too flat to define it.

    `daily` needs the columns `growth`, `cash_growth` and `exposure`.
    """
    figures = shown_headline(daily)
    values: dict[str, Any] = {
        **vars(figures),
        "longest_drawdown_days": _longest_drawdown_days(weekly_values(daily)["growth"]),
        "time_in_market": (daily["exposure"].iloc[1:] > 0).mean(),
    }
    if can_annualise(daily):
        if figures.sharpe is not None:
            values |= _against_cash(daily)
        if figures.cagr is not None and figures.max_drawdown < 0:
            values |= _against_drawdown(daily, figures.cagr, -figures.max_drawdown)
    return {key: _finite(values.get(key)) for key in METRICS}


def metrics_table(frames: Mapping[str, pd.DataFrame]) -> Table:
    """A row for each metric and a column for each name."""
    columns = [all_metrics(daily) for daily in frames.values()]
    rows: list[list[Cell]] = [
        [metric.label, *(metric.show(one[key]) for one in columns), Text(metric.meaning, "quiet")]
        for key, metric in METRICS.items()
    ]
    return Table(["", *frames, ""], rows, right=1, prose=[len(frames) + 1])


def monthly_returns(growth: "pd.Series[float]") -> "pd.Series[float]":
    """By calendar month, from the first close on. A month without a close is left out."""
    return _returns_by(growth, "M")


def yearly_returns(growth: "pd.Series[float]") -> "pd.Series[float]":
    return _returns_by(growth, "Y")


def _returns_by(growth: "pd.Series[float]", period: str) -> "pd.Series[float]":
    later = growth.iloc[1:]
    ends = later.groupby(pd.DatetimeIndex(later.index).to_period(period)).last()
    return ends / ends.shift(fill_value=growth.iloc[0]) - 1


def _against_cash(daily: pd.DataFrame) -> dict[str, Any]:
    from quantstats import stats  # slow to import

    weekly = _without_dust(excess_returns(daily))
    monthly = _without_dust(
        monthly_returns(daily["growth"]) - monthly_returns(daily["cash_growth"])
    )
    with warnings.catch_warnings(action="ignore"):  # where a ratio is undefined
        return {
            "smart_sharpe": stats.smart_sharpe(weekly, periods=WEEKS_A_YEAR),
            "sortino": stats.sortino(weekly, periods=WEEKS_A_YEAR),
            "gain_to_pain": stats.gain_to_pain_ratio(weekly),
            "profit_factor": stats.profit_factor(weekly),
            "omega": stats.omega(weekly, periods=WEEKS_A_YEAR),
            "payoff_ratio": stats.payoff_ratio(weekly),
            "tail_ratio": stats.tail_ratio(weekly),
            "win_months": stats.win_rate(monthly.reset_index(drop=True)),
        }


def _against_drawdown(daily: pd.DataFrame, cagr: float, worst_fall: float) -> dict[str, Any]:
    from quantstats import stats

    weekly = weekly_returns(daily)["portfolio"]
    return {
        "calmar": cagr / worst_fall,
        "recovery_factor": weekly.sum() / worst_fall,
        "ulcer_index": stats.ulcer_index(weekly),
        "serenity_index": stats.serenity_index(weekly),
    }


def _longest_drawdown_days(values: "pd.Series[float]") -> int:
    """A drawdown that has not ended counts up to the last close."""
    at_peak = values >= values.cummax()
    dates = values.index.to_series()
    since_peak = dates - dates.where(at_peak).ffill().shift()
    ends_or_under = ~(at_peak & at_peak.shift(fill_value=True))
    return int(since_peak[ends_or_under].max().days) if ends_or_under.any() else 0


def _without_dust(returns: "pd.Series[float]") -> "pd.Series[float]":
    return returns.where(returns.abs() > _DUST, 0.0)


def _finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None
