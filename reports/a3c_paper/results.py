"""Our runs of the paper's strategies, and the figures drawn from them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reports.a3c_paper import published
from reports.a3c_paper.published import Metrics
from reports.metrics import all_metrics
from reports.performance import excess_by_run
from reports.uncertainty import Interval, paired_interval

BASELINE = "Buy and hold"


@dataclass(frozen=True)
class Run:
    """One seed of one strategy, over the paper's dates."""

    daily: pd.DataFrame
    buys: Mapping[date, float]  # the close on each decision's day
    sells: Mapping[date, float]
    rewards: Mapping[int, float]  # by episode of training

    @cached_property
    def metrics(self) -> Metrics:
        """A run that stays in cash has a Sharpe ratio of 0, so that it counts in a mean."""
        metrics = all_metrics(self.daily)
        return {"trades": len(self.sells), **metrics, "sharpe": metrics["sharpe"] or 0.0}


@dataclass(frozen=True)
class ForecastCheck:
    """Weekly returns beside the LSTM's forecasts of them, and scores by what they cover."""

    actual: Mapping[date, float]
    forecast: Mapping[date, float]
    scores: Mapping[str, Mapping[str, Any]]  # weeks, rmse, correlation and direction
    fitted_until: date


@dataclass(frozen=True)
class Experiment:
    """Every strategy and the baseline, each with a run for each seed, the lowest first."""

    runs: Mapping[str, Sequence[Run]]
    forecast: ForecastCheck

    def means(self, restate: Callable[[Metrics], Metrics] = dict) -> dict[str, Metrics]:
        """Each metric's mean over the seeds for which it is defined."""
        frames = {
            name: pd.DataFrame([restate(run.metrics) for run in runs], dtype=float).mean()
            for name, runs in self.runs.items()
        }
        return {
            name: {str(key): None if np.isnan(mean) else mean for key, mean in means.items()}
            for name, means in frames.items()
        }

    def sharpes(self, name: str) -> list[float]:
        return [run.metrics["sharpe"] or 0.0 for run in self.runs[name]]

    def difference(self, name: str, other: str = BASELINE) -> Interval:
        """In Sharpe ratio with 52 periods, resampling weeks and seeds."""
        ours, theirs = (excess_by_run(run.daily for run in self.runs[one]) for one in (name, other))
        return paired_interval(ours, theirs if len(theirs) > 1 else theirs[0])


@dataclass(frozen=True)
class Reproduction:
    in_sample: Experiment
    out_of_sample: Experiment
    closes: Mapping[date, float]
    notes: Sequence[str]

    def as_json(self) -> dict[str, Any]:
        experiments = {"in_sample": self.in_sample, "out_of_sample": self.out_of_sample}
        return {
            "paper": published.TABLE,
            "in_sample_252": self.in_sample.means(published.with_252_periods),
            "in_sample_52": self.in_sample.means(),
            "out_of_sample": self.out_of_sample.means(),
            "sharpe_by_seed": {
                label: {name: one.sharpes(name) for name in one.runs}
                for label, one in experiments.items()
            },
            "out_of_sample_sharpe_less_baseline": {
                name: self.out_of_sample.difference(name) for name in published.STRATEGIES
            },
            "forecasts": {label: one.forecast.scores for label, one in experiments.items()},
            "notes": self.notes,
        }
