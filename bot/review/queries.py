"""Decisions and orders from the ledger. This imports nothing heavy, so lists start at once."""

import datetime as dt
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, Table, exists, func, select

from bot.ledger.books import all_books, book_named
from bot.ledger.tables import books, decisions, orders
from config.errors import BookError, SettingsError


@dataclass(frozen=True)
class Filter:
    """Which rows are wanted. Dates are inclusive, and `skip` and `last` count from the newest."""

    book: str | None = None
    since: dt.date | None = None
    until: dt.date | None = None
    symbol: str | None = None
    last: int | None = None
    skip: int = 0

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise SettingsError(f"The start, {self.since}, is after the end, {self.until}.")


class ListedDecision(NamedTuple):
    """The fields are explained in `tables.decisions`."""

    date: dt.date
    book: str
    is_history: bool
    id: int
    made_at: dt.datetime
    policy: str
    status: str
    summary: str
    weights: dict[str, float]
    policy_weights: dict[str, float]
    limits_applied: list[str]
    trained_on: bool
    data_notes: list[str]
    execution: str
    execution_note: str
    symbol_notes: dict[str, str]


class ListedOrder(NamedTuple):
    """The fields are explained in `tables.orders`."""

    date: dt.date
    book: str
    is_history: bool
    decided_on: dt.date
    symbol: str
    side: str
    status: str
    qty: Decimal | None
    notional: Decimal | None
    filled_qty: Decimal
    filled_value: Decimal
    expected_price: Decimal | None
    fill_price: Decimal | None
    cost: Decimal
    reason: str
    client_id: str

    @property
    def slippage(self) -> float | None:
        """How much worse than the expected price the fill was, as a fraction."""
        if not (self.fill_price and self.expected_price):
            return None
        gap = float(self.fill_price / self.expected_price) - 1
        return gap if self.side == "buy" else -gap


def list_decisions(db: Connection, wanted: Filter) -> list[ListedDecision]:
    """Oldest first. A decision matches a symbol that it held, wanted or placed an order for."""
    query = _newest_first(db, decisions, ListedDecision._fields, wanted).order_by(
        decisions.c.id.desc()
    )
    if wanted.symbol:
        query = query.where(_concerns(wanted.symbol))
    return [ListedDecision(*row) for row in db.execute(query)][::-1]


def list_orders(db: Connection, wanted: Filter) -> list[ListedOrder]:
    """Oldest first, and within a day by book, with sells before buys."""
    query = _orders(db, wanted)
    if wanted.symbol:
        query = query.where(orders.c.symbol.collate("NOCASE") == wanted.symbol)
    return [ListedOrder(*row) for row in db.execute(query)][::-1]


def orders_for(db: Connection, decision: ListedDecision) -> list[ListedOrder]:
    query = _orders(db, Filter(decision.book)).where(orders.c.decided_on == decision.date)
    return [ListedOrder(*row) for row in db.execute(query)][::-1]


def decisions_in_force(
    db: Connection, book: str | None, day: dt.date | None
) -> list[ListedDecision]:
    """The latest decision up to `day` of `book`, or else of each book. The newest comes last."""
    names = [one.name for one in all_books(db)] if book is None else [book]
    found = [row for name in names for row in list_decisions(db, Filter(name, until=day, last=1))]
    if not found:
        whose, when = f" of {book}" if book else "", f" on or before {day}" if day else " yet"
        raise BookError(f"There is no decision{whose}{when}.", "See `ketfolio decisions list`.")
    return sorted(found, key=lambda row: (row.date, row.id))


def _orders(db: Connection, wanted: Filter) -> Select[*tuple[Any, ...]]:
    return _newest_first(db, orders, ListedOrder._fields, wanted).order_by(
        orders.c.book_id.desc(), orders.c.side, orders.c.symbol.desc(), orders.c.attempt.desc()
    )


def _newest_first(
    db: Connection, table: Table, fields: tuple[str, ...], wanted: Filter
) -> Select[*tuple[Any, ...]]:
    query = select(table.c.day, books.c.name, books.c.is_history, *table.c[fields[3:]])
    query = query.join_from(table, books).order_by(table.c.day.desc())
    if wanted.book is not None:
        query = query.where(table.c.book_id == book_named(db, wanted.book).id)
    if wanted.since:
        query = query.where(table.c.day >= wanted.since)
    if wanted.until:
        query = query.where(table.c.day <= wanted.until)
    return query.limit(wanted.last).offset(wanted.skip)


def _concerns(symbol: str) -> ColumnElement[bool]:
    ordered = exists().where(
        orders.c.book_id == decisions.c.book_id,
        orders.c.decided_on == decisions.c.day,
        orders.c.symbol.collate("NOCASE") == symbol,
    )
    held, chosen = (
        exists().where(func.json_each(column).table_valued("key").c.key.collate("NOCASE") == symbol)
        for column in (decisions.c.weights, decisions.c.policy_weights)
    )
    return held | chosen | ordered
