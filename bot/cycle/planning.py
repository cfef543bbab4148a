"""From a decision's targets to orders, by the rules that the backtest follows."""

from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import Connection

from bot.cycle.outcomes import STOPPED
from bot.ledger.books import Book
from bot.ledger.decisions import DecisionRow
from bot.ledger.journal import balance_of
from bot.ledger.mismatches import mismatches_of
from bot.ledger.money import cents_down, decimal, shares_down
from bot.ledger.orders import Order, Side, client_id, orders_of_decision
from config.settings import Settings
from market.view import Market
from portfolio.rebalance import plan_rebalance

CLOSING = "the book is closing, so everything is sold"


class Plan(NamedTuple):
    orders: list[Order]  # sells first; buys are cut to the cash once the sells are done
    symbol_notes: dict[str, str]  # why a symbol gets no order


def plan_orders(
    db: Connection,
    book: Book,
    decision: DecisionRow,
    market: Market,
    settings: Settings,
    day: date,
    now: datetime,
) -> Plan:
    """One order for each symbol that is off its target, sized at the latest close.

    Memo income cannot be spent, so it is no part of what the weights divide.
    """
    balance = balance_of(db, book.id)
    closing = book.status == "closing"
    values = {symbol: float(held.qty * held.price) for symbol, held in balance.holdings.items()}
    targets = {} if closing else decision.weights
    trades = plan_rebalance(targets, values, float(balance.cash), settings.costs, settings.limits)
    earlier = orders_of_decision(db, book.id, decision.day)
    # After a restore or a cleared mismatch, what this decision has sent is not sent again.
    done = set() if closing else {order.symbol for order in earlier if order.status != "skipped"}
    attempts = {order.symbol: order.attempt for order in sorted(earlier, key=lambda o: o.attempt)}
    stopped = mismatches_of(db, book.id)
    notes = {symbol: note for symbol, note in trades.notes.items() if symbol not in done}

    orders = []
    for symbol in (*trades.sell_fractions, *trades.buy_values):
        if symbol in stopped:
            notes[symbol] = STOPPED + stopped[symbol]
        if symbol in stopped or symbol in done:
            continue
        side: Side = "buy" if symbol in trades.buy_values else "sell"
        attempt = attempts.get(symbol, 0) + 1
        name = client_id(book.uid, decision.day, symbol, attempt)
        order = Order(name, book.id, decision.day, day, symbol, side, now, now, attempt)
        if side == "sell":
            held = balance.holdings[symbol]
            qty = shares_down(held.qty * Decimal(trades.sell_fractions[symbol]))
            order = order._replace(qty=qty, expected_price=held.price)
        else:
            notional = cents_down(decimal(trades.buy_values[symbol]))
            order = order._replace(notional=notional, expected_price=last_close(market, symbol))
        orders.append(order.noting(notes.pop(symbol, "")).noting(CLOSING if closing else ""))
    return Plan(orders, notes)


def last_close(market: Market, symbol: str) -> Decimal | None:
    """As traded."""
    column = market.symbols.index(symbol)
    price = market.last_close[-1, column] * market.split_factor[-1, column]
    return decimal(price) if price > 0 else None
