"""What a report is made from: a book's or a backtest's history, as plain values."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import NamedTuple

import pandas as pd

from reports.comparison import Comparison
from reports.document import Text
from reports.pnl import Profit


class Fill(NamedTuple):
    """Quantity and price as traded. The price over `split_factor` is on today's scale."""

    date: date
    symbol: str
    side: str
    qty: float
    price: float
    cost: float
    split_factor: float


@dataclass(frozen=True)
class Record:
    """All of it is as of the last close of `comparison.daily`."""

    comparison: Comparison
    subject: str  # what was run, in a few words
    kind: Text  # a backtest, simulated history or live paper trading
    deposited: Decimal
    equity: Decimal
    profits: dict[str, Profit]
    fills: Sequence[Fill]
    weights: pd.DataFrame  # what was held at each week's last close, by symbol
    closes: pd.DataFrame  # by symbol, adjusted for splits
    notes: list[str] = field(default_factory=list)
