"""Adding a book, and moving money in or out of one."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal

from sqlalchemy import Connection, insert

from bot.brokers.remote import Account
from bot.cycle.desk import Desk
from bot.cycle.lock import cycle_lock
from bot.cycle.reconcile import catch_up
from bot.cycle.schedule import reschedule
from bot.cycle.startup import check_fit, missing_data, require_bookable
from bot.cycle.times import calendar_of, current_day, decision_day
from bot.ledger import tables
from bot.ledger.assignments import Assignment, assign
from bot.ledger.books import Book, BrokerName, book_named, find_book, live_book_named, live_books
from bot.ledger.journal import Entry, balance_of, open_journal, post
from bot.ledger.money import ZERO
from bot.ledger.orders import unfinished_orders
from config.errors import BookError
from config.home import checked_name
from market.calendar import Calendar
from market.coverage import last_finished_day
from models.catalog import find_spec
from portfolio.policy import PolicySpec


def add_book(
    desk: Desk, name: str, policy: str, broker: BrokerName, cash: Decimal, *, now: bool = False
) -> Book:
    """A new book waits for the next decision. With `now` it starts from the last one."""
    checked_name(name, "book")
    spec = find_spec(desk.home, desk.settings, policy)
    require_bookable(spec)
    if missing_data(desk, spec):
        desk.policy(spec)  # the service will fetch the data
    else:
        check_fit(desk, spec)
    if broker != "sim":
        require_tradable(desk, spec)
    calendar = Calendar(spec.calendar)
    with _account_of(desk, broker) as account, desk.ledger.write() as db:
        moment = desk.clock.now()
        _require_unclaimed(db, account, cash)
        last = decision_day(calendar, moment)
        book = create_book(
            *(db, name, spec, cash, moment),
            opening_day=last_finished_day(calendar, moment),
            first_decision=last if now else calendar.next_week_end(last),
            account_id=account.id if account else None,
        )
        reschedule(db, moment)
    return book


def create_book(
    db: Connection,
    name: str,
    spec: PolicySpec,
    cash: Decimal,
    now: datetime,
    *,
    opening_day: date,
    first_decision: date,
    account_id: str | None = None,
    is_history: bool = False,
) -> Book:
    if taken := find_book(db, name):
        raise BookError(f"There is already a book called {taken.name}.", "Choose another name.")
    if cash <= 0:
        raise BookError("A book needs some cash to start with.", "Give --cash a positive amount.")
    stored = spec.model_dump(mode="json")
    row = {
        "name": name,
        "uid": secrets.token_hex(6),
        "broker": "alpaca" if account_id else "sim",
        "is_history": is_history,
        "status": "open",
        "policy": spec.name,
        "spec": stored,
        "created_at": now,
        "first_decision": first_decision,
        "account_id": account_id,
    }
    db.execute(insert(tables.books), row)
    book = assign(db, book_named(db, name), Assignment(now, "add", spec.name, stored))
    open_journal(db, book.id, opening_day, cash)
    return book


def fund_book(desk: Desk, name: str, amount: Decimal) -> Book:
    """Deposit, or with a negative amount withdraw. Neither counts as a return."""
    with desk.ledger.read() as db:
        book = live_book_named(db, name)
    if not amount:
        raise BookError("An amount of 0 changes nothing.", "A negative amount withdraws.")
    with _account_of(desk, book.broker) as account, desk.ledger.write() as db:
        if account and account.id != book.account_id:
            raise BookError(
                f"{book.name} is not in the account that the keys open.",
                f"Run `ketfolio books adopt {book.name}` first.",
            )
        if amount > 0:
            _require_unclaimed(db, account, amount)
        elif unfinished_orders(db, book.id):
            raise BookError(f"{book.name} has unfinished orders.", "Withdraw once they are done.")
        elif -amount > (cash := balance_of(db, book.id).cash):
            raise BookError(
                f"{book.name} has only {cash:,.2f} in cash.",
                "Withdraw less, or sell everything with `ketfolio books close`.",
            )
        post(db, book.id, [deposit(book, amount, desk.clock.now())])
    return book


def deposit(book: Book, amount: Decimal, now: datetime, note: str = "") -> Entry:
    day, key = current_day(calendar_of(book), now), f"deposit:{secrets.token_hex(6)}"
    return Entry(day, key, "deposit", cash=amount, flow=amount, note=note)


def unclaimed_cash(db: Connection, account: Account) -> Decimal:
    books = [book for book in live_books(db, "alpaca") if book.account_id == account.id]
    return max(account.cash - sum(balance_of(db, book.id).cash for book in books), ZERO)


def require_tradable(desk: Desk, spec: PolicySpec) -> None:
    """Single funds may come and go, so only a universe with nothing to trade is refused."""
    if spec.calendar != "XNYS":
        raise BookError(
            f"{spec.name} trades on {spec.calendar}, and Alpaca only in the US.",
            "Use --broker sim.",
        )
    if not any(desk.broker.asset(symbol).tradable for symbol in spec.universe):
        raise BookError(
            f"Alpaca does not trade {', '.join(spec.universe[:5])}.",
            "Use a policy on funds, such as SPY for the S&P 500, or --broker sim.",
        )


@contextmanager
def _account_of(desk: Desk, broker: BrokerName) -> Iterator[Account | None]:
    """The account with every fill booked, and no phase running that could change it."""
    if broker == "sim":
        yield None
        return
    with cycle_lock(desk.home):
        catch_up(desk)
        yield desk.broker.account()


def _require_unclaimed(db: Connection, account: Account | None, amount: Decimal) -> None:
    if account and amount > (free := unclaimed_cash(db, account)):
        raise BookError(
            f"The Alpaca account has {account.cash:,.2f} in cash, of which {free:,.2f} is not "
            f"claimed by a book, and that is less than {amount:,.2f}.",
            "Ask for less, or withdraw from another book with `ketfolio books fund`.",
        )
