"""The simulated broker. Its account is the ledger, and it fills from stored bars, as they come."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal

from bot.brokers.sizing import cut_to_cash
from bot.ledger.books import Book
from bot.ledger.halts import Halt
from bot.ledger.journal import Balance, Entry
from bot.ledger.money import ZERO, cents, cents_down, decimal, shares_down
from bot.ledger.orders import Order, fill_entries
from config.trading import Costs
from market.view import Market

# The cycle trades five minutes after the open. Until this long after it, an order is on time.
ON_TIME = timedelta(minutes=20)


class SimulatedDay:
    """One book's orders against the bar in `row` of the market."""

    def __init__(self, book: Book, market: Market, row: int, costs: Costs, halt: Halt | None):
        self._book, self._market, self._row, self._halt = book, market, row, halt
        self._costs, self._rate = costs, decimal(costs.rate)
        self._day = market.day(row)
        self._opens_at = market.calendar.open_at(self._day)
        self._column = {symbol: column for column, symbol in enumerate(market.symbols)}

    def fill(self, orders: Sequence[Order], balance: Balance) -> tuple[list[Order], list[Entry]]:
        """Sell, then buy with the cash there is. Every order comes back finished."""
        finished: list[Order] = []
        entries: list[Entry] = []
        for side in ("sell", "buy"):
            cash = balance.cash + sum(entry.cash for entry in entries)
            batch = [order for order in orders if order.side == side]
            for order in cut_to_cash(batch, cash, self._costs) if side == "buy" else batch:
                after = order if order.is_finished else self._fill_one(order, balance, cash)
                finished.append(after)
                for entry in fill_entries(order, after, self._day):
                    entries.append(entry)
                    cash += entry.cash
        return finished, entries

    def _fill_one(self, order: Order, balance: Balance, cash: Decimal) -> Order:
        market, at = self._market, (self._row, self._column[order.symbol])
        on_time = self._is_on_time(order)
        if self._halt and self._halt.stops(order.side) and self._halt.at < self._fills_at(on_time):
            return order.ended("canceled", self._halt.describe())
        adjusted = (market.open if on_time else market.close)[at]
        if order.day != self._day or not adjusted > 0:
            return without_bar(order)
        if not on_time:
            order = order.noting("placed late, so filled at the close")
        price = decimal(adjusted * market.split_factor[at])
        if order.side == "sell":
            qty = min(order.qty or ZERO, balance.qty(order.symbol))
            value = cents(qty * price)
        else:
            # Each cost is rounded to a cent, so the last buy may have a few cents less.
            value = min(order.notional or ZERO, cents_down(cash / (1 + self._rate)))
            qty = shares_down(value / price)
        if qty <= 0:
            return order.ended("expired", "nothing was left to trade")
        return order._replace(
            status="filled",
            filled_qty=qty,
            filled_value=value,
            fill_price=price,
            cost=cents(value * self._rate),
        )

    def _is_on_time(self, order: Order) -> bool:
        existed = self._book.is_history or self._book.created_at <= self._opens_at
        return existed and order.created_at <= self._opens_at + ON_TIME

    def _fills_at(self, on_time: bool) -> datetime:
        return self._opens_at if on_time else self._market.calendar.close_at(self._day)


def without_bar(order: Order) -> Order:
    return order.ended("expired", f"{order.symbol} has no bar for {order.day}")
