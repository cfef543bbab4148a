"""Orders, as rows of the ledger."""

from collections.abc import Sequence
from datetime import date, datetime
from decimal import Decimal
from typing import Literal, NamedTuple

from sqlalchemy import Connection, bindparam, literal, select
from sqlalchemy.dialects.sqlite import insert

from bot.ledger.journal import Entry
from bot.ledger.money import ZERO, cents, plain
from bot.ledger.tables import orders

Side = Literal["buy", "sell"]
Status = Literal[
    "pending",  # planned, and certainly not sent
    "unknown",  # committed for sending; the broker may or may not have it
    "open",  # the broker has it
    "filled",
    "canceled",  # this and `expired` may be partly filled
    "expired",
    "rejected",  # the broker refused it
    "skipped",  # it never reached the broker
]
UNFINISHED: tuple[Status, ...] = ("pending", "unknown", "open")


class Order(NamedTuple):
    """An order that is good for one day. The fields are those of `tables.orders`."""

    client_id: str
    book_id: int
    decided_on: date
    day: date
    symbol: str
    side: Side
    created_at: datetime
    updated_at: datetime
    attempt: int = 1
    qty: Decimal | None = None
    notional: Decimal | None = None
    limit_price: Decimal | None = None
    expected_price: Decimal | None = None
    status: Status = "pending"
    filled_qty: Decimal = ZERO
    filled_value: Decimal = ZERO
    fill_price: Decimal | None = None
    cost: Decimal = ZERO
    reason: str = ""
    sent_at: datetime | None = None

    @property
    def is_finished(self) -> bool:
        return self.status not in UNFINISHED

    @property
    def is_unsent(self) -> bool:
        """Just after the broker was asked about it, an order that is still unknown is unsent."""
        return self.status in ("pending", "unknown")

    @property
    def unfilled_value(self) -> Decimal:
        """What is still to trade or, once it is finished, the shortfall. Shares are estimated."""
        if self.status == "filled":
            return ZERO
        if self.qty is None:
            return (self.notional or ZERO) - self.filled_value
        price = self.limit_price or self.expected_price or self.fill_price or ZERO
        return cents((self.qty - self.filled_qty) * price)

    def noting(self, reason: str) -> "Order":
        """The order with one more reason."""
        if reason in self.reason:
            return self
        return self._replace(reason=f"{self.reason}; {reason}" if self.reason else reason)

    def skipped(self, reason: str) -> "Order":
        return self.noting(reason)._replace(status="skipped")

    def ended(self, status: Status, reason: str = "") -> "Order":
        """The order once the broker is done with it, with its shortfall in words."""
        order = self.noting(reason)._replace(status=status)
        if status == "filled" or not order.filled_qty:
            return order
        return order.noting(f"about {order.unfilled_value:,.2f} was left unfilled")


def fill_entries(before: Order, after: Order, day: date) -> list[Entry]:
    """The journal's entry for whatever has filled between two states of one order."""
    if after.filled_qty == before.filled_qty:
        return []
    sign = 1 if after.side == "buy" else -1
    qty = sign * (after.filled_qty - before.filled_qty)
    cost = after.cost - before.cost
    cash = -sign * (after.filled_value - before.filled_value) - cost
    key = f"{after.client_id}:{plain(after.filled_qty)}"
    return [Entry(day, key, after.side, after.symbol, qty, after.fill_price, cash, cost)]


def client_id_prefix(book_uid: str) -> str:
    return f"kf-{book_uid}-"


def client_id(book_uid: str, decided_on: date, symbol: str, attempt: int) -> str:
    """The same in every run, and a broker takes each only once: this is why no order doubles."""
    return f"{client_id_prefix(book_uid)}{decided_on:%Y%m%d}-{attempt}-{symbol}"


def parse_client_id(text: str) -> tuple[date, str, int]:
    """The decision day, the symbol and the attempt in an id of ours."""
    _, _, day, attempt, symbol = text.split("-", 4)
    return date.fromisoformat(day), symbol, int(attempt)


_ALL = select(*orders.c[Order._fields])
_BY_ID = _ALL.where(orders.c.client_id == bindparam("client_id"))
_OF_BOOK = _ALL.where(orders.c.book_id == bindparam("book_id"))
_UNFINISHED = _OF_BOOK.where(orders.c.status.in_([literal(status) for status in UNFINISHED]))
_SINCE = _OF_BOOK.where(orders.c.decided_on >= bindparam("day"))
_OF_DECISION = _OF_BOOK.where(orders.c.decided_on == bindparam("day"))
_SAVE = insert(orders).prefix_with("OR REPLACE")


def find_order(db: Connection, client_id: str) -> Order | None:
    row = db.execute(_BY_ID, {"client_id": client_id}).first()
    return Order(*row) if row else None


def unfinished_orders(db: Connection, book_id: int) -> list[Order]:
    return sorted(Order(*row) for row in db.execute(_UNFINISHED, {"book_id": book_id}))


def orders_of_decision(db: Connection, book_id: int, day: date) -> list[Order]:
    return sorted(Order(*row) for row in db.execute(_OF_DECISION, {"book_id": book_id, "day": day}))


def orders_since(db: Connection, book_id: int, day: date = date.min) -> list[Order]:
    """The orders of the decisions from `day` on, oldest first, with sells before buys."""
    found = [Order(*row) for row in db.execute(_SINCE, {"book_id": book_id, "day": day})]
    return sorted(found, key=lambda order: (order.day, order.side == "buy", order.client_id))


def save_orders(db: Connection, changed: Sequence[Order], now: datetime) -> None:
    if changed:
        db.execute(_SAVE, [{**order._asdict(), "updated_at": now} for order in changed])
