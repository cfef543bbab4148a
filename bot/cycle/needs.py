"""Which data a book needs: what its policy reads, what it holds, and the rate on its cash."""

from typing import NamedTuple

from sqlalchemy import Connection

from bot.ledger.books import Book
from bot.ledger.decisions import latest_decision
from bot.ledger.journal import entries_after, last_closes
from bot.ledger.orders import unfinished_orders
from config.settings import Settings
from portfolio.policy import PolicySpec


class Needs(NamedTuple):
    calendar: str
    symbols: tuple[str, ...]
    series: tuple[str, ...]


def spec_of(book: Book) -> PolicySpec:
    return PolicySpec.model_validate(book.spec)


def symbols_in_use(db: Connection, book: Book) -> set[str]:
    """Those held at the last valuation, traded since, on order, or decided on but not ordered."""
    (last,) = last_closes(db, book.id, 1)
    decision = latest_decision(db, book.id)
    return {
        *last.holdings,
        *(entry.symbol for entry in entries_after(db, book.id, last.day) if entry.qty),
        *(order.symbol for order in unfinished_orders(db, book.id)),
        *(decision.weights if decision and decision.execution == "pending" else ()),
    }


def needs_of(db: Connection, book: Book, settings: Settings) -> Needs:
    spec, home_market = spec_of(book), settings.market
    earns = home_market.cash_rate and spec.calendar == home_market.calendar
    series = {*spec.series, *([home_market.cash_rate] if earns else [])}
    symbols = {*spec.symbols, *symbols_in_use(db, book)}
    return Needs(spec.calendar, tuple(sorted(symbols)), tuple(sorted(series)))
