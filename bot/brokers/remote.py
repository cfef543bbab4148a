"""What the cycle asks of a broker that keeps an account of its own."""

from datetime import datetime
from decimal import Decimal
from typing import NamedTuple, Protocol

from bot.ledger.orders import Order, Side, Status
from config.errors import BrokerError


class Refused(BrokerError):
    """The broker said no. An order may have been placed all the same."""


class InDoubt(BrokerError):
    """There was no usable answer. The request may or may not have been carried out."""


class Account(NamedTuple):
    id: str
    cash: Decimal
    buying_power: Decimal  # this may include margin
    problem: str  # why it cannot trade, if it cannot


class Hours(NamedTuple):
    is_open: bool
    next_open: datetime


class Position(NamedTuple):
    qty: Decimal
    free: Decimal  # not held for open orders
    price: Decimal | None  # the latest that the broker knows


class Asset(NamedTuple):
    tradable: bool
    whole_shares: bool


class Report(NamedTuple):
    """An order as the broker has it. The fill is the total so far."""

    client_id: str
    side: Side
    status: Status
    qty: Decimal | None
    notional: Decimal | None
    filled_qty: Decimal
    fill_price: Decimal | None
    sent_at: datetime | None
    filled_at: datetime | None
    note: str


class Broker(Protocol):
    """Every call has a timeout. Reads are retried; `submit` never is."""

    def account(self) -> Account: ...

    def hours(self) -> Hours: ...

    def positions(self) -> dict[str, Position]:
        """By `broker_symbol`."""

    def asset(self, symbol: str) -> Asset: ...

    def submit(self, order: Order) -> Report:
        """Send it once. Raises Refused or InDoubt, and after either it must be looked up."""

    def look_up(self, client_id: str) -> Report | None:
        """None only when the broker says that it has no such order."""

    def orders_since(self, moment: datetime, prefixes: tuple[str, ...]) -> list[Report]:
        """Every order sent since then whose client id has one of the prefixes, oldest first."""

    def cancel(self, client_id: str) -> None:
        """Ask for it to be canceled. Only a later report says whether it was."""


def broker_symbol(symbol: str) -> str:
    """Yahoo's BRK-B is a broker's BRK.B."""
    return symbol.upper().replace("-", ".")
