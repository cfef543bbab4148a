"""Carrying one book from close to close: actions, interest, simulated fills, then its value."""

from datetime import date, timedelta
from decimal import Decimal

from sqlalchemy import Connection

from bot.brokers.remote import broker_symbol
from bot.brokers.simulated import SimulatedDay
from bot.cycle.actions import (
    Action,
    action_entry,
    income,
    inferred_actions,
    is_booked,
    is_unscaled,
    listed_actions,
)
from bot.cycle.desk import Desk
from bot.cycle.outcomes import conclude
from bot.cycle.times import current_day
from bot.ledger.books import Book
from bot.ledger.columns import Holding
from bot.ledger.events import tell
from bot.ledger.halts import halt_on
from bot.ledger.journal import (
    Balance,
    Entry,
    Prices,
    entries_after,
    last_closes,
    post,
    record_closes,
    reprice,
)
from bot.ledger.mismatches import split_outside
from bot.ledger.money import ZERO, cents, decimal, plain, shares_down
from bot.ledger.orders import Order, orders_since, save_orders, unfinished_orders
from market.view import Market

LOOK_BACK_CLOSES = 85  # for bars and actions that are learned late
ROUNDING = Decimal(1)  # fills at average prices can overdraw a book by cents


class Valuing:
    """All within one transaction, so that a day is either settled or untouched."""

    def __init__(self, db: Connection, desk: Desk, book: Book, market: Market) -> None:
        self._db, self._book, self._market = db, book, market
        self._costs, self._now = desk.settings.costs, desk.clock.now()
        self._column = {symbol: column for column, symbol in enumerate(market.symbols)}
        self._orders = unfinished_orders(db, book.id)

    def correct_the_past(self) -> None:
        """With the bars and actions that the store has learned of since their days were valued."""
        closes, market = last_closes(self._db, self._book.id, LOOK_BACK_CLOSES), self._market
        if late := {close.day: found for close in closes if (found := self._late_prices(close))}:
            reprice(self._db, self._book.id, late)
            closes = last_closes(self._db, self._book.id, LOOK_BACK_CLOSES)
        rows = (market.row_until(closes[0].day), market.row_until(closes[-1].day))
        for action in listed_actions(market, *rows):
            before = [close for close in closes if close.day < action.day][-1]
            if entries := self._act(action, before.holdings.get(action.symbol)):
                post(self._db, self._book.id, entries)
                closes = last_closes(self._db, self._book.id, LOOK_BACK_CLOSES)

    def value_until(self, stop: int) -> None:
        """Value every close after the last one valued, up to and including row `stop`."""
        db, book, market = self._db, self._book, self._market
        recent = last_closes(db, book.id, 2)
        balance, start = recent[-1], market.row_until(recent[-1].day)
        if stop <= start:
            return
        before = self._prices_before(recent[0], balance)
        inferred = [
            entry
            for action in inferred_actions(market, balance.holdings, before, market.day(start + 1))
            for entry in self._act(action, balance.holdings[action.symbol])
        ]
        post(db, book.id, inferred)
        earlier = entries_after(db, book.id, balance.day)
        actions = listed_actions(market, start, stop)
        rates = market.between(start, stop + 1).interest()[1:].tolist()
        held = balance.after(inferred).holdings
        closes, entries = [], []
        for row, rate in enumerate(rates, start + 1):
            day = market.day(row)
            new = [e for a in actions if a.day == day for e in self._act(a, held.get(a.symbol))]
            if interest := cents(balance.cash * decimal(rate)):
                new.append(income(book, Entry(day, "interest", "interest"), interest))
            known = [entry for entry in earlier if balance.day < entry.day <= day]
            new += self._fill(row, day, balance, known + new)
            new += self._lost_deposit(day, balance.cash + sum(e.cash for e in known + new))
            prices = self._prices(row, {*held, *(e.symbol for e in known + new if e.qty)})
            balance = balance.closed(day, known + new, prices, balance.cash_growth * (1 + rate))
            held = balance.holdings
            closes.append(balance)
            entries += new
        post(db, book.id, entries)
        record_closes(db, book.id, closes)

    def _late_prices(self, close: Balance) -> Prices:
        stale = {
            symbol
            for symbol, held in close.holdings.items()
            if held.priced_on < close.day
            and symbol in self._column
            and is_unscaled(self._market, symbol, held)
        }
        known = self._prices(self._market.row_until(close.day), stale) if stale else {}
        return {s: known[s] for s in known if known[s][1] > close.holdings[s].priced_on}

    def _prices_before(self, previous: Balance, last: Balance) -> dict[str, Holding]:
        """The ledger's prices at the previous close. For new holdings, their orders have them."""
        if self._book.is_history or last.holdings.keys() <= previous.holdings.keys():
            return previous.holdings
        ordered = {
            order.symbol: Holding(ZERO, order.expected_price, previous.day)
            for order in orders_since(self._db, self._book.id, last.day - timedelta(weeks=2))
            if order.expected_price
            and current_day(self._market.calendar, order.created_at) == last.day
        }
        return ordered | previous.holdings

    def _act(self, action: Action, held: Holding | None) -> list[Entry]:
        if held is None:
            return []
        if not action.inferred and is_booked(self._db, self._book, self._market, action):
            return []
        if action.kind == "split":
            self._split_elsewhere(action)
        return [action_entry(self._book, action, held)]

    def _split_elsewhere(self, split: Action) -> None:
        """Orders that the ledger still controls are in the old shares, as are outside ones."""
        db, book = self._db, self._book
        for position, order in enumerate(self._orders):
            if order.symbol == split.symbol and (book.broker == "sim" or order.is_unsent):
                self._orders[position] = _after_split(order, split.size)
        save_orders(db, [o for o in self._orders if o.symbol == split.symbol], self._now)
        if book.broker != "sim":
            split_outside(db, broker_symbol(split.symbol), split.size, split.day)
        message = f"{split.symbol} split {plain(split.size)} for 1 on {split.day}."
        tell(db, self._now, book, "split", message, f"{split.symbol}/{split.day}")

    def _fill(self, row: int, day: date, last: Balance, changes: list[Entry]) -> list[Entry]:
        due = [order for order in self._orders if order.day <= day]
        if self._book.broker != "sim" or not due:
            return []
        halt = halt_on(self._db, self._book)
        broker = SimulatedDay(self._book, self._market, row, self._costs, halt)
        finished, entries = broker.fill(due, last.after(changes))
        save_orders(self._db, finished, self._now)
        self._orders = [order for order in self._orders if order.day > day]
        for decided_on in {order.decided_on for order in due}:
            conclude(self._db, self._book, decided_on, self._now)
        return entries

    def _lost_deposit(self, day: date, cash: Decimal) -> list[Entry]:
        """No order outspends its book, so one that seems to was paid by a deposit since the backup.

        Left out, that money would count as borrowed, and multiply every return.
        """
        if cash > -ROUNDING:
            return []
        message = (
            f"The orders of {day} spent {-cash:,.2f} more than this ledger gives the book, as "
            "after a restore from before a deposit. That much is booked as a deposit."
        )
        tell(self._db, self._now, self._book, "recovered", message, f"deposit/{day}")
        return [Entry(day, "deposit:lost", "deposit", cash=-cash, flow=-cash, note="recovered")]

    def _prices(self, row: int, symbols: set[str]) -> Prices:
        """Each symbol's latest close as traded, and its date."""
        market, day = self._market, self._market.day(row)
        closes = (market.last_close[row] * market.split_factor[row]).tolist()
        ages = market.price_age[row].tolist()
        prices = {}
        for symbol in symbols:
            column = self._column[symbol]
            if closes[column] > 0:
                dated = market.day(row - ages[column]) if ages[column] else day
                prices[symbol] = (decimal(closes[column]), dated)
        return prices


def _after_split(order: Order, ratio: Decimal) -> Order:
    return order._replace(
        qty=order.qty and shares_down(order.qty * ratio),
        expected_price=order.expected_price and decimal(float(order.expected_price / ratio)),
    )
