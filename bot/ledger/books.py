"""Books, as rows of the ledger."""

from datetime import date, datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, select, update

from bot.ledger.tables import books
from config.errors import BookError

BrokerName = Literal["sim", "alpaca"]
HOW_TO_ADD_A_BOOK = (
    "Add one with `ketfolio books add NAME --policy buy-and-hold --broker sim --cash 10000`."
)


class Book(NamedTuple):
    """A policy, a broker and its own cash. The fields are the columns of `tables.books`."""

    id: int
    name: str
    uid: str
    broker: BrokerName
    is_history: bool
    status: Literal["open", "closing", "closed"]
    policy: str
    spec: dict[str, Any]
    created_at: datetime
    first_decision: date
    account_id: str | None
    synced_at: datetime | None

    @property
    def is_live(self) -> bool:
        """Whether the service trades it."""
        return not self.is_history and self.status != "closed"


def all_books(db: Connection) -> list[Book]:
    """Oldest first."""
    return [Book(*row) for row in db.execute(select(books).order_by(books.c.id))]


def live_books(db: Connection, broker: BrokerName | None = None) -> list[Book]:
    return [book for book in all_books(db) if book.is_live and broker in (None, book.broker)]


def find_book(db: Connection, name: str) -> Book | None:
    row = db.execute(select(books).where(books.c.name == name)).first()
    return Book(*row) if row else None


def book_named(db: Connection, name: str) -> Book:
    if book := find_book(db, name):
        return book
    from config.base import did_you_mean  # pydantic is slow to import

    names = [book.name for book in all_books(db)]
    raise BookError(
        f"There is no book called {name!r}.", did_you_mean(name, names) or HOW_TO_ADD_A_BOOK
    )


def live_book_named(db: Connection, name: str) -> Book:
    """For changes, which neither a closed book nor simulated history takes."""
    book = book_named(db, name)
    if not book.is_live:
        what = "simulated history" if book.is_history else "closed"
        raise BookError(f"{book.name} is {what}, and cannot be changed.", HOW_TO_ADD_A_BOOK)
    return book


def update_book(db: Connection, book: Book, **values: Any) -> Book:
    db.execute(update(books).where(books.c.id == book.id).values(values))
    return book._replace(**values)
