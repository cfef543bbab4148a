"""The baseline rules, run on a record's own dates and costs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date

import pandas as pd

from config.errors import DataError, PolicyError
from config.settings import Settings
from config.trading import Limits
from market.store import Store
from market.view import Market
from portfolio.backtest import decide_days, trade_decisions
from portfolio.baselines import baseline_specs
from portfolio.policy import Blocked, Decision, PolicySpec, market_for
from portfolio.rules import Rule


@dataclass(frozen=True)
class Baselines:
    """Daily values by rule, the main one first, and a note on each that fell short."""

    daily: dict[str, pd.DataFrame] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def run_baselines(
    spec: PolicySpec, market: Market, days: Sequence[date], store: Store, settings: Settings
) -> Baselines:
    """Let each of the policy's baselines decide on `days`, and value it to the end of `market`."""
    baselines = Baselines()
    for rule in baseline_specs(spec, settings, store):
        try:
            prices = _market_of(rule, market, store, settings)
            decisions = decide_days(Rule(rule), prices, days)
        except (DataError, PolicyError) as error:
            baselines.notes.append(f"The baseline {rule.name} is left out. {error.cause}")
            continue
        blocked = [decision for decision in decisions if isinstance(decision, Blocked)]
        if len(blocked) == len(decisions):
            baselines.notes.append(f"The baseline {rule.name} is left out: {blocked[-1].reason}.")
            continue
        if blocked:
            baselines.notes.append(
                f"The baseline {rule.name} could not make {len(blocked)} of its {len(decisions)} "
                f"decisions. On {blocked[0].day}, {blocked[0].reason}."
            )
        baselines.daily[rule.name] = trade_unlimited(rule, decisions, prices, settings)
    return baselines


def trade_unlimited(
    spec: PolicySpec, decisions: Sequence[Decision | Blocked], market: Market, settings: Settings
) -> pd.DataFrame:
    """Daily values with the user's costs but no risk limits: buy-and-hold with a stop is not it."""
    unlimited = settings.model_copy(update={"limits": Limits()})
    return trade_decisions(spec, decisions, market, unlimited).daily


def _market_of(rule: PolicySpec, market: Market, store: Store, settings: Settings) -> Market:
    if set(rule.symbols) <= set(market.symbols):
        return market
    return market_for(rule, store, settings, until=market.day(-1))
