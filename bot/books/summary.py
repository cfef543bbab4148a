"""Where each book stands. This imports nothing heavy."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from sqlalchemy import Connection

from bot.ledger.books import Book
from bot.ledger.decisions import latest_decision
from bot.ledger.halts import halt_on
from bot.ledger.journal import balance_of
from bot.ledger.mismatches import mismatches_of
from bot.ledger.orders import unfinished_orders


@dataclass(frozen=True)
class Held:
    symbol: str
    qty: Decimal
    price: Decimal
    priced_on: date
    value: Decimal
    weight: float


@dataclass(frozen=True)
class LastDecision:
    date: date
    status: str
    summary: str
    weights: dict[str, float]
    execution: str
    execution_note: str


@dataclass(frozen=True)
class Summary:
    name: str
    policy: str
    broker: str
    status: str  # open, closing, closed or history
    first_decision: date
    valued_on: date
    equity: Decimal
    cash: Decimal
    memo: Decimal  # income that Alpaca's paper account does not pay
    deposited: Decimal
    total_return: float  # to the last valuation, free of deposits
    holdings: list[Held]
    last_decision: LastDecision | None
    unfinished_orders: int
    halt: str | None
    mismatches: list[str]


def summary_of(db: Connection, book: Book) -> Summary:
    balance, halt = balance_of(db, book.id), halt_on(db, book)
    equity = balance.equity
    holdings = [
        Held(symbol, *held, held.value, float(held.value / equity) if equity else 0.0)
        for symbol, held in sorted(balance.holdings.items())
    ]
    decision = None
    if row := latest_decision(db, book.id):
        decision = LastDecision(
            row.day, row.status, row.summary, row.weights, row.execution, row.execution_note
        )
    return Summary(
        name=book.name,
        policy=book.policy,
        broker=book.broker,
        status="history" if book.is_history else book.status,
        first_decision=book.first_decision,
        valued_on=balance.day,
        equity=equity,
        cash=balance.cash,
        memo=balance.memo,
        deposited=balance.deposited,
        total_return=balance.growth - 1,
        holdings=holdings,
        last_decision=decision,
        unfinished_orders=len(unfinished_orders(db, book.id)),
        halt=halt.describe() if halt else None,
        mismatches=list(mismatches_of(db, book.id).values()),
    )
