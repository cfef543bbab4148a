"""The paper account: cash, positions and day orders, which fill as the clock moves."""

import uuid
from collections import defaultdict, deque
from datetime import timedelta
from decimal import ROUND_DOWN, Decimal

from market.calendar import Calendar
from tests.kit.alpaca.orders import (
    BAD_PARAMETER,
    FORBIDDEN,
    UNPROCESSABLE,
    Order,
    Outcome,
    Refusal,
    decimal,
    stamp,
    text,
)

NANO, CENT = Decimal("1e-9"), Decimal("0.01")
BUY_CUSHION = Decimal("1.025")  # market buys are checked this far above the price


class Account:
    """Tests read and set the attributes freely. Call `catch_up` after moving the clock."""

    def __init__(self, clock, price, cash=100_000, multiplier=1):
        self.clock, self._price = clock, price
        self.calendar = Calendar("XNYS")
        self.id = str(uuid.uuid4())
        self.key_id, self.secret_key = f"PK{self.id[:8].upper()}", uuid.uuid4().hex
        self.cash = decimal(cash)
        self.multiplier = multiplier  # above 1 the account lends, and allows whole-share shorts
        self.positions = {}  # symbol -> quantity
        self.cost = defaultdict(Decimal)
        self.orders = {}  # by client id, oldest first
        self.activities = []
        self.whole_shares = set()  # symbols that are not fractionable
        self.untradable = set()
        self.closed_days = set()  # closures that no calendar knows
        self.wash_trade_status = 403  # 422 has been seen too
        self.outcomes = deque()  # (Outcome, symbol or None, side or None) for the coming orders
        self.lag_polls = 0  # after the next fill, this many reads still show the old positions
        self._positions_before_fill = None
        self._open = []

    def price(self, symbol, moment=None):
        """Raises KeyError for a symbol that the price function does not know."""
        return round(decimal(self._price(symbol, moment or self.clock.now())), 4)

    def next_orders(self, count=1, *, symbol=None, side=None, **outcome):
        """Give the next `count` matching orders an `Outcome` other than a prompt, whole fill."""
        self.outcomes.extend([(Outcome(**outcome), symbol, side)] * count)

    def hours(self):
        """The open and close of the session under way, or else of the next one."""
        day = self.calendar.last_closed_day(self.clock.now())
        while (day := self.calendar.next_trading_day(day)) in self.closed_days:
            pass
        return self.calendar.open_at(day), self.calendar.close_at(day)

    def open_orders(self):
        return list(self._open)

    def market_value(self):
        return sum((qty * self.price(symbol) for symbol, qty in self.positions.items()), Decimal(0))

    def buying_power(self):
        buys = [order for order in self._open if order.side == "buy"]
        reserved = sum(order.leaves_qty * order.reserved_price for order in buys)
        loan = (self.multiplier - 1) * (self.cash + self.market_value())
        return max(self.cash + loan - reserved, Decimal(0))

    def held_for_orders(self, symbol):
        sells = [order for order in self._open if (order.symbol, order.side) == (symbol, "sell")]
        return sum((order.leaves_qty for order in sells), Decimal(0))

    def shown_positions(self):
        if self._positions_before_fill is None or not self.lag_polls:
            self._positions_before_fill = None
            return self.positions
        self.lag_polls -= 1
        return self._positions_before_fill

    def submit(
        self, symbol, side, qty=None, notional=None, client_order_id=None, outcome=None, limit=None
    ):
        """Accept an order as Alpaca would, or raise its refusal."""
        client_order_id = client_order_id or str(uuid.uuid4())
        if client_order_id in self.orders:
            raise Refusal(422, BAD_PARAMETER, "client_order_id must be unique")
        try:
            price = self.price(symbol)
        except KeyError:
            raise Refusal(422, UNPROCESSABLE, f'asset "{symbol}" not found') from None
        qty = (notional / price).quantize(NANO, ROUND_DOWN) if notional else decimal(qty)
        reserved_price = limit or price * BUY_CUSHION
        if limit and limit < price:
            outcome = Outcome(ending="expired")
        self._check_asset(symbol, qty)
        self._check_wash_trade(symbol, side)
        if side == "buy":
            self._check_buy(qty * price, qty * reserved_price)
        else:
            self._check_sell(symbol, qty)
        now, (opens, closes) = self.clock.now(), self.hours()
        order = Order(
            *(client_order_id, symbol, side, qty, notional),
            *(now, max(now, opens), closes, reserved_price),
            outcome or self._take_outcome(symbol, side),
            status="pending_new" if opens <= now else "accepted",
            limit_price=limit,
        )
        self.orders[client_order_id] = order
        self._open.append(order)
        if opens <= now:
            self._fill_first_part(order)
        return order

    def cancel(self, order):
        if order.is_open:
            self._end(order, "canceled", self.clock.now())
        elif order.status != "canceled":
            raise Refusal(422, UNPROCESSABLE, f'order is already in "{order.status}" state')

    def catch_up(self):
        """Let everything happen that should have by now."""
        now = self.clock.now()
        for order in self.open_orders():
            if order.starts_at > now:
                continue
            if not order.filled_qty:
                order.status = "new"
                self._fill_first_part(order)
            ending = order.outcome.ending
            ends_at = order.starts_at + timedelta(seconds=order.outcome.after_s)
            if ending == "expired" or ends_at >= order.expires_at:
                ending, ends_at = "expired", order.expires_at
            if ends_at <= now:
                if ending == "filled":
                    self._fill(order, order.leaves_qty, ends_at)
                self._end(order, ending, ends_at)

    def trade_by_hand(self, symbol, side, qty, **outcome):
        """Somebody else's order. With `ending="expired"` it rests until the close."""
        order = self.submit(symbol, side, qty, outcome=Outcome(**outcome))
        self.catch_up()
        return order

    def apply_split(self, symbol, new_for_old):
        """For a split that Alpaca fails to apply, change the price function and skip this."""
        self.catch_up()
        if before := self.positions.get(symbol):
            self.positions[symbol] = (before * decimal(new_for_old)).quantize(NANO)
            added = text(self.positions[symbol] - before)
            now = self.clock.now()
            fields = {"date": str(now.date()), "created_at": stamp(now), "net_amount": "0"}
            self._record(now, "SPLIT", symbol=symbol, qty=added, status="executed", **fields)

    def _take_outcome(self, symbol, side):
        for entry in self.outcomes:
            if entry[1] in (None, symbol) and entry[2] in (None, side):
                self.outcomes.remove(entry)
                return entry[0]
        return Outcome()

    def _check_asset(self, symbol, qty):
        if symbol in self.untradable:
            raise Refusal(422, UNPROCESSABLE, f'asset "{symbol}" is not tradable')
        if qty % 1 and symbol in self.whole_shares:
            raise Refusal(403, FORBIDDEN, f'asset "{symbol}" is not fractionable')

    def _check_wash_trade(self, symbol, side):
        for order in self._open:
            if order.symbol == symbol and order.side != side:
                raise Refusal(
                    self.wash_trade_status,
                    FORBIDDEN if self.wash_trade_status == 403 else UNPROCESSABLE,
                    "potential wash trade detected. use complex orders",
                    existing_order_id=order.id,
                    reject_reason="opposite side market/stop order exists",
                )

    def _check_buy(self, value, checked_value):
        if value < 1:
            raise Refusal(403, FORBIDDEN, "cost basis must be >= minimal amount of order 1")
        if checked_value > (power := self.buying_power()):
            figures = {"buying_power": text(power), "cost_basis": text(checked_value)}
            raise Refusal(403, FORBIDDEN, "insufficient buying power", **figures)

    def _check_sell(self, symbol, qty):
        existing, held = self.positions.get(symbol, Decimal(0)), self.held_for_orders(symbol)
        is_allowed_short = existing <= 0 and self.multiplier > 1 and not qty % 1
        if qty > existing - held and not is_allowed_short:
            raise Refusal(
                403,
                FORBIDDEN,
                f"insufficient qty available for order (requested: {text(qty)})",
                available=text(existing - held),
                existing_qty=text(existing),
                held_for_orders=text(held),
            )

    def _fill_first_part(self, order):
        step = Decimal(1) if order.symbol in self.whole_shares else NANO
        if qty := (order.qty * decimal(order.outcome.part)).quantize(step, ROUND_DOWN):
            self._fill(order, qty, order.starts_at)
            order.status = "partially_filled"

    def _fill(self, order, qty, moment):
        if self.lag_polls and self._positions_before_fill is None:
            self._positions_before_fill = dict(self.positions)
        symbol, price = order.symbol, self.price(order.symbol, moment)
        change, before = qty if order.side == "buy" else -qty, self.positions.get(symbol, 0)
        unit_cost = self.cost[symbol] / before if change < 0 < before else price
        self.cost[symbol] += change * unit_cost
        self.cash -= change * price
        self.positions[symbol] = before + change
        if not self.positions[symbol]:
            del self.positions[symbol], self.cost[symbol]
        order.filled_qty += qty
        order.filled_value += qty * price
        self._record(
            moment,
            "FILL",
            order_id=order.id,
            symbol=symbol,
            side=order.side,
            type="partial_fill" if order.leaves_qty else "fill",
            order_status="partially_filled" if order.leaves_qty else "filled",
            qty=text(qty),
            price=text(price),
            cum_qty=text(order.filled_qty),
            leaves_qty=text(order.leaves_qty),
            transaction_time=stamp(moment),
        )

    def _end(self, order, status, moment):
        order.status, order.ended_at = status, moment
        self._open.remove(order)

    def _record(self, moment, kind, **fields):
        name = f"{moment:%Y%m%d%H%M%S}000::{uuid.uuid4()}"
        self.activities.append((moment, {"id": name, "activity_type": kind, **fields}))
