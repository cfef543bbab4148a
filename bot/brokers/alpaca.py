"""Alpaca's paper account. Only the fields that the cycle needs are read from any reply."""

from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from bot.brokers.remote import Account, Asset, Hours, Position, Refused, Report, broker_symbol
from bot.brokers.transport import NotFound, Transport
from bot.ledger.money import ZERO, plain
from bot.ledger.orders import Order, Status
from config.broker import AlpacaSettings
from config.secrets import Secrets
from market.clock import Clock

PAGE_SIZE = 500

Json = dict[str, Any]

# Every other status counts as open, whether or not it is known today.
_FINAL: dict[str, Status] = {
    "filled": "filled",
    "canceled": "canceled",
    "expired": "expired",
    "rejected": "rejected",
    "replaced": "expired",
}
_NOTES = {
    "canceled": "Alpaca reports it canceled",
    "expired": "it expired at the close",
    "rejected": "Alpaca rejected it",
    "replaced": "it was replaced at Alpaca",
}
_BLOCKS = ("trading_blocked", "account_blocked", "trade_suspended_by_user")


class Alpaca:
    """A `remote.Broker`."""

    def __init__(self, transport: Transport) -> None:
        self._once, self._retried = transport.once, transport.retried
        self._assets: dict[str, Asset] = {}

    def account(self) -> Account:
        return self._retried(lambda client: _account(client.get_account()))

    def hours(self) -> Hours:
        return self._retried(lambda client: _hours(client.get_clock()))

    def positions(self) -> dict[str, Position]:
        return self._retried(lambda client: dict(map(_position, client.get_all_positions())))

    def asset(self, symbol: str) -> Asset:
        if symbol not in self._assets:
            name = quote(broker_symbol(symbol), safe="")
            try:
                self._assets[symbol] = self._retried(lambda client: _asset(client.get_asset(name)))
            except NotFound:
                self._assets[symbol] = Asset(tradable=False, whole_shares=False)
        return self._assets[symbol]

    def submit(self, order: Order) -> Report:
        # Posted as text, because the SDK's request model would turn amounts into floats.
        size = {"notional": order.notional} if order.qty is None else {"qty": order.qty}
        amounts = {**size, "limit_price": order.limit_price}
        body = {
            "client_order_id": order.client_id,
            "symbol": broker_symbol(order.symbol),
            "side": order.side,
            "type": "limit" if order.limit_price else "market",
            "time_in_force": "day",
            **{name: plain(amount) for name, amount in amounts.items() if amount},
        }
        return self._once(lambda client: _report(client.post("/orders", body)))

    def look_up(self, client_id: str) -> Report | None:
        try:
            return self._retried(lambda client: _report(client.get_order_by_client_id(client_id)))
        except NotFound:
            return None

    def orders_since(self, moment: datetime, prefixes: tuple[str, ...]) -> list[Report]:
        def read_page(client: Any) -> tuple[list[Report], str | None]:
            rows = client.get("/orders", {"status": "all", "limit": PAGE_SIZE, **bound})
            named = [row for row in rows if row.get("client_order_id")]  # the field is optional
            ours = [_report(row) for row in named if row["client_order_id"].startswith(prefixes)]
            is_last = len(rows) < PAGE_SIZE or (_sent_at(rows[-1]) or moment) < moment
            return ours, None if is_last else rows[-1]["id"]

        # Later pages go by id: many orders can share a timestamp.
        bound = {"after": moment.astimezone(UTC).isoformat()}
        newest_first: dict[str, Report] = {}
        while True:
            reports, last_id = self._retried(read_page)
            newest_first |= {report.client_id: report for report in reports}
            if last_id is None or last_id == bound.get("before_order_id"):
                return list(reversed(newest_first.values()))
            bound = {"before_order_id": last_id}

    def cancel(self, client_id: str) -> None:
        def cancel(client: Any) -> None:
            client.cancel_order_by_id(client.get_order_by_client_id(client_id)["id"])

        with suppress(Refused):  # too late, which the next report will show
            self._retried(cancel)


def connect(settings: AlpacaSettings, secrets: Secrets, clock: Clock) -> Alpaca:
    """Nothing is sent until the first call."""
    return Alpaca(Transport(settings, secrets, clock))


def _account(raw: Json) -> Account:
    status = raw["status"]
    problems = [flag.replace("_", " ") for flag in _BLOCKS if raw.get(flag)]
    if status not in ("ACTIVE", "PAPER_ONLY"):
        problems.append(f"its status is {status}")
    cash, power = _amount(raw["cash"]), _amount(raw["buying_power"])
    return Account(str(raw["id"]), cash, power, ", ".join(problems))


def _hours(raw: Json) -> Hours:
    return Hours(raw["is_open"] is True, datetime.fromisoformat(raw["next_open"]))


def _position(raw: Json) -> tuple[str, Position]:
    qty = _amount(raw["qty"])
    free, price = raw.get("qty_available") or qty, raw.get("current_price")
    return raw["symbol"], Position(qty, _amount(free), _amount(price) if price else None)


def _asset(raw: Json) -> Asset:
    return Asset(bool(raw["tradable"]), not raw["fractionable"])


def _report(raw: Json) -> Report:
    status, side = raw["status"], raw["side"]
    qty, notional, filled, price = (
        None if raw.get(name) is None else _amount(raw[name])
        for name in ("qty", "notional", "filled_qty", "filled_avg_price")
    )
    if (filled or status == "filled") and not (filled and price):
        status, filled = "open", ZERO  # a fill is booked only once its size and price are in
    return Report(
        client_id=raw["client_order_id"],
        side=side,
        status=_FINAL.get(status, "open"),
        qty=qty,
        notional=notional,
        filled_qty=filled or ZERO,
        fill_price=price if filled else None,
        sent_at=_sent_at(raw),
        filled_at=_moment(raw.get("filled_at")),
        note=_NOTES.get(status, ""),
    )


def _sent_at(raw: Json) -> datetime | None:
    return _moment(raw.get("submitted_at") or raw.get("created_at"))


def _moment(text: str | None) -> datetime | None:
    return datetime.fromisoformat(text) if text else None


def _amount(value: object) -> Decimal:
    if not (amount := Decimal(str(value))).is_finite():
        raise ValueError("not an amount")
    return amount
