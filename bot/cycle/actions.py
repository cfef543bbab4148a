"""Dividends and splits: what the data says, and whether the ledger has counted it already."""

from collections.abc import Mapping
from datetime import date, timedelta
from decimal import Decimal
from fractions import Fraction
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection

from bot.ledger.books import Book
from bot.ledger.columns import Holding
from bot.ledger.journal import Entry, entries_between
from bot.ledger.money import ZERO, cents, decimal, plain, shares_down
from market.store import Floats
from market.view import Market

ActionKind = Literal["dividend", "split"]

# How far apart two dates may be and still belong to one action. Splits are rare; dividends are not.
SAME_ACTION = {"dividend": timedelta(days=20), "split": timedelta(days=400)}
INFERRED = "inferred from rescaled history"
SMALLEST_RESCALE = 5e-4  # below this, two sources merely round differently
SMALLEST_SPLIT = 0.15  # a rescale that is smaller than this is a dividend


class Action(NamedTuple):
    day: date  # the ex-date
    symbol: str
    kind: ActionKind
    size: Decimal  # money for each share, or new shares for each old one, as traded the day before
    inferred: bool = False


def listed_actions(market: Market, start: int, stop: int) -> list[Action]:
    """Those of the rows after `start`, up to and including `stop`, in order."""
    factor = market.split_factor[start : stop + 1]
    ratio = factor[:-1] / factor[1:]
    paid = market.dividend[start + 1 : stop + 1] * factor[:-1]

    def found(kind: ActionKind, sizes: Floats, happened: NDArray[np.bool_]) -> list[Action]:
        return [
            Action(market.day(start + 1 + row), market.symbols[i], kind, decimal(sizes[row, i]))
            for row, i in np.argwhere(happened).tolist()
        ]

    return sorted(found("dividend", paid, paid > 0) + found("split", ratio, abs(ratio - 1) > 1e-9))


def inferred_actions(
    market: Market, latest: Mapping[str, Holding], before: Mapping[str, Holding], day: date
) -> list[Action]:
    """Actions that no source lists, but that have rescaled history since the ledger's last prices.

    A corrected price moves one close, and a rescale moves the one `before` it alike.
    """
    found = []
    for symbol, held in latest.items():
        if (ratio := _rescale(market, symbol, held)) is None or abs(ratio - 1) < SMALLEST_RESCALE:
            continue
        earlier = before.get(symbol, held)
        second = _rescale(market, symbol, earlier) if earlier.priced_on < held.priced_on else None
        is_large, rounding = abs(ratio - 1) > SMALLEST_SPLIT, 0.011 / float(held.price)
        agrees = (
            second is not None
            and abs(second - 1) >= rounding
            and abs(second / ratio - 1) < max(2 * rounding, 1e-4)
        )
        if abs(ratio - 1) < rounding or not (agrees or (second is None and is_large)):
            continue
        if ratio > 1 and not is_large:
            found.append(Action(day, symbol, "dividend", held.price * decimal(1 - 1 / ratio), True))
        else:
            simple = float(Fraction(ratio).limit_denominator(50))
            ratio = simple if abs(simple / ratio - 1) < 2 * SMALLEST_RESCALE else ratio
            found.append(Action(day, symbol, "split", decimal(ratio), True))
    return found


def is_booked(db: Connection, book: Book, market: Market, action: Action) -> bool:
    """On its own day, or on another: sources move ex-dates, and list what was once inferred."""
    reach = SAME_ACTION[action.kind]
    near = (action.day - reach, action.day + reach)
    booked = set()
    for entry in entries_between(db, book.id, action.kind, action.symbol, *near):
        ratio = split_ratio(entry) if action.kind == "split" else None
        if ratio is None or abs(ratio / action.size - 1) < 0.01:
            booked.add(entry.day)
        elif booked and entry.note == INFERRED and abs(ratio * action.size - 1) < 0.01:
            booked.remove(max(booked))  # history was rescaled ahead of the split, and then back
    if not booked or action.day in booked:
        return bool(booked)
    first, last = (market.row_until(action.day + sign * 2 * reach) for sign in (-1, 1))
    listed = {
        other.day
        for other in listed_actions(market, first, last)
        if (other.symbol, other.kind) == (action.symbol, action.kind)
    }
    unclaimed = listed - booked
    for day in sorted(booked - listed):
        if unclaimed:
            unclaimed.remove(min(unclaimed, key=lambda other: (abs(other - day), other)))
    return action.day not in unclaimed


def action_entry(book: Book, action: Action, held: Holding) -> Entry:
    """What the action does to shares that were held at the close before it."""
    day, symbol, size = action.day, action.symbol, action.size
    note = INFERRED if action.inferred else ""
    if action.kind == "dividend":
        key = f"dividend:{symbol}"
        return income(book, Entry(day, key, "dividend", symbol, note=note), cents(held.qty * size))
    added = shares_down(held.qty * size) - held.qty
    price = decimal(float(held.price / size))
    return Entry(day, f"split:{symbol}:{plain(size)}", "split", symbol, added, price, note=note)


def income(book: Book, entry: Entry, amount: Decimal) -> Entry:
    """A paper account pays none, so there it counts in performance but cannot be spent."""
    paid = amount if book.broker == "sim" else ZERO
    return entry._replace(cash=paid, memo=amount - paid)


def split_ratio(entry: Entry) -> Decimal:
    return Decimal(entry.key.rpartition(":")[2])


def is_unscaled(market: Market, symbol: str, held: Holding) -> bool:
    """Whether the store still has the ledger's price, so that its others are in the same units."""
    ratio = _rescale(market, symbol, held)
    return ratio is not None and abs(ratio - 1) < SMALLEST_RESCALE


def _rescale(market: Market, symbol: str, held: Holding) -> float | None:
    """The price in the ledger, over what the store now says that it traded at."""
    row, column = market.row_until(held.priced_on), market.symbols.index(symbol)
    stored = float(market.close[row, column] * market.split_factor[row, column])
    return float(held.price) / stored if stored > 0 and market.day(row) == held.priced_on else None
