"""How much of a Sharpe ratio, or of a difference between two, could be luck."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reports.performance import MIN_WEEKS_TO_ANNUALISE, excess_returns, sharpe_ratios
from reports.wording import number

CONFIDENCE = 0.95
N_RESAMPLES = 2000
_BATCH = 100  # resamples held in memory at once


@dataclass(frozen=True)
class Interval:
    """An estimate, and the range that holds the true value at the confidence asked for."""

    estimate: float
    low: float
    high: float

    @property
    def excludes_zero(self) -> bool:
        return self.low > 0 or self.high < 0


def span(interval: Interval, sign: str = "+") -> str:
    return f"{number(interval.low, sign=sign)} to {number(interval.high, sign=sign)}"


def with_span(interval: Interval, sign: str = "+") -> str:
    return f"{number(interval.estimate, sign=sign)} ({span(interval, sign)})"


def sharpe_difference(
    daily: pd.DataFrame, baseline: pd.DataFrame, seed: int = 0
) -> Interval | None:
    """The Sharpe ratio of `daily` less that of `baseline`, over the days that they share.

    None where they share too few weeks to annualise.
    """
    shared = daily.index.intersection(baseline.index)
    if len(shared) < MIN_WEEKS_TO_ANNUALISE:
        return None
    ours, theirs = (np.asarray(excess_returns(one.loc[shared])) for one in (daily, baseline))
    return paired_interval(ours, theirs, seed) if len(ours) >= MIN_WEEKS_TO_ANNUALISE else None


def sharpe_interval(excess: NDArray[np.float64], seed: int = 0) -> Interval:
    """`paired_interval` against cash."""
    return paired_interval(excess, np.zeros(excess.shape[-1]), seed)


def paired_interval(
    excess: NDArray[np.float64],
    baseline_excess: NDArray[np.float64],
    seed: int = 0,
    confidence: float = CONFIDENCE,
) -> Interval:
    """A percentile interval for the difference in Sharpe ratio, from weekly returns over cash.

    Either side is (weeks,), or (runs, weeks) for the mean ratio of several runs, paired by row.
    The stationary bootstrap (Politis and Romano, 1994) draws the same blocks of weeks for every
    run, which keeps what they share. Blocks average the cube root of the number of weeks. Runs
    are drawn afresh too, so that one lucky seed cannot carry a result.
    """
    from arch.bootstrap import StationaryBootstrap  # slow to import

    def by_run(weeks: NDArray[np.int64]) -> NDArray[np.float64]:
        ours, theirs = (
            np.array([sharpe_ratios(run[weeks]) for run in np.atleast_2d(side)])
            for side in (excess, baseline_excess)
        )
        return np.asarray(ours - theirs)

    weeks = np.arange(excess.shape[-1])
    rng = np.random.default_rng(seed)
    bootstrap = StationaryBootstrap(round(len(weeks) ** (1 / 3)), weeks, seed=rng)
    resampled = []
    for _ in range(N_RESAMPLES // _BATCH):
        differences = by_run(np.array([bootstrap.update_indices() for _ in range(_BATCH)]))
        runs = rng.integers(len(differences), size=differences.shape)
        resampled.append(np.take_along_axis(differences, runs, axis=0).mean(axis=0))
    low, high = np.quantile(resampled, [(1 - confidence) / 2, (1 + confidence) / 2])
    return Interval(float(by_run(weeks).mean()), float(low), float(high))
