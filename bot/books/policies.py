"""Changing a book's policy. It applies from the next decision, which sells what is dropped."""

from typing import Literal

from bot.books.opening import require_tradable
from bot.cycle.desk import Desk
from bot.cycle.needs import spec_of
from bot.cycle.startup import check_fit
from bot.ledger.assignments import Assignment, assign, previous_assignment
from bot.ledger.books import Book, live_book_named
from config.errors import BookError
from models.catalog import find_spec
from portfolio.policy import PolicySpec


def promote(desk: Desk, book_name: str, policy: str) -> Book:
    return _change(desk, *check_promotion(desk, book_name, policy), "promote")


def check_promotion(desk: Desk, book_name: str, policy: str) -> tuple[Book, PolicySpec]:
    """Refuse what could never be promoted, before anyone is asked to confirm it."""
    with desk.ledger.read() as db:
        book = live_book_named(db, book_name)
    spec = find_spec(desk.home, desk.settings, policy)
    if spec == spec_of(book):
        raise BookError(f"{book.name} already trades {spec.name}.")
    _check(desk, book, spec)
    return book, spec


def rollback(desk: Desk, book_name: str) -> Book:
    """Undo the latest promotion that still stands."""
    with desk.ledger.read() as db:
        book = live_book_named(db, book_name)
        previous = previous_assignment(db, book.id)
    if previous is None:
        raise BookError(
            f"{book.name} has no promotion to undo: it trades its first policy, {book.policy}."
        )
    spec = PolicySpec.model_validate(previous.spec)
    _check(desk, book, spec)
    return _change(desk, book, spec, "rollback")


def _check(desk: Desk, book: Book, spec: PolicySpec) -> None:
    if spec.calendar != (calendar := spec_of(book).calendar):
        raise BookError(
            f"{spec.name} trades on {spec.calendar}, and {book.name} on {calendar}.",
            "Give it a book of its own.",
        )
    check_fit(desk, spec)
    if book.broker != "sim":
        require_tradable(desk, spec)


def _change(desk: Desk, book: Book, spec: PolicySpec, how: Literal["promote", "rollback"]) -> Book:
    with desk.ledger.write() as db:
        if live_book_named(db, book.name).spec != book.spec:
            raise BookError(f"The policy of {book.name} has just been changed.", "Try again.")
        stored = spec.model_dump(mode="json")
        return assign(db, book, Assignment(desk.clock.now(), how, spec.name, stored))
