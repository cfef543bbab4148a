"""After each close: book fills, corporate actions and interest, and value each book."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from bot.brokers.simulated import without_bar
from bot.cycle.desk import Desk
from bot.cycle.outcomes import conclude
from bot.cycle.reconcile import catch_up, compare_positions
from bot.cycle.setbacks import Setbacks
from bot.cycle.times import STRAGGLER_WAIT, open_after, reported_at
from bot.cycle.valuing import Valuing
from bot.ledger.books import Book, update_book
from bot.ledger.events import tell
from bot.ledger.journal import entries_after, last_closes
from bot.ledger.orders import Order, save_orders, unfinished_orders
from bot.ledger.timetable import Setback
from market.calendar import Calendar
from market.view import MAX_GAP_DAYS, Market
from portfolio.readiness import MAX_MISSING_SHARE
from reports.wording import listed


def settle(desk: Desk, books: Sequence[Book]) -> Setbacks:
    setbacks = Setbacks()
    remote = [book for book in books if book.broker != "sim"]
    in_account: list[Book] = []
    if remote:
        with setbacks.guard(*remote):
            _, in_account = catch_up(desk)
    books = [book for book in books if book.id not in setbacks]
    notes = desk.refresh_data(books) if books else {}
    for book in books:
        with setbacks.guard(book):
            market = desk.market(book)
            with desk.ledger.write() as db:
                setbacks.note(book, _settle_book(db, desk, book, market, notes.get(book.id, [])))
    # Only now, so that the day's splits are on both sides.
    with setbacks.guard(*in_account):
        compare_positions(desk, in_account)
    return setbacks


def _settle_book(
    db: Connection, desk: Desk, book: Book, market: Market, data_notes: list[str]
) -> Setback | None:
    valuing, now, last = Valuing(db, desk, book, market), desk.clock.now(), len(market.days) - 1
    if book.is_history:  # the store is all there is, so there is nothing to wait for
        valuing.value_until(last)
        return None
    valuing.correct_the_past()
    stop, setback = _ready_until(db, book, market, now)
    valuing.value_until(stop)
    for note in data_notes:
        tell(db, now, book, "data", note, f"{market.day(last)}/{note}")
    if book.broker == "sim":
        for order in unfinished_orders(db, book.id):
            if now >= _expires_at(market.calendar, order):
                save_orders(db, [without_bar(order)], now)
                conclude(db, book, order.decided_on, now)
    close_if_empty(db, book)
    if setback is None or last_closes(db, book.id, 1)[0].day >= market.day(last):
        return None
    return setback._replace(problem=" ".join([setback.problem, *data_notes]))


def close_if_empty(db: Connection, book: Book) -> Book:
    """A closing book is done once it holds nothing, and its last trades have been valued."""
    if book.status == "closing" and not unfinished_orders(db, book.id):
        (last,) = last_closes(db, book.id, 1)
        if not last.holdings and not any(e.qty for e in entries_after(db, book.id, last.day)):
            return update_book(db, book, status="closed")
    return book


def _ready_until(
    db: Connection, book: Book, market: Market, now: datetime
) -> tuple[int, Setback | None]:
    """The last row whose bars are in or are no longer waited for, and what the next one lacks."""
    (valued,) = last_closes(db, book.id, 1)
    held = valued.after(entries_after(db, book.id, valued.day)).holdings
    calendar, last, start = market.calendar, len(market.days) - 1, market.row_until(valued.day)
    newest = dict(zip(market.symbols, (last - market.price_age[-1]).tolist(), strict=True))
    watched = {*book.spec["universe"], *held}
    trading = {symbol for symbol in watched if newest[symbol] >= start - MAX_GAP_DAYS} or watched
    # A fund or two may stop trading. More than that at once is an outage of the data.
    rows = sorted(newest[symbol] for symbol in trading)
    stop = rows[min(max(1, int(MAX_MISSING_SHARE * len(rows))), len(rows) - 1)]

    # Single funds are waited for a while: longer where an order depends on the bar.
    awaited = [
        (symbol, last, calendar.close_at(market.day(last)) + STRAGGLER_WAIT) for symbol in held
    ]
    if book.broker == "sim":
        awaited += [
            (order.symbol, market.row_until(order.day), open_after(calendar, order.day))
            for order in unfinished_orders(db, book.id)
            if order.day <= market.day(last)
        ]
    retry_by = reported_at(calendar, calendar.next_trading_day(market.day(last)))
    for symbol, row, until in awaited:
        if symbol in trading and newest[symbol] < row and now < until:
            stop, retry_by = min(stop, row - 1), min(retry_by, until)
    lacking = min(max(stop, start) + 1, last)
    if not (late := sorted(symbol for symbol in trading if newest[symbol] < lacking)):
        return stop, None
    problem = f"There is no close for {listed(late, 5)} on {market.day(lacking)} yet."
    return stop, Setback(problem, retry_by=retry_by)


def _expires_at(calendar: Calendar, order: Order) -> datetime:
    """Someone who imports prices by hand at the weekend still gets the week's fills."""
    return open_after(calendar, calendar.next_week_end(order.decided_on))
