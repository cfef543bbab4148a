"""The weeks that an index policy learns from, and those that tell it when to stop."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from config.errors import DataError
from config.timing import TimingPreset
from config.trading import Costs
from envs.timing import TimingGame, Weeks, weeks_of
from market.store import Floats
from market.view import Market
from models.market_state import MarketState
from portfolio.backtest import decide_days
from portfolio.policy import Blocked, PolicySpec
from portfolio.rules import Rule
from reports.performance import WEEKS_A_YEAR
from training.forecasting import Forecasts, fit_state, how_to_get_more_weeks, week_end_rows

_MIN_WEEKS = 25
_QUARTER_WEEKS = 13


@dataclass(frozen=True)
class Course:
    preset: TimingPreset
    inputs: Floats  # scaled, for each row of the market
    rule_weight: Floats  # the prior rule's target, for each row of the market
    training: Weeks
    validation: Weeks

    def game(self, weeks: Weeks, costs: Costs, member: int = 0) -> TimingGame:
        """Later members shun risk more, so that the target falls by steps as risk rises."""
        prior, reward, count = self.preset.prior, self.preset.reward, self.preset.network.members
        expected = self.rule_weight[weeks.rows] * prior.premium / WEEKS_A_YEAR
        shrunk = weeks.excess_return + prior.shrinkage * (expected - weeks.excess_return)
        rank = member / (count - 1) - 0.5 if count > 1 else 0.0
        aversion = reward.risk_aversion * reward.aversion_spread**rank
        return TimingGame(
            self.inputs[weeks.rows],
            replace(weeks, excess_return=shrunk),
            reward.model_copy(update={"risk_aversion": aversion}),
            costs.rate,
        )

    def rule_invests(self, member: int) -> NDArray[np.bool_]:
        """In each training week, what a member must do for the ensemble to match the rule."""
        return self.rule_weight[self.training.rows] > (member + 0.5) / self.preset.network.members


def set_course(
    preset: TimingPreset, state: MarketState, market: Market, forecasts: Forecasts | None
) -> Course:
    """Split the usable weeks, and fit `state` on those that train."""
    rows = week_end_rows(market, preset.history_weeks)
    weeks = weeks_of(market, preset.market.index, rows, preset.looks_ahead)
    weeks = weeks.take(np.isfinite(state.features.daily(market)[weeks.rows].sum(axis=1)))
    if len(weeks) < _MIN_WEEKS:
        raise DataError(
            f"Training needs {_MIN_WEEKS} weeks with a price and every feature, and the data has "
            f"{len(weeks)}. The scarcest feature is {state.features.scarcest(market)}.",
            how_to_get_more_weeks(preset),
        )
    # Quarters from all of history, since one stretch is often one regime, in which a constant
    # policy cannot be beaten.
    quarters, share = np.arange(len(weeks)) // _QUARTER_WEEKS, preset.a3c.validation_share
    validates = np.floor((quarters + 1) * share) > np.floor(quarters * share)
    validates &= validates.sum() > 1
    inputs = fit_state(state, market, forecasts, weeks.rows[~validates])
    rule_weight = _rule_weight(preset, market, weeks.rows)
    return Course(preset, inputs, rule_weight, weeks.take(~validates), weeks.take(validates))


def _rule_weight(preset: TimingPreset, market: Market, rows: NDArray[np.int64]) -> Floats:
    """A rule that lacks history has no reason to be out of the market."""
    rule = Rule(PolicySpec(name=preset.prior.name, universe=(preset.market.index,)))
    weight = np.ones(len(market.days))
    for row, made in zip(rows, decide_days(rule, market, market.days[rows].tolist()), strict=True):
        if not isinstance(made, Blocked):
            weight[row] = sum(made.weights.values())
    return weight
