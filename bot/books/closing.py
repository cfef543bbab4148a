"""Closing a book. Its record stays, and its cash is no longer claimed."""

from bot.books.adopting import abandon_orders
from bot.brokers.remote import broker_symbol
from bot.cycle.desk import Desk
from bot.cycle.lock import cycle_lock
from bot.cycle.outcomes import give_up
from bot.cycle.schedule import reschedule
from bot.cycle.settle import close_if_empty
from bot.cycle.times import calendar_of
from bot.ledger.books import Book, live_book_named, update_book
from bot.ledger.decisions import latest_decision, set_execution
from bot.ledger.halts import lift_halts
from bot.ledger.journal import balance_of
from bot.ledger.mismatches import WHOLE_BOOK, mismatches_of, outside, set_mismatches, set_outside
from bot.ledger.money import ZERO
from bot.ledger.orders import unfinished_orders


def close_book(desk: Desk, name: str, *, keep_shares: bool = False) -> Book:
    """Sell everything at the next chance, then stop. With `keep_shares`, stop at once."""
    with cycle_lock(desk.home), desk.ledger.write() as db:
        book, now = live_book_named(db, name), desk.clock.now()
        decision, holdings = latest_decision(db, book.id), balance_of(db, book.id).holdings
        if keep_shares:
            abandon_orders(db, book, "the book was closed", now)
            if book.broker != "sim" and WHOLE_BOOK not in mismatches_of(db, book.id):
                others, today = outside(db), now.astimezone(calendar_of(book).zone).date()
                for symbol, held in holdings.items():
                    symbol = broker_symbol(symbol)
                    set_outside(db, symbol, others.get(symbol, ZERO) + held.qty, today)
            set_mismatches(db, book.id, {})
            book = update_book(db, book, status="closed")
        else:
            book = close_if_empty(db, update_book(db, book, status="closing"))
            if decision and book.is_live and (holdings or unfinished_orders(db, book.id)):
                set_execution(db, decision, "pending")
        decision = latest_decision(db, book.id)
        if decision and decision.execution == "pending" and not book.is_live:
            give_up(db, book, decision, "the book was closed", now)
        if not book.is_live:
            lift_halts(db, book.name)
        reschedule(db, now)
    return book
