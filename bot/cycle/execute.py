"""Five minutes after the open: reconcile, plan the orders, sell, wait, buy."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.cycle.desk import Desk
from bot.cycle.outcomes import WEEK_OVER, conclude, give_up
from bot.cycle.planning import plan_orders
from bot.cycle.reconcile import catch_up, compare_positions
from bot.cycle.routing import route
from bot.cycle.setbacks import Setbacks
from bot.cycle.times import (
    AFTER_OPEN,
    calendar_of,
    current_day,
    next_trading_moment,
    trades_at,
    week_is_over,
)
from bot.ledger.books import Book
from bot.ledger.decisions import DecisionRow, latest_decision, set_execution
from bot.ledger.halts import halt_on
from bot.ledger.journal import last_closes
from bot.ledger.mismatches import WHOLE_BOOK, mismatches_of
from bot.ledger.orders import save_orders, unfinished_orders
from bot.ledger.timetable import Setback
from config.errors import BrokerError

LOOK_AGAIN = timedelta(minutes=2)


def execute(desk: Desk, books: Sequence[Book]) -> Setbacks:
    setbacks = Setbacks()
    with desk.ledger.write() as db:
        due = {book.id: one for book in books if (one := _due(db, book, desk.clock.now()))}
        remote = [
            book
            for book in books
            if book.broker != "sim" and (book.id in due or unfinished_orders(db, book.id))
        ]
    for book in books:
        if book.broker == "sim" and book.id in due:
            with setbacks.guard(book):
                setbacks.note(book, _start(desk, book, due[book.id]))
    if remote:
        with setbacks.guard(*remote):
            _execute_remote(desk, remote, setbacks)
    return setbacks


def _due(db: Connection, book: Book, now: datetime) -> DecisionRow | None:
    """The decision to plan now. A halt at this moment vetoes it for good."""
    decision, calendar = latest_decision(db, book.id), calendar_of(book)
    if not decision or decision.execution != "pending" or now < trades_at(calendar, decision.day):
        return None
    halt = halt_on(db, book)
    if week_is_over(calendar, decision.day, now):
        give_up(db, book, decision, WEEK_OVER, now)
    elif halt and not halt.reduce_only:
        give_up(db, book, decision, halt.describe(), now)
    else:
        return decision
    return None


def _start(desk: Desk, book: Book, decision: DecisionRow) -> Setback | None:
    """Commit the plan. The simulated broker has its orders from that moment."""
    now, market = desk.clock.now(), desk.market(book)
    with desk.ledger.write() as db:
        if unfinished_orders(db, book.id):
            return Setback("earlier orders have not finished")
        if (valued_on := last_closes(db, book.id, 1)[0].day) < decision.day:
            return Setback(f"orders are sized at the last valuation, which is of {valued_on}")
        day = current_day(market.calendar, now)
        orders, notes = plan_orders(db, book, decision, market, desk.settings, day, now)
        if halt := halt_on(db, book):
            orders = [o.skipped(halt.describe()) if halt.stops(o.side) else o for o in orders]
        if book.broker == "sim":
            orders = [
                o if o.is_finished else o._replace(status="open", sent_at=now) for o in orders
            ]
        save_orders(db, orders, now)
        set_execution(db, decision, "working", symbol_notes=notes)
        if all(order.is_finished for order in orders):
            conclude(db, book, decision.day, now)
    return None


def _execute_remote(desk: Desk, books: Sequence[Book], setbacks: Setbacks) -> None:
    """Books that share the account go together, so that all sell before any buys."""
    account, agreeing = catch_up(desk)
    compare_positions(desk, agreeing)
    in_account = {book.id for book in agreeing}
    with desk.ledger.read() as db:
        for book in books:
            if book.id not in in_account:
                setbacks.note(book, Setback(mismatches_of(db, book.id)[WHOLE_BOOK], failed=True))
    books = [book for book in books if book.id in in_account]
    if not books:
        return
    if account.problem:
        raise BrokerError(f"The Alpaca account cannot trade: {account.problem}.")
    closed = _closed(desk, books[0])
    for book in books:
        with setbacks.guard(book):
            with desk.ledger.write() as db:
                decision = _due(db, book, desk.clock.now())
            if decision:
                setbacks.note(book, closed or _start(desk, book, decision))
    for book, symbols in route(desk, books, is_open=not closed):
        waiting = f"waiting for the orders in {', '.join(symbols)}"
        failed = book.id in setbacks and setbacks[book.id].failed
        if not failed:
            setbacks[book.id] = closed or Setback(waiting, retry_at=desk.clock.now() + LOOK_AGAIN)


def _closed(desk: Desk, book: Book) -> Setback | None:
    """Both must say open: no calendar knows of a surprise closure."""
    now = desk.clock.now()
    if (opens := next_trading_moment(calendar_of(book), now)) > now:
        return Setback("the market is closed", retry_at=opens)
    if not (hours := desk.broker.hours()).is_open:
        retry_at = max(hours.next_open, now) + AFTER_OPEN
        return Setback("Alpaca says that the market is closed", retry_at=retry_at)
    return None
