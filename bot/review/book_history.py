"""A book's closes and P&L, straight from the ledger and without pandas."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from bot.ledger.books import Book
from bot.ledger.journal import Balance, Entry, entries_after
from bot.ledger.tables import valuations
from reports.document import Text
from reports.pnl import Movement, Profit, profit_by_symbol


class Close(NamedTuple):
    """The fields are explained in `tables.valuations`."""

    day: date
    growth: float
    cash_growth: float
    exposure: float


def closes_of(db: Connection, book: Book) -> list[Close]:
    """From the first decision on: the days before it were spent waiting, not following a policy."""
    of_book = valuations.c.book_id == book.id
    start = select(func.max(valuations.c.day)).where(
        of_book, valuations.c.day <= book.first_decision
    )
    query = select(*valuations.c[Close._fields]).where(
        of_book, valuations.c.day >= (db.scalar(start) or date.min)
    )
    return [Close(*row) for row in db.execute(query.order_by(valuations.c.day))]


def entries_until(db: Connection, book: Book, day: date) -> list[Entry]:
    return [entry for entry in entries_after(db, book.id) if entry.day <= day]


def profits_of(entries: list[Entry], last: Balance) -> dict[str, Profit]:
    """`entries` are all those up to the close `last`."""
    movements = (
        Movement(one.symbol, one.kind, one.qty, _received(one), one.cost) for one in entries
    )
    return profit_by_symbol(movements, {name: held.value for name, held in last.holdings.items()})


def book_kind(book: Book) -> Text:
    if book.is_history:
        return Text("simulated history", "note")
    where = "Alpaca paper" if book.broker == "alpaca" else "simulated broker"
    if book.status == "open":
        return Text(f"live, {where}", "good")
    return Text(f"{book.status}, {where}", "quiet")


def _received(entry: Entry) -> Decimal:
    """Shares moved in from outside count as bought at the value that they came in at."""
    return entry.cash + entry.memo + entry.cost - entry.flow
