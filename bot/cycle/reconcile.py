"""Checking the ledger against the broker's account. What disagrees stops, and says why."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from typing import NamedTuple

from sqlalchemy import Connection

from bot.brokers.remote import Account, Position, broker_symbol
from bot.cycle.actions import SMALLEST_SPLIT, split_ratio
from bot.cycle.desk import Desk
from bot.cycle.fills import pull_orders
from bot.cycle.outcomes import reopen
from bot.cycle.times import calendar_of
from bot.ledger.books import Book, live_books, update_book
from bot.ledger.events import tell
from bot.ledger.journal import Entry, balance_of, entries_between
from bot.ledger.mismatches import WHOLE_BOOK, mismatches_of, outside, set_mismatches, set_outside
from bot.ledger.money import ZERO, plain
from bot.ledger.orders import orders_since

LAG_PAUSES_SECONDS = (1, 2, 3, 4, 5, 5)  # positions have been seen to trail fills by ten seconds
JUST_TRADED = timedelta(minutes=5)
SPLIT_LOOK_BACK = timedelta(days=90)
TOLERANCE = Decimal("1e-6")  # the broker rounds a split once, and the ledger once for each book


class Tally(NamedTuple):
    """One symbol's shares: at the broker, in each book that has or just had it, and outside."""

    actual: Decimal
    books: dict[int, tuple[str, Decimal]]  # the book's own spelling of the symbol, and its shares
    outside: Decimal
    is_moving: bool  # an order of ours is open, so the counts cannot be compared
    has_jumped: bool  # the broker's price is a split away from the ledger's

    @property
    def ours(self) -> Decimal:
        return sum((qty for _, qty in self.books.values()), ZERO)

    @property
    def surplus(self) -> Decimal:
        return self.actual - self.ours - self.outside

    @property
    def disagrees(self) -> bool:
        return bool(self.books) and not self.is_moving and abs(self.surplus) > TOLERANCE


def catch_up(desk: Desk) -> tuple[Account, list[Book]]:
    """Book what has happened to our orders. Returns the books that are in this account."""
    started, account = desk.clock.now(), desk.broker.account()
    with desk.ledger.write() as db:
        books = live_books(db, "alpaca")
        for book in books:
            if book.account_id != account.id:
                reason = (
                    "The keys open another Alpaca account than this book's, as after a reset. "
                    f"Put the old keys back, or run `ketfolio books adopt {book.name}`."
                )
                set_mismatches(db, book.id, {WHOLE_BOOK: reason})
                tell(db, started, book, "mismatch", reason, account.id)
    if books := [book for book in books if book.account_id == account.id]:
        pull_orders(desk, books)
        with desk.ledger.write() as db:
            books = [update_book(db, book, synced_at=started) for book in books]
    return account, books


def compare_positions(desk: Desk, books: Sequence[Book]) -> dict[str, Tally]:
    """Record where the books' sum and the account disagree. Returns those symbols."""
    if not books:
        return {}
    for pause in (0, *LAG_PAUSES_SECONDS):
        desk.clock.sleep(pause)
        positions, now = desk.broker.positions(), desk.clock.now()
        with desk.ledger.read() as db:
            tallies = _tallies(db, books, positions, now)
            known = {broker_symbol(s) for book in books for s in mismatches_of(db, book.id)}
        gaps = {symbol: tally for symbol, tally in tallies.items() if tally.disagrees}
        if gaps.keys() <= known:
            break
    today = calendar_of(books[0]).date_at(now)
    with desk.ledger.write() as db:
        for symbol, tally in tallies.items():
            if not tally.books and tally.surplus:
                set_outside(db, symbol, tally.actual, today)
        for book in books:
            _record_gaps(db, book, gaps, now)
    return gaps


def unapplied_split(db: Connection, tally: Tally, now: datetime) -> dict[int, Entry]:
    """Each book's latest split, if the broker's leaving it out is what explains the gap."""
    days = ((now - SPLIT_LOOK_BACK).date(), now.date())
    splits = {
        book_id: found[-1]
        for book_id, (symbol, _) in tally.books.items()
        if (found := entries_between(db, book_id, "split", symbol, *days))
    }
    if not splits:
        return {}
    ratio = split_ratio(next(iter(splits.values())))
    added = sum(entry.qty for entry in splits.values()) + tally.outside * (1 - 1 / ratio)
    return splits if abs(tally.surplus + added) <= TOLERANCE else {}


def _tallies(
    db: Connection, books: Sequence[Book], positions: Mapping[str, Position], now: datetime
) -> dict[str, Tally]:
    held: dict[str, dict[int, tuple[str, Decimal]]] = {}
    moving, jumped = set(), set()
    for book in books:
        balance = balance_of(db, book.id)
        sent = [o for o in orders_since(db, book.id, (now - timedelta(21)).date()) if o.sent_at]
        recent = {o.symbol for o in sent if o.status == "open" or now - o.updated_at < JUST_TRADED}
        moving |= {broker_symbol(order.symbol) for order in sent if order.status == "open"}
        for symbol in balance.holdings.keys() | recent:
            held.setdefault(broker_symbol(symbol), {})[book.id] = (symbol, balance.qty(symbol))
        for symbol, holding in balance.holdings.items():
            position = positions.get(broker_symbol(symbol))
            if (
                position
                and position.price
                and abs(holding.price / position.price - 1) > SMALLEST_SPLIT
            ):
                jumped.add(broker_symbol(symbol))
    others = outside(db)
    return {
        symbol: Tally(
            actual=positions[symbol].qty if symbol in positions else ZERO,
            books=held.get(symbol, {}),
            outside=others.get(symbol, ZERO),
            is_moving=symbol in moving,
            has_jumped=symbol in jumped,
        )
        for symbol in sorted({*positions, *held, *others})
    }


def _record_gaps(db: Connection, book: Book, gaps: Mapping[str, Tally], now: datetime) -> None:
    """A symbol stops in every book that holds it or might buy it."""
    spelling = {broker_symbol(symbol): symbol for symbol in book.spec["universe"]}
    reasons = {}
    for name, tally in gaps.items():
        if symbol := tally.books[book.id][0] if book.id in tally.books else spelling.get(name):
            reasons[symbol] = _explain(db, book, name, tally, now)
    before = mismatches_of(db, book.id)
    if reasons == before:
        return
    set_mismatches(db, book.id, reasons)
    for symbol in reasons.keys() - before.keys():
        tell(db, now, book, "mismatch", reasons[symbol], f"{symbol}/{now.isoformat()}")
    reopen(db, book, before.keys() - reasons.keys(), now)


def _explain(db: Connection, book: Book, symbol: str, tally: Tally, now: datetime) -> str:
    others = f" and {plain(tally.outside)} belong to no book" if tally.outside else ""
    counts = f"Alpaca has {plain(tally.actual)} {symbol}, but the books hold {plain(tally.ours)}"
    remedy = f"Accept it with `ketfolio books adopt {book.name}`."
    if splits := unapplied_split(db, tally, now):
        cause = f"Alpaca has not applied the split of {next(iter(splits.values())).day}. {remedy}"
    elif tally.has_jumped:
        cause = "Its price has jumped as after a split. If so, the next stored bar clears this."
    else:
        cause = f"A manual trade would explain it. {remedy}"
    return f"{counts}{others}. {cause}"
