"""From target weights to trades. The backtest and the bot's order planner share these rules."""

from collections.abc import Mapping
from dataclasses import dataclass

from config.trading import Costs, Limits
from portfolio.policy import Weights


@dataclass(frozen=True)
class Rebalance:
    """Sells go first. Buys are then cut to the cash there is, with `affordable_fraction`."""

    sell_fractions: dict[str, float]  # of the shares held; 1.0 is a full exit
    buy_values: dict[str, float]  # money to spend, costs apart
    notes: dict[str, str]  # by symbol: why its trade was cut or skipped


def plan_rebalance(
    targets: Weights, held_values: Mapping[str, float], cash: float, costs: Costs, limits: Limits
) -> Rebalance:
    """Plan the trades, from holdings valued at the latest close."""
    equity = cash + sum(held_values.values())
    plan = Rebalance({}, {}, {})
    for symbol in sorted({*targets, *held_values}):
        held, wanted = held_values.get(symbol, 0.0), targets.get(symbol, 0.0) * equity
        size = abs(wanted - held)
        if size == 0:
            continue
        if wanted > 0 and size < max(costs.min_order_value, costs.min_drift * wanted):
            plan.notes[symbol] = f"{size:,.2f} from its target is too little to trade"
            continue
        if limits.max_order_value is not None and size > limits.max_order_value:
            plan.notes[symbol] = (
                f"max_order_value: cut from {size:,.2f} to {limits.max_order_value:,.2f}"
            )
            size = limits.max_order_value
        if wanted > held:
            plan.buy_values[symbol] = size
        else:
            plan.sell_fractions[symbol] = size / held
    return plan


def affordable_fraction(buy_total: float, cash: float, cost_rate: float) -> float:
    """The fraction of every buy that the cash covers, costs included."""
    return min(1.0, max(cash, 0.0) / (buy_total * (1 + cost_rate))) if buy_total > 0 else 0.0
