"""Where the broker and the ledger disagree, and which of the broker's shares are no book's."""

from collections.abc import Mapping
from datetime import date
from decimal import Decimal

from sqlalchemy import Connection, delete, insert, select

from bot.ledger.money import shares_down
from bot.ledger.tables import mismatches, outside_shares

WHOLE_BOOK = ""


def mismatches_of(db: Connection, book_id: int) -> dict[str, str]:
    """Why trading is stopped, by symbol or under WHOLE_BOOK."""
    rows = select(mismatches.c.symbol, mismatches.c.reason).where(mismatches.c.book_id == book_id)
    return {row.symbol: row.reason for row in db.execute(rows)}


def set_mismatches(db: Connection, book_id: int, reasons: Mapping[str, str]) -> None:
    db.execute(delete(mismatches).where(mismatches.c.book_id == book_id))
    for symbol, reason in reasons.items():
        db.execute(insert(mismatches), {"book_id": book_id, "symbol": symbol, "reason": reason})


def outside(db: Connection) -> dict[str, Decimal]:
    """By the broker's symbol."""
    return {row.symbol: row.qty for row in db.execute(select(outside_shares))}


def set_outside(db: Connection, symbol: str, qty: Decimal, day: date) -> None:
    db.execute(delete(outside_shares).where(outside_shares.c.symbol == symbol))
    if qty:
        db.execute(insert(outside_shares), {"symbol": symbol, "qty": qty, "as_of": day})


def split_outside(db: Connection, symbol: str, ratio: Decimal, day: date) -> None:
    """Once, however many books hold the symbol, and only if it was counted before the split."""
    row = db.execute(select(outside_shares).where(outside_shares.c.symbol == symbol)).first()
    if row and row.as_of < day:
        set_outside(db, symbol, shares_down(row.qty * ratio), day)
