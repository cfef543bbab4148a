"""What is worth telling the user, kept until somebody has told them."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select, update
from sqlalchemy.dialects.sqlite import insert

from bot.ledger.books import Book
from bot.ledger.tables import events

_URGENT = ("blocked", "missed", "mismatch", "recovered")


class Event(NamedTuple):
    """The cycle's kinds are decided, blocked, missed, traded, not_traded, shortfall, mismatch,
    recovered, split, data and failed. An urgent one needs a person; the rest suit a digest.
    """

    id: int
    at: datetime
    book: str
    kind: str
    urgent: bool
    message: str


def record_event(
    db: Connection, at: datetime, book: str, kind: str, message: str, *, key: str, urgent: bool
) -> None:
    """Nothing happens if an event of this book and kind has had `key` before."""
    values = {"at": at, "book": book, "kind": kind, "urgent": urgent, "message": message}
    db.execute(insert(events).on_conflict_do_nothing(), {"key": f"{book}/{kind}/{key}", **values})


def tell(db: Connection, at: datetime, book: Book, kind: str, message: str, key: object) -> None:
    """Record an event of the cycle. Simulated history is not news."""
    if not book.is_history:
        record_event(db, at, book.name, kind, message, key=str(key), urgent=kind in _URGENT)


def messages_since(db: Connection, book: Book, kind: str, since: datetime) -> list[str]:
    """Oldest first."""
    wanted = (events.c.book == book.name, events.c.kind == kind, events.c.at >= since)
    return list(db.scalars(select(events.c.message).where(*wanted).order_by(events.c.id)))


def untold_events(db: Connection) -> list[Event]:
    """Oldest first."""
    untold = select(*events.c[Event._fields]).where(events.c.told_at.is_(None))
    return [Event(*row) for row in db.execute(untold.order_by(events.c.id))]


def mark_told(db: Connection, told: Iterable[Event], now: datetime) -> None:
    for event in told:
        db.execute(update(events).where(events.c.id == event.id).values(told_at=now))
