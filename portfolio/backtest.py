"""The backtest: a policy's decisions, traded through limits, costs, dividends and interest."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import pandas as pd

from config.errors import DataError
from config.settings import Settings
from market.view import MAX_GAP_DAYS, Market
from portfolio.account import Account, Income, Trade
from portfolio.limits import Growth, apply_limits
from portfolio.policy import Blocked, Decision, Observation, Policy, PolicySpec, Weights
from portfolio.rebalance import Rebalance, plan_rebalance

STARTING_CASH = 100_000.0
LOOK_AHEAD_NOTE = (
    "This follows the paper: macro data has no publication lag, and fills are at the close just "
    "seen. It could not have been traded."
)


@dataclass(frozen=True)
class Step:
    """One decision day. `weights` are after limits; a blocked day repeats the last ones."""

    day: date
    fill_day: date
    weights: Weights
    summary: str
    blocked: bool
    limits_applied: tuple[str, ...]


@dataclass(frozen=True)
class Backtest:
    """`daily` has a row for each close from the first decision on.

    Its columns are `equity`, `exposure` (the fraction invested), and `growth` and `cash_growth`:
    what one unit had become in the portfolio and in cash.
    """

    spec: PolicySpec
    daily: pd.DataFrame
    steps: list[Step]
    trades: list[Trade]
    income: list[Income]
    final_values: dict[str, float]  # holdings at the last close
    notes: list[str]  # what a reader must know to believe the figures

    @property
    def turnover(self) -> float | None:
        """The share of the portfolio replaced in a year: half of what was bought and sold."""
        days = pd.DatetimeIndex(self.daily.index).date
        equity = dict(zip(days, self.daily["equity"], strict=True))
        traded = sum(trade.qty * trade.price / equity[trade.date] for trade in self.trades)
        years = (days[-1] - days[0]) / timedelta(365.25)
        return float(traded / 2 / years) if years else None


def decision_days(
    spec: PolicySpec, market: Market, first_fill: date, last_fill: date
) -> list[date]:
    """The days whose decisions are filled from `first_fill` to `last_fill`, within the data."""
    calendar = market.calendar
    if first_fill > last_fill:
        raise DataError(f"The start, {first_fill}, is after the end, {last_fill}.")
    first, last = max(first_fill, market.day(0)), min(last_fill, market.day(-1))
    if not spec.looks_ahead and first <= last:
        first, last = calendar.previous_trading_day(first), calendar.previous_trading_day(last)
    first = max(first, market.day(0))
    weekly = spec.step == "week"
    days: list[date] = []
    if first <= last and weekly:
        days = calendar.week_ends(first, last)
    elif first <= last:
        days = calendar.trading_days(first, last).tolist()
    if not days:
        raise DataError(
            f"No decision is filled from {first_fill} to {last_fill}; "
            f"the data runs from {market.day(0)} to {market.day(-1)}.",
            "Choose dates inside the data that include the start of a week.",
        )
    return days


def decide_days(policy: Policy, market: Market, days: Sequence[date]) -> list[Decision | Blocked]:
    """The policy's decision on each day, starting from cash."""
    seen = policy.observe(market, days)
    decided = iter(policy.decide([one for one in seen if isinstance(one, Observation)], {}))
    return [one if isinstance(one, Blocked) else next(decided) for one in seen]


def require_a_decision(name: str, days: Sequence[Observation | Decision | Blocked]) -> None:
    """Refuse a run in which every day is blocked, with the last day's reason."""
    if isinstance(last := days[-1], Blocked) and all(isinstance(day, Blocked) for day in days):
        raise DataError(f"{name} could not decide once. On {last.day}, {last.reason}.")


def run_backtest(
    policy: Policy, market: Market, settings: Settings, first_fill: date, last_fill: date
) -> Backtest:
    """Decide and trade from `first_fill`, and value the account until `last_fill`."""
    days = decision_days(policy.spec, market, first_fill, last_fill)
    decisions = decide_days(policy, market, days)
    require_a_decision(policy.spec.name, decisions)
    backtest = trade_decisions(policy.spec, decisions, market.until(last_fill), settings)
    if days[0] - first_fill > timedelta(14) or last_fill - market.day(-1) > timedelta(4):
        backtest.notes.append(f"The data runs only from {market.day(0)} to {market.day(-1)}.")
    return backtest


def trade_decisions(
    spec: PolicySpec,
    decisions: Sequence[Decision | Blocked],
    market: Market,
    settings: Settings,
    cash: float = STARTING_CASH,
) -> Backtest:
    """Trade ready-made decisions, and value the account to the end of `market`."""
    market = market.between(market.row(decisions[0].day), len(market.days))
    due = {decision.day: decision for decision in decisions}
    account = Account(market, cash, settings.costs)
    steps: list[Step] = []
    growth = Growth()
    exposure: list[float] = []
    plan: Rebalance | None = None
    paused_until: date | None = None
    for row, day in enumerate(market.days.tolist()):
        account.collect_income(row)
        if plan is not None:
            account.fill(plan, row, market.open[row])
        invested = account.invested(row)
        growth.add(day, (account.cash + invested) / cash)
        exposure.append(invested / (account.cash + invested))
        plan = None
        if (decision := due.get(day)) is None:
            continue
        fill_day = day if spec.looks_ahead else market.calendar.next_trading_day(day)
        if isinstance(decision, Blocked):
            weights = steps[-1].weights if steps else {}
            steps.append(Step(day, fill_day, weights, decision.reason, True, ()))
            continue
        limited = apply_limits(decision.weights, day, settings.limits, growth, paused_until)
        paused_until = limited.paused_until
        plan = plan_rebalance(
            limited.weights, account.held_values(row), account.cash, settings.costs, settings.limits
        )
        if spec.looks_ahead and row < len(market.days) - 1:  # no close would value a last fill
            account.fill(plan, row, market.close[row])
            plan = None
        summary = decision.reasons.summary
        steps.append(Step(day, fill_day, limited.weights, summary, False, limited.applied))

    unit_value = np.array(growth.values)
    columns = {
        "equity": unit_value * cash,
        "growth": unit_value,
        "cash_growth": np.cumprod(1 + market.interest()),
        "exposure": exposure,
    }
    daily = pd.DataFrame(columns, index=pd.DatetimeIndex(market.days, name="date"))
    final_values = account.held_values(len(market.days) - 1)
    notes = _notes(spec, market, settings, steps, final_values)
    return Backtest(spec, daily, steps, account.trades, account.income, final_values, notes)


def _notes(
    spec: PolicySpec, market: Market, settings: Settings, steps: list[Step], held: dict[str, float]
) -> list[str]:
    notes = [settings.label] if settings.label else []
    if spec.looks_ahead:
        notes.append(LOOK_AHEAD_NOTE)
    if n_trained := sum(spec.trained_on(step.day) for step in steps if not step.blocked):
        notes.append(
            f"{n_trained} of {len(steps)} decisions fall in or before the training period, which "
            f"ended on {spec.trained_until}. They say nothing about skill."
        )
    if blocked := [step for step in steps if step.blocked]:
        notes.append(
            f"{len(blocked)} of {len(steps)} decisions were not made. "
            f"The first was on {blocked[0].day}: {blocked[0].summary}."
        )
    if n_unknown := int(np.isnan(market.cash_rate).sum()):
        share = "" if n_unknown == len(market.days) else f" on {n_unknown} days"
        notes.append(f"Cash earned no interest{share}, for want of a stored rate.")
    for symbol, column in zip(held, market.columns(tuple(held)), strict=True):
        if (age := int(market.price_age[-1, column])) > MAX_GAP_DAYS:
            notes.append(
                f"{symbol} has had no price for {age} trading days. It could not be sold, "
                "and is valued at its last close."
            )
    return notes
