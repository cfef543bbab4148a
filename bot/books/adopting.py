"""Accepting the broker's account as it is. Shares move as transfers, which are never returns."""

import secrets
from datetime import datetime
from decimal import Decimal

from sqlalchemy import Connection

from bot.books.opening import deposit, unclaimed_cash
from bot.brokers.remote import Account, broker_symbol
from bot.cycle.desk import Desk
from bot.cycle.lock import cycle_lock
from bot.cycle.outcomes import conclude
from bot.cycle.phases import run_phase
from bot.cycle.planning import last_close
from bot.cycle.reconcile import TOLERANCE, Tally, catch_up, compare_positions, unapplied_split
from bot.cycle.schedule import reschedule
from bot.cycle.times import calendar_of, current_day
from bot.ledger.books import Book, live_book_named, update_book
from bot.ledger.journal import Entry, balance_of, post
from bot.ledger.mismatches import mismatches_of, set_mismatches, set_outside
from bot.ledger.money import ZERO, cents, plain, shares_down
from bot.ledger.orders import save_orders, unfinished_orders
from config.errors import BookError


def adopt(desk: Desk, name: str, *, take_extra: bool = False) -> list[str]:
    """Settle every mismatch that stops this book. Returns what was done, in sentences."""
    with desk.ledger.read() as db:
        book = live_book_named(db, name)
    if book.broker == "sim":
        raise BookError(f"{book.name} is simulated, so no broker can disagree with it.")
    with cycle_lock(desk.home):
        run_phase(desk, "settle")  # a split that is due must not be taken for a trade
        account, books = catch_up(desk)
        if account.id != book.account_id:
            with desk.ledger.write() as db:
                done = [_move_to(db, book, account, desk.clock.now())]
            _, books = catch_up(desk)
        else:
            gaps, by_id = compare_positions(desk, books), {one.id: one for one in books}
            market = desk.market(book) if take_extra and gaps else None
            with desk.ledger.write() as db:
                done, now = [], desk.clock.now()
                for symbol in mismatches_of(db, book.id):
                    tally = gaps[broker_symbol(symbol)]
                    taker = (book, symbol, last_close(market, symbol)) if market else None
                    done += _accept(db, by_id, broker_symbol(symbol), tally, taker, now)
        compare_positions(desk, books)
        with desk.ledger.write() as db:
            reschedule(db, desk.clock.now())
    return done


def transfer(
    db: Connection,
    book: Book,
    symbol: str,
    qty: Decimal,
    now: datetime,
    price: Decimal | None = None,
) -> str:
    """Move shares in, or out if `qty` is negative, at the book's own last price if it has one."""
    held = balance_of(db, book.id).holdings.get(symbol)
    if not (price := held.price if held else price):
        raise BookError(f"There is no price for {symbol}.", "Run `ketfolio data fetch`.")
    value = cents(((held.qty if held else ZERO) + qty) * price) - (held.value if held else ZERO)
    day, key = current_day(calendar_of(book), now), f"transfer:{secrets.token_hex(6)}"
    post(db, book.id, [Entry(day, key, "transfer", symbol, qty, price, flow=value)])
    way = "into" if qty > 0 else "out of"
    return f"Moved {plain(abs(qty))} {symbol}, worth {abs(value):,.2f}, {way} {book.name}."


def abandon_orders(db: Connection, book: Book, why: str, now: datetime) -> None:
    for order in unfinished_orders(db, book.id):
        save_orders(
            db, [order.skipped(why) if order.is_unsent else order.ended("expired", why)], now
        )
        conclude(db, book, order.decided_on, now)


def _accept(
    db: Connection,
    books: dict[int, Book],
    name: str,
    tally: Tally,
    taker: tuple[Book, str, Decimal | None] | None,
    now: datetime,
) -> list[str]:
    if tally.has_jumped:  # shares moved at a price from before a split would fake a return
        raise BookError(
            f"Alpaca's price of {name} is far from the last stored close, as after a split.",
            "Try again after today's close, when the data will show whether it was one.",
        )
    splits = unapplied_split(db, tally, now)
    changes = {book_id: -split.qty for book_id, split in splits.items()} or _shares_lost(tally)
    done = [
        transfer(db, books[book_id], tally.books[book_id][0], qty, now)
        for book_id, qty in changes.items()
        if qty
    ]
    others = tally.actual - tally.ours - sum(changes.values())
    if done and not splits:
        done.append("What they sold for is in the account, and `ketfolio books fund` can claim it.")
    if taker and not changes and tally.surplus > 0:
        book, symbol, price = taker
        done.append(transfer(db, book, symbol, tally.surplus, now, price))
        others = tally.outside
    today = calendar_of(next(iter(books.values()))).date_at(now)
    set_outside(db, name, others, today)
    if abs(others - tally.outside) > TOLERANCE:
        done.append(f"{plain(others)} {name} belong to no book, and are left alone.")
    return done


def _shares_lost(tally: Tally) -> dict[int, Decimal]:
    """By book. Missing shares were outside ones first, and then the books' in proportion."""
    kept = max(tally.actual, ZERO)
    if kept >= tally.ours:
        return {}
    return {
        book_id: shares_down(qty * kept / tally.ours) - qty
        for book_id, (_, qty) in tally.books.items()
    }


def _move_to(db: Connection, book: Book, account: Account, now: datetime) -> str:
    """Start again in a new account, with as much of the book's value in cash as it has free."""
    abandon_orders(db, book, "the account was reset", now)
    balance = balance_of(db, book.id)
    for symbol, held in balance.holdings.items():
        transfer(db, book, symbol, -held.qty, now)
    cash = min(balance.cash + balance.invested, unclaimed_cash(db, account))
    post(db, book.id, [deposit(book, cash - balance.cash, now, "the account was reset")])
    update_book(db, book, account_id=account.id, synced_at=now)
    set_mismatches(db, book.id, {})
    return f"{book.name} starts again in the new account, with {cash:,.2f} in cash."
