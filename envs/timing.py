"""Timing an index: the weeks that an agent lives through, and what its actions earn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from config.timing import RewardSettings
from market.rolling import log_return
from market.store import Floats
from market.view import Market
from portfolio.actions import INVESTED_AFTER, with_both_positions

IN_CASH = -1  # a position is this, or else the week in which the index was bought
_INVESTED_AFTER: list[list[int]] = INVESTED_AFTER.tolist()


@dataclass(frozen=True)
class Weeks:
    """Decision days, oldest first. Outcomes run from a week's fill to the next week's."""

    rows: NDArray[np.int64]  # in the market
    price: Floats  # of the fill, with dividends reinvested
    excess_return: Floats  # over cash
    variance: Floats  # the sum of squared daily returns

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, which: slice | NDArray[np.bool_]) -> "Weeks":
        return replace(self, **{name: values[which] for name, values in vars(self).items()})


def weeks_of(market: Market, symbol: str, rows: NDArray[np.int64], looks_ahead: bool) -> Weeks:
    """Those of the decision `rows` whose outcome is known by the end of `market`."""
    column = market.columns((symbol,))[0]
    level = market.level[:, column]
    fills = rows if looks_ahead else rows[rows + 1 < len(level)] + 1
    at_fill = level if looks_ahead else level * market.open[:, column] / market.close[:, column]
    price, cash = at_fill[fills], np.cumprod(1 + market.interest())[fills]
    squares = np.nancumsum(log_return(level) ** 2)[fills]
    excess = price[1:] / price[:-1] - cash[1:] / cash[:-1]
    weeks = Weeks(rows[: len(excess)], price[:-1], excess, np.diff(squares))
    return weeks.take(np.isfinite(excess))


class TimingGame:
    """What the agent sees each week, and the one step function."""

    def __init__(self, inputs: Floats, weeks: Weeks, reward: RewardSettings, cost_rate: float):
        self.observations = with_both_positions(inputs)
        self._on_sale, self._cost_rate = reward.name == "profit", cost_rate
        self._price: list[float] = weeks.price.tolist()
        gain = weeks.excess_return - reward.risk_aversion / 2 * weeks.variance
        self._percent_if_invested: list[float] = (100 * gain).tolist()

    def __len__(self) -> int:
        return len(self._price)

    def step(self, first: int, position: int, actions: Sequence[int]) -> tuple[int, list[float]]:
        """Take one action in each week from `first` on. Returns the position and the rewards."""
        rewards = []
        for week, action in enumerate(actions, first):
            before = position != IN_CASH
            after = _INVESTED_AFTER[before][action]
            if not self._on_sale:
                cost = 100 * self._cost_rate * (before != after)
                rewards.append(after * self._percent_if_invested[week] - cost)
            elif before and not after:
                rewards.append(self._price[week] * (1 - self._cost_rate) - self._price[position])
            else:
                rewards.append(0.0)
            if before != after:
                position = week if after else IN_CASH
        return position, rewards
