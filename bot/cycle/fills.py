"""Bringing the broker's word on our orders into the ledger, so that each fill counts once."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.brokers.remote import Report
from bot.cycle.desk import Desk
from bot.cycle.outcomes import conclude
from bot.cycle.times import calendar_of
from bot.ledger.books import Book
from bot.ledger.events import tell
from bot.ledger.journal import post
from bot.ledger.money import ZERO, cents
from bot.ledger.orders import (
    Order,
    client_id,
    client_id_prefix,
    fill_entries,
    find_order,
    parse_client_id,
    save_orders,
    unfinished_orders,
)
from config.logs import get_logger

CLOCK_SKEW = timedelta(hours=1)
TOO_SLOW = "it was slow to fill, so the bot canceled it"
THE_REST = "the rest of a canceled order"


def pull_orders(desk: Desk, books: Sequence[Book]) -> None:
    """Ask after every order of these books that may be out, also those the ledger has lost."""
    owners = {client_id_prefix(book.uid): book for book in books}
    since = min(book.synced_at or book.created_at for book in books) - CLOCK_SKEW
    reports = {one.client_id: one for one in desk.broker.orders_since(since, tuple(owners))}
    with desk.ledger.read() as db:
        out = [o for book in books for o in unfinished_orders(db, book.id) if o.status != "pending"]
    vanished = []
    for order in out:
        if report := reports.get(order.client_id) or desk.broker.look_up(order.client_id):
            reports[order.client_id] = report
        elif order.status == "open":
            vanished.append(order.ended("expired", "the broker no longer knows it"))
    now = desk.clock.now()
    with desk.ledger.write() as db:
        save_orders(db, vanished, now)
        for prefix, book in owners.items():
            weeks = {order.decided_on for order in out if order.book_id == book.id}
            for name, report in reports.items():
                if name.startswith(prefix):
                    weeks.add(record_report(db, book, report, now).decided_on)
            for day in weeks:
                conclude(db, book, day, now)


def record_report(db: Connection, book: Book, report: Report, now: datetime) -> Order:
    """Update the order and book what has filled since the last report, in one transaction."""
    before = find_order(db, report.client_id) or _recovered(db, book, report, now)
    is_final = before.status in ("filled", "canceled", "expired")
    if report.filled_qty < before.filled_qty or (
        report.filled_qty == before.filled_qty and (is_final or report.status == before.status)
    ):
        return before  # nothing new, or an older report than the last
    after = before._replace(
        status="open",
        filled_qty=report.filled_qty,
        filled_value=cents(report.filled_qty * (report.fill_price or ZERO)),
        fill_price=report.fill_price,
        sent_at=report.sent_at or before.sent_at or now,
    )
    if report.status != "open":
        after = after.ended(report.status, report.note)
    traded_at = report.filled_at or report.sent_at or now
    after = after._replace(day=max(after.day, calendar_of(book).date_at(traded_at)))
    save_orders(db, [after, *_the_rest(db, book, after, now)], now)
    post(db, book.id, fill_entries(before, after, after.day))
    get_logger().info(
        "order", id=after.client_id, status=after.status, filled=str(after.filled_qty)
    )
    return after


def _recovered(db: Connection, book: Book, report: Report, now: datetime) -> Order:
    decided_on, symbol, attempt = parse_client_id(report.client_id)
    message = f"Found orders for the decision of {decided_on} at the broker that the ledger lacked."
    tell(db, now, book, "recovered", message, decided_on)
    return Order(
        *(report.client_id, book.id, decided_on, decided_on, symbol, report.side),
        created_at=report.sent_at or now,
        updated_at=now,
        attempt=attempt,
        qty=report.qty,
        notional=report.notional,
        status="unknown",
        reason="recovered from the broker",
    )


def _the_rest(db: Connection, book: Book, order: Order, now: datetime) -> list[Order]:
    """One more try under a new id, only once our own cancellation is certain."""
    if order.status != "canceled" or TOO_SLOW not in order.reason or THE_REST in order.reason:
        return []
    name = client_id(book.uid, order.decided_on, order.symbol, order.attempt + 1)
    if find_order(db, name):
        return []
    selling = order.side == "sell"
    rest = Order(
        *(name, book.id, order.decided_on, order.day, order.symbol, order.side, now, now),
        attempt=order.attempt + 1,
        qty=(order.qty or ZERO) - order.filled_qty if selling else None,
        notional=None if selling else order.unfilled_value,
        expected_price=order.expected_price,
        reason=THE_REST,
    )
    return [rest]
