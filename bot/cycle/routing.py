"""Taking planned orders to a real broker: all sells, then all buys, each at most once."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.brokers.remote import InDoubt, Refused, broker_symbol
from bot.cycle.desk import Desk
from bot.cycle.fills import TOO_SLOW, pull_orders, record_report
from bot.cycle.outcomes import STOPPED, WEEK_OVER, conclude
from bot.cycle.release import size_buys, size_sells
from bot.cycle.times import calendar_of, current_day, next_trading_moment, week_is_over
from bot.ledger.books import Book
from bot.ledger.decisions import decision_on, set_execution
from bot.ledger.halts import halt_on
from bot.ledger.mismatches import mismatches_of
from bot.ledger.orders import Order, save_orders, unfinished_orders
from config.errors import BrokerError

MAX_SENDS = 3
LONGEST_POLL_SECONDS = 10


def route(desk: Desk, books: Sequence[Book], is_open: bool) -> list[tuple[Book, list[str]]]:
    """Work the books' orders for a while. Returns the symbols that each has still unfinished.

    The ledger must have just caught up with the broker.
    """
    deadline = desk.clock.now() + timedelta(seconds=desk.settings.alpaca.fill_wait_seconds)
    pause = 0.5
    while orders := _still_wanted(desk, books):
        sent = is_open and _send_next(desk, books, orders)
        if not sent and not (is_open and desk.clock.now() < deadline):
            break
        pause = 0.5 if sent else min(2 * pause, LONGEST_POLL_SECONDS)
        desk.clock.sleep(pause)
        pull_orders(desk, books)
    left = [(book, sorted({o.symbol for o in orders if o.book_id == book.id})) for book in books]
    return [(book, symbols) for book, symbols in left if symbols]


def _still_wanted(desk: Desk, books: Sequence[Book]) -> list[Order]:
    """Drop unsent orders that may no longer go out, cancel open ones, and return all unfinished."""
    now = desk.clock.now()
    unfinished, to_cancel = [], []
    with desk.ledger.write() as db:
        for book in books:
            for order in unfinished_orders(db, book.id):
                why = _objection(db, book, order, now)
                if why and order.is_unsent:
                    _drop(db, book, order, why, now)
                    continue
                if order.status == "open" and (why := why or _slowness(desk, book, order)):
                    # The reason is committed first: it decides whether the rest is sent again.
                    save_orders(db, [order := order.noting(why)], now)
                    to_cancel.append(order)
                unfinished.append(order)
    for order in to_cancel:
        desk.broker.cancel(order.client_id)
    return unfinished


def _objection(db: Connection, book: Book, order: Order, now: datetime) -> str:
    if week_is_over(calendar_of(book), order.decided_on, now):
        return WEEK_OVER
    if (halt := halt_on(db, book)) and halt.stops(order.side):
        return halt.describe()
    if book.status == "closing" and order.side == "buy":
        return "the book is closing"
    mismatch = mismatches_of(db, book.id).get(order.symbol)
    return STOPPED + mismatch if mismatch else ""


def _slowness(desk: Desk, book: Book, order: Order) -> str:
    calendar, now = calendar_of(book), desk.clock.now()
    since = max(order.sent_at or now, calendar.open_at(current_day(calendar, now)))
    patience = timedelta(minutes=desk.settings.alpaca.cancel_after_minutes)
    return TOO_SLOW if now - since > patience else ""


def _drop(db: Connection, book: Book, order: Order, why: str, now: datetime) -> None:
    save_orders(db, [order.skipped(why)], now)
    if why.startswith(STOPPED) and (decision := decision_on(db, book.id, order.decided_on)):
        notes = {**decision.symbol_notes, order.symbol: why}
        set_execution(db, decision, decision.execution, symbol_notes=notes)
    conclude(db, book, order.decided_on, now)


def _send_next(desk: Desk, books: Sequence[Book], unfinished: Sequence[Order]) -> bool:
    """Send the sells or, once none of this week is left, the buys. Returns whether any was due."""
    calendar, now = calendar_of(books[0]), desk.clock.now()
    if next_trading_moment(calendar, now) > now:
        return False
    selling = any(
        order.side == "sell" and not week_is_over(calendar, order.decided_on, now)
        for order in unfinished
    )
    side = "sell" if selling else "buy"
    # An open order on the other side would make it a wash trade.
    opposed = {broker_symbol(o.symbol) for o in unfinished if o.side != side and not o.is_unsent}
    batch = [
        order
        for order in unfinished
        if order.is_unsent and order.side == side and broker_symbol(order.symbol) not in opposed
    ]
    if not batch:
        return False
    sized = size_sells(desk, batch) if selling else size_buys(desk, batch, unfinished)
    by_id = {book.id: book for book in books}
    for order in sized:
        book = by_id[order.book_id]
        if committed := _commit(desk, book, order):
            _send(desk, book, committed)
    return True


def _commit(desk: Desk, book: Book, order: Order) -> Order | None:
    """Put the intent on disk, unless a halt or the close has come in the meantime."""
    calendar, now = calendar_of(book), desk.clock.now()
    with desk.ledger.write() as db:
        if why := order.reason if order.is_finished else _objection(db, book, order, now):
            _drop(db, book, order, why, now)
        elif next_trading_moment(calendar, now) <= now:
            order = order._replace(status="unknown", day=current_day(calendar, now), sent_at=now)
            save_orders(db, [order], now)
            return order
    return None


def _send(desk: Desk, book: Book, order: Order) -> None:
    """After any doubt the order is looked up, and it only ever goes out under its one id."""
    for tries in range(1, MAX_SENDS + 1):
        try:
            report = desk.broker.submit(order)
        except (Refused, InDoubt) as error:
            desk.clock.sleep(tries)
            if (found := desk.broker.look_up(order.client_id)) is not None:
                report = found
            elif isinstance(error, Refused):
                with desk.ledger.write() as db:
                    save_orders(db, [order.ended("rejected", error.cause)], desk.clock.now())
                    conclude(db, book, order.decided_on, desk.clock.now())
                return
            else:
                continue
        with desk.ledger.write() as db:
            if record_report(db, book, report, desk.clock.now()).is_finished:
                conclude(db, book, order.decided_on, desk.clock.now())
        return
    raise BrokerError(
        f"The order {order.client_id} did not reach Alpaca in {MAX_SENDS} tries.",
        "It will be tried again under the same id.",
    )
