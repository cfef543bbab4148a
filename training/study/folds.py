"""Walk-forward folds: train on all that came before, skip a gap, then decide unseen weeks."""

import math
from dataclasses import dataclass
from datetime import date

import numpy as np

from config.errors import DataError
from market.calendar import Calendar
from reports.performance import DAYS_A_YEAR, MIN_WEEKS_TO_ANNUALISE


@dataclass(frozen=True)
class Fold:
    train_until: date  # nothing later reaches the scalers, the forecaster or the policy
    decision_days: tuple[date, ...]


def walk_forward(
    calendar: Calendar, first_day: date, days: list[date], refit_years: float, gap_weeks: int
) -> list[Fold]:
    """Share the decision `days` among folds. The data starts on `first_day`."""
    from skfolio.model_selection import WalkForward  # slow to import

    weeks = calendar.week_ends(first_day, days[-1])
    n_before = sum(week < days[0] for week in weeks)
    if len(weeks) - n_before < MIN_WEEKS_TO_ANNUALISE:
        raise DataError(
            f"There are only {len(weeks) - n_before} weeks from {days[0]} to {days[-1]}.",
            f"Choose a period of {MIN_WEEKS_TO_ANNUALISE} weeks or more.",
        )
    if n_before <= gap_weeks:
        raise DataError(
            f"The data starts on {first_day}, which leaves nothing to train on before {days[0]}.",
            "Choose a later start.",
        )
    splitter = WalkForward(
        test_size=math.ceil(refit_years * DAYS_A_YEAR / 7),
        train_size=n_before - gap_weeks,
        purged_size=gap_weeks,
        expand_train=True,
        reduce_test=True,
    )
    splits = list(splitter.split(np.zeros((len(weeks), 1))))
    # A fold takes whole weeks, which matters to a policy that decides daily.
    edges = [*(weeks[test[0] - 1] for _, test in splits), days[-1]]
    return [
        Fold(weeks[train[-1]], tuple(day for day in days if after < day <= last))
        for (train, _), after, last in zip(splits, edges, edges[1:], strict=False)
    ]
