"""Closing a book. Its record stays, and its cash is no longer claimed."""

from datetime import datetime

from sqlalchemy import Connection

from bot.books.adopting import abandon_orders
from bot.brokers.remote import broker_symbol
from bot.cycle.desk import Desk
from bot.cycle.lock import cycle_lock
from bot.cycle.outcomes import give_up
from bot.cycle.reconcile import LAG_PAUSES_SECONDS, catch_up
from bot.cycle.schedule import reschedule
from bot.cycle.settle import close_if_empty
from bot.cycle.times import calendar_of, week_is_over
from bot.ledger.books import Book, live_book_named, update_book
from bot.ledger.decisions import latest_decision, set_execution
from bot.ledger.halts import lift_halts
from bot.ledger.journal import balance_of
from bot.ledger.mismatches import WHOLE_BOOK, mismatches_of, outside, set_mismatches, set_outside
from bot.ledger.money import ZERO
from bot.ledger.orders import unfinished_orders

CLOSED = "the book was closed"


def close_book(desk: Desk, name: str, *, keep_shares: bool = False) -> Book:
    """Sell everything at the next chance, then stop. With `keep_shares`, stop at once."""
    with cycle_lock(desk.home):
        if keep_shares:
            _call_back_orders(desk, name)
        with desk.ledger.write() as db:
            book, now = live_book_named(db, name), desk.clock.now()
            book = _stop(db, book, now) if keep_shares else _start_selling(db, book, now)
            if not book.is_live:
                decision = latest_decision(db, book.id)
                if decision and decision.execution == "pending":
                    give_up(db, book, decision, CLOSED, now)
                lift_halts(db, book.name)
            reschedule(db, now)
    return book


def _call_back_orders(desk: Desk, name: str) -> None:
    """Cancel what is out at Alpaca and book what has filled: nothing follows a closed book."""
    for pause in (0, *LAG_PAUSES_SECONDS):
        with desk.ledger.read() as db:
            book = live_book_named(db, name)
            if book.broker == "sim" or not unfinished_orders(db, book.id):
                return
        desk.clock.sleep(pause)
        account, _ = catch_up(desk)
        with desk.ledger.read() as db:
            out = [order for order in unfinished_orders(db, book.id) if order.status == "open"]
        if account.id != book.account_id or not out:
            return
        for order in out:
            desk.broker.cancel(order.client_id)


def _stop(db: Connection, book: Book, now: datetime) -> Book:
    abandon_orders(db, book, CLOSED, now)
    if book.broker != "sim" and WHOLE_BOOK not in mismatches_of(db, book.id):
        others, today = outside(db), calendar_of(book).date_at(now)
        for symbol, held in balance_of(db, book.id).holdings.items():
            symbol = broker_symbol(symbol)
            set_outside(db, symbol, others.get(symbol, ZERO) + held.qty, today)
    set_mismatches(db, book.id, {})
    return update_book(db, book, status="closed")


def _start_selling(db: Connection, book: Book, now: datetime) -> Book:
    """This week's decision is planned again. After downtime, the next one does the selling."""
    book = close_if_empty(db, update_book(db, book, status="closing"))
    decision = latest_decision(db, book.id)
    has_shares = balance_of(db, book.id).holdings or unfinished_orders(db, book.id)
    if decision and has_shares and not week_is_over(calendar_of(book), decision.day, now):
        set_execution(db, decision, "pending")
    return book
