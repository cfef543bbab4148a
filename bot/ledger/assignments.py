"""Which policy each book has traded, and since when."""

from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, insert, select

from bot.ledger.books import Book, update_book
from bot.ledger.tables import assignments


class Assignment(NamedTuple):
    at: datetime
    action: Literal["add", "promote", "rollback"]
    policy: str
    spec: dict[str, Any]


def assignments_of(db: Connection, book_id: int) -> list[Assignment]:
    """Oldest first."""
    rows = select(*assignments.c[Assignment._fields]).where(assignments.c.book_id == book_id)
    return [Assignment(*row) for row in db.execute(rows.order_by(assignments.c.id))]


def previous_assignment(db: Connection, book_id: int) -> Assignment | None:
    """What a rollback returns to. Each rollback undoes one more promotion."""
    standing: list[Assignment] = []
    for assignment in assignments_of(db, book_id):
        if assignment.action == "rollback":
            standing.pop()
        else:
            standing.append(assignment)
    return standing[-2] if len(standing) > 1 else None


def assign(db: Connection, book: Book, assignment: Assignment) -> Book:
    db.execute(insert(assignments), {"book_id": book.id, **assignment._asdict()})
    return update_book(db, book, policy=assignment.policy, spec=assignment.spec)
