"""The final size of orders, from what each book and the account have just before sending."""

from collections.abc import Sequence
from decimal import Decimal

from bot.brokers.remote import broker_symbol
from bot.brokers.sizing import cut_to_cash, fit_buy, fit_sell, without_fees
from bot.cycle.desk import Desk
from bot.cycle.reconcile import LAG_PAUSES_SECONDS
from bot.ledger.journal import balance_of
from bot.ledger.money import ZERO
from bot.ledger.orders import Order

BUYING_POWER_CUSHION = Decimal("1.04")  # Alpaca checks a market buy at up to this times its price


def size_sells(desk: Desk, sells: Sequence[Order]) -> list[Order]:
    free = {symbol: position.free for symbol, position in desk.broker.positions().items()}
    with desk.ledger.read() as db:
        balances = {book_id: balance_of(db, book_id) for book_id in {o.book_id for o in sells}}
    sized = []
    for order in sells:
        symbol, held = broker_symbol(order.symbol), balances[order.book_id].qty(order.symbol)
        order = fit_sell(order, desk.broker.asset(order.symbol), held, free.get(symbol, ZERO))
        if not order.is_finished:
            free[symbol] -= order.qty or ZERO
        sized.append(order)
    return sized


def size_buys(desk: Desk, buys: Sequence[Order], unfinished: Sequence[Order]) -> list[Order]:
    """Cut to each book's own cash, then all alike to the account's, so that none is borrowed."""
    costs = without_fees(desk.settings.costs)
    out = [order for order in unfinished if order.side == "buy" and not order.is_unsent]
    sized = []
    with desk.ledger.read() as db:
        for book_id in sorted({order.book_id for order in buys}):
            reserved = sum(order.unfilled_value for order in out if order.book_id == book_id)
            own = [order for order in buys if order.book_id == book_id]
            sized += cut_to_cash(own, balance_of(db, book_id).cash - reserved, costs)
    skipped = [order for order in sized if order.is_finished]
    affordable = [order for order in sized if not order.is_finished]
    wanted = sum((order.notional or ZERO for order in affordable), ZERO)
    cash = _account_cash(desk, wanted, sum((order.unfilled_value for order in out), ZERO))
    fitted = cut_to_cash(affordable, cash, costs)
    return skipped + [fit_buy(order, desk.broker.asset(order.symbol)) for order in fitted]


def _account_cash(desk: Desk, wanted: Decimal, reserved: Decimal) -> Decimal:
    """Read again for a while if it is short, since it can lag the sells."""
    for pause in (0, *LAG_PAUSES_SECONDS):
        desk.clock.sleep(pause)
        account = desk.broker.account()
        if min(account.cash - reserved, account.buying_power) > wanted - 1:
            break
    return min(account.cash - reserved, account.buying_power / BUYING_POWER_CUSHION)
