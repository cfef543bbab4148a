"""The endpoints, as Alpaca's OpenAPI file describes them. Amounts in replies are strings."""

import re
from datetime import UTC, date, datetime
from decimal import InvalidOperation

from tests.kit.alpaca.account import CENT
from tests.kit.alpaca.orders import (
    BAD_PARAMETER,
    NOT_FOUND,
    UNPROCESSABLE,
    Refusal,
    asset_id,
    decimal,
    text,
)


def answer(account, method, path, query, body):
    """The JSON for one request, None for an empty reply, or a Refusal."""
    account.catch_up()
    for route_method, pattern, endpoint in _ROUTES:
        if route_method == method and (found := re.fullmatch(f"/v2/{pattern}", path)):
            return endpoint(account, body if method == "POST" else query, *found.groups())
    raise Refusal(404, 40400000, "endpoint not found")


def _account(account, _query):
    held = account.market_value()
    equity = text((account.cash + held).quantize(CENT))
    return {
        "id": account.id,
        "account_number": f"PA{account.id[:10].upper()}",
        "status": "ACTIVE",
        "currency": "USD",
        "cash": text(account.cash.quantize(CENT)),
        **dict.fromkeys(("equity", "last_equity", "portfolio_value"), equity),
        "buying_power": text(account.buying_power().quantize(CENT)),
        "regt_buying_power": text(account.buying_power().quantize(CENT)),
        "non_marginable_buying_power": text(max(account.cash, decimal(0)).quantize(CENT)),
        "long_market_value": text(held.quantize(CENT)),
        "short_market_value": "0",
        "multiplier": str(account.multiplier),
        "shorting_enabled": account.multiplier > 1,
        **dict.fromkeys(("trading_blocked", "account_blocked", "trade_suspended_by_user"), False),
    }


def _position_json(account, symbol, qty):
    price = account.price(symbol)
    cost = account.cost.get(symbol) or qty * price
    return {
        "asset_id": asset_id(symbol),
        "symbol": symbol,
        "exchange": "ARCA",
        "asset_class": "us_equity",
        "asset_marginable": True,
        "side": "long" if qty > 0 else "short",
        "qty": text(qty),
        "qty_available": text(qty - account.held_for_orders(symbol)),
        "avg_entry_price": text(round(cost / qty, 6)),
        "cost_basis": text(round(cost, 6)),
        "market_value": text(round(qty * price, 6)),
        "unrealized_pl": text(round(qty * price - cost, 6)),
        "unrealized_plpc": text(round(qty * price / cost - 1, 6)),
        **dict.fromkeys(("current_price", "lastday_price"), text(price)),
        **dict.fromkeys(("unrealized_intraday_pl", "unrealized_intraday_plpc"), "0"),
        "change_today": "0",
    }


def _positions(account, _query):
    return [_position_json(account, *held) for held in account.shown_positions().items()]


def _position(account, _query, symbol):
    if qty := account.shown_positions().get(symbol):
        return _position_json(account, symbol, qty)
    raise Refusal(404, NOT_FOUND, "position does not exist")


def _asset(account, _query, symbol):
    try:
        account.price(symbol)
    except KeyError:
        raise Refusal(404, NOT_FOUND, f"asset not found for {symbol}") from None
    return {
        "id": asset_id(symbol),
        "class": "us_equity",
        "exchange": "ARCA",
        "symbol": symbol,
        "name": f"{symbol} fund",
        "status": "active",
        "tradable": symbol not in account.untradable,
        "fractionable": symbol not in account.whole_shares,
        **dict.fromkeys(("marginable", "shortable", "easy_to_borrow"), True),
    }


def _clock(account, _query):
    now, (opens, closes), calendar = account.clock.now(), account.hours(), account.calendar
    is_open = opens <= now
    if is_open:
        opens = calendar.open_at(calendar.next_trading_day(opens.date()))
    moments = {"timestamp": now, "next_open": opens, "next_close": closes}
    return {"is_open": is_open} | {
        name: moment.astimezone(calendar.zone).isoformat() for name, moment in moments.items()
    }


def _calendar(account, query):
    calendar = account.calendar
    first = date.fromisoformat(query.get("start", "1990-01-01")[:10])
    last = min(date.fromisoformat(query.get("end", "2029-12-31")[:10]), date(2029, 12, 31))
    return [
        {
            "date": str(day),
            "open": f"{calendar.open_at(day).astimezone(calendar.zone):%H:%M}",
            "close": f"{calendar.close_at(day).astimezone(calendar.zone):%H:%M}",
            "session_open": "0400",
            "session_close": "2000",
            "settlement_date": str(calendar.next_trading_day(day)),
        }
        for day in calendar.trading_days(first, last).tolist()
        if day not in account.closed_days
    ]


def _submit(account, body):
    limit = _amount(body, "limit_price", 2)
    if (body.get("type"), body.get("time_in_force")) != ("limit" if limit else "market", "day"):
        raise Refusal(422, BAD_PARAMETER, "the stand-in takes day market and limit orders only")
    if limit and (body.get("side") != "buy" or "notional" in body):
        raise Refusal(422, BAD_PARAMETER, "the stand-in takes limits on buys by quantity only")
    if body.get("side") not in ("buy", "sell"):
        raise Refusal(422, BAD_PARAMETER, "invalid side")
    if len(body.get("client_order_id", "")) > 128:
        raise Refusal(422, BAD_PARAMETER, "client_order_id must be no more than 128 characters")
    qty, notional = _amount(body, "qty", 9), _amount(body, "notional", 2)
    if (qty is None) == (notional is None):
        raise Refusal(422, BAD_PARAMETER, "exactly one of qty and notional is required")
    if notional is not None and notional < 1:
        raise Refusal(422, UNPROCESSABLE, "notional amount must be >= 1.00")
    name = body.get("client_order_id")
    return account.submit(body["symbol"], body["side"], qty, notional, name, limit=limit).as_json()


def _amount(body, name, places):
    if body.get(name) is None:
        return None
    try:
        amount = decimal(body[name])
    except InvalidOperation:
        raise Refusal(422, BAD_PARAMETER, f"invalid {name}") from None
    if amount <= 0:
        raise Refusal(422, BAD_PARAMETER, f"{name} must be > 0")
    if amount != round(amount, places):
        raise Refusal(422, UNPROCESSABLE, f"{name} must be limited to {places} decimal places")
    return amount


def _orders(account, query):
    orders = list(account.orders.values())
    ids = [order.id for order in orders]
    if anchor := query.get("before_order_id"):
        orders = orders[: ids.index(anchor)]
    if anchor := query.get("after_order_id"):
        orders = orders[ids.index(anchor) + 1 :]
    status, symbols = query.get("status", "open"), query.get("symbols")
    orders = [
        order
        for order in orders
        if status in ("all", "open" if order.is_open else "closed")
        and (not symbols or order.symbol in symbols.split(","))
        and query.get("side", order.side) == order.side
        and _within(order.submitted_at, query)
    ]
    page = _directed(orders, query)[: min(int(query.get("limit", 50)), 500)]
    return [order.as_json() for order in page]


def _order_by_client_id(account, query):
    name = query.get("client_order_id", "")
    if name not in account.orders:
        raise Refusal(404, NOT_FOUND, f"order not found for {name}")
    return account.orders[name].as_json()


def _find_order(account, order_id):
    for order in reversed(account.orders.values()):
        if order.id == order_id:
            return order
    raise Refusal(404, NOT_FOUND, f"order not found for {order_id}")


def _order(account, _query, order_id):
    return _find_order(account, order_id).as_json()


def _cancel(account, _query, order_id):
    account.cancel(_find_order(account, order_id))


def _activities(account, query, kind=None):
    kinds = kind or query.get("activity_types")
    rows = [
        row
        for moment, row in account.activities
        if _within(moment, query) and (not kinds or row["activity_type"] in kinds.split(","))
    ]
    rows = _directed(rows, query)
    if token := query.get("page_token"):
        rows = rows[[row["id"] for row in rows].index(token) + 1 :]
    return rows[: min(int(query.get("page_size", 100)), 100)]


def _within(moment, query):
    def bound(name):
        parsed = datetime.fromisoformat(query[name])
        return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)

    return ("after" not in query or moment > bound("after")) and (
        "until" not in query or moment < bound("until")
    )


def _directed(oldest_first, query):
    return oldest_first if query.get("direction") == "asc" else oldest_first[::-1]


_ROUTES = (
    ("GET", "account", _account),
    ("GET", "account/activities(?:/(\\w+))?", _activities),
    ("GET", "positions", _positions),
    ("GET", "positions/(.+)", _position),
    ("GET", "assets/(.+)", _asset),
    ("GET", "clock", _clock),
    ("GET", "calendar", _calendar),
    ("POST", "orders", _submit),
    ("GET", "orders", _orders),
    ("GET", "orders:by_client_order_id", _order_by_client_id),
    ("GET", "orders/(.+)", _order),
    ("DELETE", "orders/(.+)", _cancel),
)
