"""An order at the stand-in, how it will turn out, and the refusals that Alpaca words."""

import uuid
from dataclasses import dataclass, field
from datetime import UTC, datetime
from decimal import Decimal

FINAL = ("filled", "canceled", "expired", "rejected", "replaced")
BAD_PARAMETER, FORBIDDEN, NOT_FOUND, UNPROCESSABLE = 40010001, 40310000, 40410000, 42210000


class Refusal(Exception):
    def __init__(self, status, code, message, **extras):
        self.status = status
        self.body = {"code": code, "message": message, **extras}


@dataclass(frozen=True)
class Outcome:
    """What becomes of an accepted order, counted from when the market first sees it."""

    part: float = 0.0  # this fraction fills at once, and already shows in the POST's reply
    after_s: float = 0.0
    ending: str = "filled"  # or "canceled" or "rejected"; "expired" leaves it open until the close
    shown_as: str | None = None  # the status while it is open, such as one that nobody knows yet


@dataclass
class Order:
    client_order_id: str
    symbol: str
    side: str
    qty: Decimal
    notional: Decimal | None
    submitted_at: datetime
    starts_at: datetime
    expires_at: datetime
    reserved_price: Decimal
    outcome: Outcome
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    status: str = "accepted"
    filled_qty: Decimal = Decimal(0)
    filled_value: Decimal = Decimal(0)
    ended_at: datetime | None = None
    limit_price: Decimal | None = None

    @property
    def is_open(self):
        return self.status not in FINAL

    @property
    def leaves_qty(self):
        return self.qty - self.filled_qty

    def as_json(self):
        ended = {
            f"{word}_at": stamp(self.ended_at) if self.status == status else None
            for word, status in zip(
                ("filled", "canceled", "expired", "failed", "replaced"), FINAL, strict=True
            )
        }
        average = round(self.filled_value / self.filled_qty, 6) if self.filled_qty else None
        return {
            "id": self.id,
            "client_order_id": self.client_order_id,
            "created_at": stamp(self.submitted_at),
            "submitted_at": stamp(self.submitted_at),
            "updated_at": stamp(self.ended_at or self.submitted_at),
            "expires_at": stamp(self.expires_at),
            **ended,
            **dict.fromkeys(("replaced_by", "replaces", "legs", "stop_price")),
            "limit_price": text(self.limit_price),
            "asset_id": asset_id(self.symbol),
            "asset_class": "us_equity",
            "symbol": self.symbol,
            "side": self.side,
            "qty": None if self.notional else text(self.qty),
            "notional": text(self.notional),
            "filled_qty": text(self.filled_qty),
            "filled_avg_price": text(average),
            "order_class": "",
            **dict.fromkeys(("order_type", "type"), "limit" if self.limit_price else "market"),
            "time_in_force": "day",
            "extended_hours": False,
            "status": (self.outcome.shown_as or self.status) if self.is_open else self.status,
        }


def asset_id(symbol):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, symbol))


def stamp(moment):
    return moment.astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def text(amount):
    return None if amount is None else f"{amount.normalize():f}"


def decimal(number):
    return Decimal(str(number))
