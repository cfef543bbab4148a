"""Fitting an order to the cash, the shares and the asset. Amounts are only ever rounded down."""

from collections.abc import Sequence
from decimal import Decimal

from bot.brokers.remote import Asset
from bot.ledger.money import ZERO, cents, cents_down, decimal, plain, shares_down
from bot.ledger.orders import Order
from config.trading import Costs
from portfolio.rebalance import affordable_fraction

LIMIT_ABOVE_CLOSE = Decimal("1.03")
WORTH_NOTING = Decimal("0.995")  # costs alone cut every fully invested book a little
NOT_TRADABLE = "the broker does not trade it"


def cut_to_cash(buys: Sequence[Order], cash: Decimal, costs: Costs) -> list[Order]:
    """Every buy cut alike, as the backtest cuts them. One that becomes too small is skipped."""
    total = sum((order.notional or ZERO for order in buys), ZERO)
    fraction = Decimal(affordable_fraction(float(total), float(cash), costs.rate))
    fitted = []
    for order in buys:
        planned = order.notional or ZERO
        value = cents_down(planned * fraction)
        if value < decimal(costs.min_order_value):
            fitted.append(order.skipped("too little cash was left for it"))
            continue
        if fraction < WORTH_NOTING:
            order = order.noting(f"cut from {planned:,.2f} to {value:,.2f}, for want of cash")
        fitted.append(order._replace(notional=value))
    return fitted


def fit_buy(order: Order, asset: Asset) -> Order:
    """Whole shares are bought with a limit, since a market order could outspend the book."""
    if not asset.tradable:
        return order.skipped(NOT_TRADABLE)
    if order.is_finished or not asset.whole_shares:
        return order
    limit = cents((order.expected_price or ZERO) * LIMIT_ABOVE_CLOSE)
    if not limit or not (qty := shares_down((order.notional or ZERO) / limit, whole=True)):
        return order.skipped("less than one whole share")
    return order._replace(qty=qty, limit_price=limit)


def fit_sell(order: Order, asset: Asset, held: Decimal, free: Decimal) -> Order:
    """Never more than the book holds, nor than the account has free, so never a short sale."""
    if not asset.tradable:
        return order.skipped(NOT_TRADABLE)
    wanted = min(order.qty or ZERO, held)
    qty = shares_down(max(min(wanted, free), ZERO), whole=asset.whole_shares)
    if free < wanted:
        order = order.noting(f"only {plain(max(free, ZERO))} shares were free at the broker")
    if not qty:
        return order.skipped("less than one whole share" if free > 0 else "nothing to sell")
    return order._replace(qty=qty)


def without_fees(costs: Costs) -> Costs:
    """A paper account charges none: what a trade costs there is in its price."""
    return costs.model_copy(update={"trade_bps": 0})
