"""The kill switch, for every book or for one."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, delete, insert, select

from bot.ledger.books import Book
from bot.ledger.tables import halts

EVERY_BOOK = ""


class Halt(NamedTuple):
    book: str
    at: datetime
    reason: str = ""
    reduce_only: bool = False  # sells still go out

    def stops(self, side: str) -> bool:
        return side == "buy" or not self.reduce_only

    def describe(self) -> str:
        what = "halted for buys" if self.reduce_only else "halted"
        why = f" ({self.reason})" if self.reason else ""
        return f"{what} since {self.at:%Y-%m-%d %H:%M} UTC{why}"


def all_halts(db: Connection) -> list[Halt]:
    return [Halt(*row) for row in db.execute(select(halts))]


def halt_on(db: Connection, book: Book) -> Halt | None:
    """The strictest halt that covers the book. Simulated history is never halted."""
    if not book.is_live:
        return None
    covering = [halt for halt in all_halts(db) if halt.book in (EVERY_BOOK, book.name)]
    return min(covering, key=lambda halt: (halt.reduce_only, halt.at), default=None)


def set_halt(db: Connection, halt: Halt) -> None:
    db.execute(insert(halts).prefix_with("OR REPLACE"), halt._asdict())


def lift_halts(db: Connection, book: str) -> int:
    """Lift one book's own halt, or with EVERY_BOOK all halts. Returns how many there were."""
    lifted = delete(halts) if book == EVERY_BOOK else delete(halts).where(halts.c.book == book)
    return db.execute(lifted).rowcount
