"""What a reproduction of the sector paper found, and what the paper printed."""

from dataclasses import asdict, dataclass
from datetime import date
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from reports.performance import Headline, excess_by_run, headline, mean_headline
from reports.uncertainty import Interval, paired_interval

EQUAL_WEIGHT, CONSTANT = "equal-weight", "constant"
CLASSICAL, QUANTUM = ("lstm", "transformer"), ("qnn", "qrwkv", "qasa")

# Table I of the paper: the final training reward, then January 2020 to June 2025 without costs.
PUBLISHED = {
    "lstm": (2737.0, Headline(1.2533, 0.1690, 0.1925, 0.88, -0.3198)),
    "transformer": (2795.3, Headline(1.2429, 0.1680, 0.1916, 0.88, -0.3531)),
    "qnn": (2847.0, Headline(1.0593, 0.1489, 0.1918, 0.78, -0.3226)),
    "qrwkv": (2653.4, Headline(1.0391, 0.1468, 0.1918, 0.77, -0.3275)),
    "qasa": (2883.3, Headline(0.9314, 0.1349, 0.1903, 0.71, -0.3173)),
}


@dataclass(frozen=True)
class Run:
    """One policy on the test period. The frames are a backtest's daily values."""

    policy: str
    rewards: dict[int, float]  # by training epoch; empty for a rule
    without_costs: pd.DataFrame
    after_costs: pd.DataFrame
    turnover: float
    notes: list[str]

    @property
    def final_reward(self) -> float | None:
        return self.rewards[max(self.rewards)] if self.rewards else None


@dataclass(frozen=True)
class Row:
    """The means over a backbone's seeds, or a baseline's own figures."""

    final_reward: float | None
    without_costs: Headline
    after_costs: Headline
    turnover: float
    sharpe_by_seed: list[float]  # after costs
    against_equal_weight: Interval | None  # of the Sharpe ratio after costs


@dataclass(frozen=True)
class Reproduction:
    runs: dict[str, list[Run]]  # by backbone, then seed
    baselines: dict[str, Run]
    baseline_rewards: dict[str, float]
    constant_basket: tuple[str, ...]
    n_sectors: int
    trained: tuple[date, date]
    epochs: int
    cost_bps: float
    quick: bool
    changes: list[str]  # to the paper's settings, as KEY=VALUE, apart from the epochs

    @property
    def groups(self) -> dict[str, list[Run]]:
        return self.runs | {name: [run] for name, run in self.baselines.items()}

    @property
    def tested(self) -> tuple[date, date]:
        days = self.baselines[EQUAL_WEIGHT].after_costs.index
        return days[0].date(), days[-1].date()

    @cached_property
    def rows(self) -> dict[str, Row]:
        return {name: self._row(name, runs) for name, runs in self.groups.items()}

    @cached_property
    def quantum_less_classical(self) -> Interval:
        """In Sharpe ratio without costs. Each kind is held as an equal mix, seed by seed."""
        quantum, classical = (
            np.mean(
                [excess_by_run([run.without_costs for run in self.runs[name]]) for name in kind], 0
            )
            for kind in (QUANTUM, CLASSICAL)
        )
        return paired_interval(quantum, classical)

    def as_json(self) -> dict[str, Any]:
        return {
            "trained": self.trained,
            "tested": self.tested,
            "sectors": self.n_sectors,
            "epochs": self.epochs,
            "cost_bps": self.cost_bps,
            "results": self.rows,
            "baseline_rewards": self.baseline_rewards,
            "constant_basket": self.constant_basket,
            "quantum_less_classical": self.quantum_less_classical,
            "policies": {name: [run.policy for run in runs] for name, runs in self.runs.items()},
            "paper": {
                name: {"final_reward": reward, **asdict(figures)}
                for name, (reward, figures) in PUBLISHED.items()
            },
        }

    def _row(self, name: str, runs: list[Run]) -> Row:
        rewards = [run.final_reward for run in runs if run.final_reward is not None]
        unlearned = self.baseline_rewards["constant choice"] if name == CONSTANT else None
        after_costs = [run.after_costs for run in runs]
        equal = excess_by_run([self.baselines[EQUAL_WEIGHT].after_costs])
        gap = None if name == EQUAL_WEIGHT else paired_interval(excess_by_run(after_costs), equal)
        return Row(
            final_reward=float(np.mean(rewards)) if rewards else unlearned,
            without_costs=mean_headline([run.without_costs for run in runs]),
            after_costs=mean_headline(after_costs),
            turnover=float(np.mean([run.turnover for run in runs])),
            sharpe_by_seed=[headline(daily).sharpe or 0.0 for daily in after_costs],
            against_equal_weight=gap,
        )
