"""Profit and loss by symbol, at average cost, adding up to the cent."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from reports.document import Cell, Table, Text
from reports.wording import number

CASH = ""  # stands for the symbol of interest
_ZERO, _CENT = Decimal(0), Decimal("0.01")


class Movement(NamedTuple):
    """A change to a portfolio. `amount` is money received before `cost`, but no deposit."""

    symbol: str
    kind: str  # dividend, interest and split are special; any other trades shares for `amount`
    qty: Decimal
    amount: Decimal
    cost: Decimal = _ZERO


class Profit(NamedTuple):
    """Costs are negative, so the parts add up to the total."""

    realised: Decimal
    unrealised: Decimal
    dividends: Decimal
    interest: Decimal
    costs: Decimal

    @property
    def total(self) -> Decimal:
        return sum(self, _ZERO)


@dataclass
class _Position:
    qty: Decimal = _ZERO
    basis: Decimal = _ZERO  # what the shares still held were bought for
    realised: Decimal = _ZERO
    dividends: Decimal = _ZERO
    interest: Decimal = _ZERO
    costs: Decimal = _ZERO

    def apply(self, movement: Movement) -> None:
        self.costs -= movement.cost
        if movement.kind == "dividend":
            self.dividends += movement.amount
        elif movement.kind == "interest":
            self.interest += movement.amount
        elif movement.kind == "split" or not movement.qty:
            self.realised += movement.amount
        elif movement.qty > 0:
            self.basis -= movement.amount
        else:
            sold = -movement.qty / max(self.qty, -movement.qty)
            released = self.basis if sold == 1 else (self.basis * sold).quantize(_CENT)
            self.realised += movement.amount - released
            self.basis -= released
        self.qty += movement.qty


def profit_by_symbol(
    movements: Iterable[Movement], final_values: Mapping[str, Decimal]
) -> dict[str, Profit]:
    """From movements in order of time and what the holdings are worth at the end. Best first."""
    positions: defaultdict[str, _Position] = defaultdict(_Position)
    for movement in movements:
        positions[movement.symbol].apply(movement)
    # Rounding a running total moves no figure by over a cent, and leaves the sum exact.
    running = _ZERO
    profits = {}
    for symbol, held in positions.items():
        unrealised = final_values.get(symbol, _ZERO) - held.basis
        parts = []
        for part in (held.realised, unrealised, held.dividends, held.interest, held.costs):
            parts.append((running + part).quantize(_CENT) - running.quantize(_CENT))
            running += part
        if symbol != CASH or any(parts):
            profits[symbol] = Profit(*parts)
    return dict(sorted(profits.items(), key=lambda pair: (pair[0] == CASH, -pair[1].total)))


def total_profit(profits: Iterable[Profit]) -> Profit:
    return Profit(*(sum(part, _ZERO) for part in zip([_ZERO] * 5, *profits, strict=True)))


def profit_table(profits: Mapping[str, Profit], label: str = "Symbol") -> Table:
    """A row for each name, and their sum."""
    header = [label, "Total", *map(str.capitalize, Profit._fields)]
    rows = [_cells(name or "Cash", profit) for name, profit in profits.items()]
    return Table(header, rows, right=1, footer=_cells("All", total_profit(profits.values())))


def signed(amount: Decimal) -> Text:
    """Money in the colour of its sign."""
    return Text(
        number(amount, sign="+"), "plain" if not amount else "good" if amount > 0 else "bad"
    )


def _cells(name: str, profit: Profit) -> list[Cell]:
    parts = [number(part) if part else Text("0.00", "quiet") for part in profit]
    return [name, signed(profit.total), *parts]
