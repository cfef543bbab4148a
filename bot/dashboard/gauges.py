"""Prometheus metrics, read from the ledger at each scrape."""

from datetime import datetime

from prometheus_client import CollectorRegistry, Gauge, generate_latest
from sqlalchemy import Connection, func, select

from bot.ledger.books import live_books
from bot.ledger.decisions import latest_decision
from bot.ledger.halts import halt_on
from bot.ledger.journal import balance_of
from bot.ledger.mismatches import mismatches_of
from bot.ledger.tables import orders
from bot.ledger.timetable import health, next_run


def exposition(db: Connection, now: datetime, running: bool) -> bytes:
    """Only live books have figures here."""
    registry = CollectorRegistry()

    def gauge(name: str, meaning: str, *labels: str) -> Gauge:
        return Gauge(name, meaning, labels, namespace="ketfolio", registry=registry)

    gauge("healthy", "1 if no run is overdue and no book stays blocked").set(health(db, now).ok)
    gauge("service_running", "1 if a service holds the home folder").set(running)
    if task := next_run(db):
        gauge("next_run_timestamp_seconds", "When a phase runs next").set(task.run_at.timestamp())
    equity = gauge("book_equity", "Cash plus holdings", "book")
    cash = gauge("book_cash", "Cash that can be spent", "book")
    profit = gauge("book_profit", "Equity less what was put in", "book")
    halted = gauge("book_halted", "1 while a halt covers the book", "book")
    mismatched = gauge("book_mismatches", "Disagreements with the broker", "book")
    decided = gauge("book_last_decision_timestamp_seconds", "When a week was last recorded", "book")
    n_orders = gauge("book_orders", "Orders in the ledger", "book", "status")
    for book in live_books(db):
        balance = balance_of(db, book.id)
        equity.labels(book.name).set(float(balance.equity))
        cash.labels(book.name).set(float(balance.cash))
        profit.labels(book.name).set(float(balance.equity - balance.deposited))
        halted.labels(book.name).set(halt_on(db, book) is not None)
        mismatched.labels(book.name).set(len(mismatches_of(db, book.id)))
        if decision := latest_decision(db, book.id):
            decided.labels(book.name).set(decision.made_at.timestamp())
        counts = select(orders.c.status, func.count()).where(orders.c.book_id == book.id)
        for status, n in db.execute(counts.group_by(orders.c.status)):
            n_orders.labels(book.name, status).set(n)
    return generate_latest(registry)
