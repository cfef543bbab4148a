"""What a study produced, as plain frames."""

from dataclasses import dataclass, field
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from reports.performance import excess_by_run, excess_returns


@dataclass(frozen=True)
class FoldOutcome:
    """One fit, and how it did in the weeks that followed."""

    trained_until: date
    training_reward: float | None  # None for a policy that is not trained
    test_return: float  # after costs, over cash, a year
    degeneracy: str | None


@dataclass(frozen=True)
class Run:
    """One seed of one variant, with its folds joined into one account."""

    seed: int
    daily: pd.DataFrame
    turnover: float | None
    folds: list[FoldOutcome]


@dataclass(frozen=True)
class Variant:
    name: str
    runs: list[Run]
    control_for: str | None = None  # the variant whose circuit this one replaces or cripples

    @property
    def excess(self) -> NDArray[np.float64]:
        """Weekly returns over cash, as (seeds, weeks)."""
        return excess_by_run(run.daily for run in self.runs)


@dataclass(frozen=True)
class Outcomes:
    """Every frame has the same dates, and the columns `growth` and `cash_growth`."""

    name: str
    variants: list[Variant]
    baselines: dict[str, pd.DataFrame]  # the main one first
    design: dict[str, str] = field(default_factory=dict)  # how it was run, for the reader
    notes: list[str] = field(default_factory=list)

    def weekly_table(self) -> pd.DataFrame:
        """Weekly returns over cash, in a row for each run or baseline and week."""
        runs = [(v.name, str(run.seed), run.daily) for v in self.variants for run in v.runs]
        baselines = [(name, "", daily) for name, daily in self.baselines.items()]
        tables = [
            excess_returns(daily).reset_index(name="excess_return").assign(variant=name, seed=seed)
            for name, seed, daily in runs + baselines
        ]
        return pd.concat(tables)
