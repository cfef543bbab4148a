"""What kept each book from finishing a phase."""

from collections.abc import Iterator
from contextlib import contextmanager

from bot.ledger.books import Book
from bot.ledger.timetable import Setback
from config.errors import KetfolioError, LedgerError
from config.logs import get_logger


class Setbacks(dict[int, Setback]):
    """By book id."""

    def note(self, book: Book, setback: Setback | None) -> None:
        if setback:
            self.setdefault(book.id, setback)

    @contextmanager
    def guard(self, *books: Book) -> Iterator[None]:
        """Keep a failure to these books. Without the ledger, though, nothing may go on."""
        try:
            yield
        except Exception as error:
            if isinstance(error, LedgerError) or any(book.is_history for book in books):
                raise
            expected = isinstance(error, KetfolioError)
            problem = str(error) if expected else f"{type(error).__name__}: {error}"
            names = ",".join(book.name for book in books)
            get_logger().error("failed", books=names, problem=problem, exc_info=not expected)
            self.update({book.id: Setback(problem, failed=True) for book in books})
