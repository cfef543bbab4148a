"""Writing reports into the home folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bot.ledger.books import HOW_TO_ADD_A_BOOK, Book, all_books, book_named
from bot.ledger.database import open_ledger
from bot.review.book_history import book_kind, entries_until, profits_of
from bot.review.book_record import Comparer, book_record
from config.errors import BookError
from config.home import Home
from config.settings import Settings
from market.store import Store
from reports.comparison import Comparison, verdict
from reports.html import write_page
from reports.pnl import Profit, total_profit
from reports.record import Record
from reports.record_page import record_page
from reports.summary_page import Standing, summary_page
from reports.uncertainty import Interval


@dataclass(frozen=True)
class Written:
    """A report's file, and what its first lines say."""

    path: Path
    record: Record
    interval: Interval | None

    @property
    def comparison(self) -> Comparison:
        return self.record.comparison

    @property
    def verdict(self) -> list[str]:
        return verdict(self.comparison, self.interval)

    @property
    def notes(self) -> list[str]:
        return self.record.notes


def write_report(record: Record, interval: Interval | None, path: Path) -> Written:
    return Written(write_page(record_page(record, interval), path), record, interval)


def write_book_report(home: Home, settings: Settings, name: str) -> Written:
    """Write `reports/book-NAME.html`, as of the book's last valued close."""
    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        book = book_named(db, name)
        record = book_record(db, book, Comparer(Store(home.data), settings))
    interval = record.comparison.judged().interval()
    return write_report(record, interval, home.reports / f"book-{book.name}.html")


def write_summary(home: Home, settings: Settings) -> tuple[Path, list[Standing]]:
    """Write `reports/books.html`, which sets every book beside its main baseline."""
    comparer = Comparer(Store(home.data), settings)
    standings = []
    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        # Books on the same dates come together, and so share their baselines.
        for book in sorted(all_books(db), key=lambda book: (book.first_decision, str(book.spec))):
            compared = comparer.compare(db, book)
            last = compared.last
            profit = total_profit(profits_of(entries_until(db, book, last.day), last).values())
            standings.append(
                Standing(compared.comparison, book.policy, book_kind(book), last.equity, profit)
            )
    standings.sort(key=lambda one: one.comparison.name.casefold())
    page = summary_page(standings, [settings.label] if settings.label else [])
    return write_page(page, home.reports / "books.html"), standings


def books_to_report(home: Home) -> list[Book]:
    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        if books := all_books(db):
            return books
    raise BookError("There is no book to report on.", HOW_TO_ADD_A_BOOK)


def profit_json(profit: Profit) -> dict[str, Any]:
    return {**profit._asdict(), "total": profit.total}
