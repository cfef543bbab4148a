"""The backtest's account: shares and cash in floats, following the simulated broker's rules."""

from datetime import date
from typing import NamedTuple

import numpy as np

from config.trading import Costs
from market.store import Floats
from market.view import Market
from portfolio.rebalance import Rebalance, affordable_fraction


class Trade(NamedTuple):
    """A fill. Quantity and price are adjusted for splits, and `cost` is on top of their product."""

    date: date
    symbol: str
    side: str
    qty: float
    price: float
    cost: float


class Income(NamedTuple):
    """A dividend, or interest, which has no symbol."""

    date: date
    symbol: str
    kind: str
    amount: float


class Account:
    def __init__(self, market: Market, cash: float, costs: Costs) -> None:
        self.cash = cash
        self.shares = np.zeros(len(market.symbols))
        self.trades: list[Trade] = []
        self.income: list[Income] = []
        self._market = market
        self._costs = costs
        self._column = {symbol: column for column, symbol in enumerate(market.symbols)}
        self._marks = np.nan_to_num(market.last_close)  # nothing is held before its first close
        self._interest = market.interest()
        self._pays_dividend = np.count_nonzero(market.dividend, axis=1)

    def invested(self, row: int) -> float:
        return float(self.shares @ self._marks[row])

    def held_values(self, row: int) -> dict[str, float]:
        values = (self.shares * self._marks[row]).tolist()
        return {self._market.symbols[i]: values[i] for i in np.flatnonzero(self.shares).tolist()}

    def collect_income(self, row: int) -> None:
        """Interest on the cash, and dividends on the shares, held at the previous close."""
        day = self._market.day(row)
        earned = [Income(day, "", "interest", self.cash * float(self._interest[row]))]
        if self._pays_dividend[row]:
            paid = self.shares * self._market.dividend[row]
            earned += [
                Income(day, self._market.symbols[i], "dividend", float(paid[i]))
                for i in np.flatnonzero(paid).tolist()
            ]
        self.income += [income for income in earned if income.amount]
        self.cash += sum(income.amount for income in earned)

    def fill(self, plan: Rebalance, row: int, prices: Floats) -> None:
        """Sell, then buy with the cash there is. An order expires if its symbol has no bar."""
        day = self._market.day(row)
        quoted = zip(self._market.symbols, prices.tolist(), strict=True)
        price = {symbol: value for symbol, value in quoted if value > 0}
        for symbol, fraction in plan.sell_fractions.items():
            if symbol in price:
                qty = float(self.shares[self._column[symbol]]) * fraction
                self._trade(day, symbol, -qty, price[symbol])
        scale = affordable_fraction(sum(plan.buy_values.values()), self.cash, self._costs.rate)
        for symbol, value in plan.buy_values.items():
            if symbol in price and value * scale >= self._costs.min_order_value:
                self._trade(day, symbol, value * scale / price[symbol], price[symbol])

    def _trade(self, day: date, symbol: str, signed_qty: float, price: float) -> None:
        cost = abs(signed_qty) * price * self._costs.rate
        self.shares[self._column[symbol]] += signed_qty
        self.cash -= signed_qty * price + cost
        side = "buy" if signed_qty > 0 else "sell"
        self.trades.append(Trade(day, symbol, side, abs(signed_qty), price, cost))
