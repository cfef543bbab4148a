"""A book's money and shares: its last valuation, plus the entries since."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple

from sqlalchemy import Connection, Date, Integer, bindparam, delete, insert, select

from bot.ledger.columns import Holding
from bot.ledger.money import ZERO
from bot.ledger.tables import entries, marks, valuations

# A deposit may be negative. A transfer is shares that `books adopt` moved in or out.
Kind = Literal["deposit", "transfer", "buy", "sell", "dividend", "interest", "split"]
Prices = Mapping[str, tuple[Decimal, date]]  # by symbol: a close as traded, and its date


class Entry(NamedTuple):
    """One change to a book. The fields are those of `tables.entries`."""

    day: date
    key: str
    kind: Kind
    symbol: str = ""
    qty: Decimal = ZERO
    price: Decimal | None = None
    cash: Decimal = ZERO
    cost: Decimal = ZERO
    memo: Decimal = ZERO
    flow: Decimal = ZERO
    note: str = ""


class Balance(NamedTuple):
    """What a book has. `day` and the growth figures are those of the last close valued."""

    day: date
    cash: Decimal
    memo: Decimal
    deposited: Decimal
    growth: float
    cash_growth: float
    holdings: dict[str, Holding]

    @property
    def invested(self) -> Decimal:
        return sum((holding.value for holding in self.holdings.values()), ZERO)

    @property
    def equity(self) -> Decimal:
        return self.cash + self.memo + self.invested

    def qty(self, symbol: str) -> Decimal:
        return self.holdings[symbol].qty if symbol in self.holdings else ZERO

    def after(self, changes: Iterable[Entry]) -> "Balance":
        cash, memo, deposited, holdings = self.cash, self.memo, self.deposited, dict(self.holdings)
        for entry in changes:
            cash, memo, deposited = cash + entry.cash, memo + entry.memo, deposited + entry.flow
            if entry.price is not None:
                held = holdings.pop(entry.symbol, None)
                if qty := entry.qty + (held.qty if held else ZERO):
                    holdings[entry.symbol] = Holding(qty, entry.price, entry.day)
        return self._replace(cash=cash, memo=memo, deposited=deposited, holdings=holdings)

    def closed(
        self,
        day: date,
        changes: Iterable[Entry],
        prices: Prices,
        cash_growth: float,
    ) -> "Balance":
        """The next close's balance. Money comes in as the day starts, and leaves as it ends."""
        moved = self.after(changes)
        holdings = dict(moved.holdings)
        for symbol, held in holdings.items():
            # A close from before the holding's last trade or split would be in the wrong units.
            if symbol in prices and prices[symbol][1] >= held.priced_on:
                holdings[symbol] = Holding(held.qty, *prices[symbol])
        moved = moved._replace(day=day, holdings=holdings, cash_growth=cash_growth)
        flow = moved.deposited - self.deposited
        before, after = self.equity + max(flow, ZERO), moved.equity - min(flow, ZERO)
        change = float(after / before) if before > 0 else 1.0
        return moved._replace(growth=self.growth * change)


_BOOK, _DAY = bindparam("book_id", type_=Integer), bindparam("day", type_=Date)
_CLOSES = (
    select(*valuations.c[Balance._fields[:-1]], marks.c.holdings)
    .join(marks, (marks.c.book_id == valuations.c.book_id) & (marks.c.day == valuations.c.day))
    .where(valuations.c.book_id == _BOOK)
)
_LAST_CLOSES = _CLOSES.order_by(valuations.c.day.desc()).limit(bindparam("count"))
_ENTRIES_AFTER = (
    select(*entries.c[Entry._fields])
    .where(entries.c.book_id == _BOOK, entries.c.day > _DAY)
    .order_by(entries.c.day, entries.c.id)
)
_ENTRIES_BETWEEN = (
    select(*entries.c[Entry._fields])
    .where(
        entries.c.book_id == _BOOK,
        entries.c.day.between(_DAY, bindparam("last")),
        entries.c.kind == bindparam("kind"),
        entries.c.symbol == bindparam("symbol"),
    )
    .order_by(entries.c.day, entries.c.id)
)
_GROWTH = (
    select(valuations.c.day, valuations.c.growth)
    .where(valuations.c.book_id == _BOOK, valuations.c.day > _DAY)
    .where(valuations.c.day <= bindparam("last"))
    .order_by(valuations.c.day)
)


def last_closes(db: Connection, book_id: int, count: int) -> list[Balance]:
    """The latest valuations, oldest first. Every book has at least one."""
    rows = db.execute(_LAST_CLOSES, {"book_id": book_id, "count": count})
    return [Balance._make(row) for row in rows][::-1]


def entries_after(db: Connection, book_id: int, day: date = date.min) -> list[Entry]:
    return [Entry(*row) for row in db.execute(_ENTRIES_AFTER, {"book_id": book_id, "day": day})]


def entries_between(
    db: Connection, book_id: int, kind: Kind, symbol: str, first: date, last: date
) -> list[Entry]:
    """One symbol's entries of one kind, from `first` to `last`."""
    asked = {"book_id": book_id, "kind": kind, "symbol": symbol, "day": first, "last": last}
    return [Entry(*row) for row in db.execute(_ENTRIES_BETWEEN, asked)]


def growth_between(
    db: Connection, book_id: int, after: date, last: date
) -> list[tuple[date, float]]:
    """What one unit had become at each close after `after`, oldest first."""
    rows = db.execute(_GROWTH, {"book_id": book_id, "day": after, "last": last})
    return [(day, growth) for day, growth in rows]


def balance_of(db: Connection, book_id: int) -> Balance:
    """What the book has now."""
    (last,) = last_closes(db, book_id, 1)
    return last.after(entries_after(db, book_id, last.day))


def open_journal(db: Connection, book_id: int, day: date, cash: Decimal) -> None:
    """Start a book with `cash` at the close of `day`."""
    first = Entry(day, "opening", "deposit", cash=cash, flow=cash)
    db.execute(insert(entries), {"book_id": book_id, **first._asdict()})
    record_closes(db, book_id, [Balance(day, cash, ZERO, cash, 1.0, 1.0, {})])


def post(db: Connection, book_id: int, changes: Sequence[Entry]) -> None:
    """Add entries. Those learned after their day was valued correct the valuations since."""
    if changes:
        db.execute(insert(entries), [{"book_id": book_id, **one._asdict()} for one in changes])
        _restate(db, book_id, min(entry.day for entry in changes), {})


def reprice(db: Connection, book_id: int, late: Mapping[date, Prices]) -> None:
    """Correct the valuations of these days, with prices that came after they were made."""
    if late:
        _restate(db, book_id, min(late), late)


def record_closes(db: Connection, book_id: int, closes: Sequence[Balance]) -> None:
    rows = []
    for close in closes:
        invested = close.invested
        equity = close.cash + close.memo + invested
        exposure = float(invested / equity) if equity > 0 else 0.0
        totals = {"invested": invested, "equity": equity, "exposure": exposure}
        rows.append({"book_id": book_id, **close._asdict(), **totals})
    if rows:
        db.execute(insert(valuations), rows)
        db.execute(insert(marks), rows)


_DAYS_FROM = select(valuations.c.day).where(valuations.c.book_id == _BOOK, valuations.c.day >= _DAY)


def _restate(db: Connection, book_id: int, first: date, late: Mapping[date, Prices]) -> None:
    """Value the closes from `first` again, at the prices that they were valued at or at `late`."""
    n_stale = len(db.execute(_DAYS_FROM, {"book_id": book_id, "day": first}).all())
    if not n_stale:
        return
    balance, *stale = last_closes(db, book_id, n_stale + 1)
    changes = entries_after(db, book_id, balance.day)
    restated = []
    for old in stale:
        due = [entry for entry in changes if balance.day < entry.day <= old.day]
        prices = {symbol: (held.price, held.priced_on) for symbol, held in old.holdings.items()}
        balance = balance.closed(old.day, due, {**prices, **late.get(old.day, {})}, old.cash_growth)
        restated.append(balance)
    for table in (valuations, marks):
        db.execute(delete(table).where(table.c.book_id == book_id, table.c.day >= stale[0].day))
    record_closes(db, book_id, restated)
