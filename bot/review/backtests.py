"""A backtest beside its baselines."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pandas as pd

from bot.ledger.money import cents
from bot.review.prices import closes_frame, split_factors
from config.home import Home
from config.settings import Settings
from market.store import Store
from market.view import Market
from models.catalog import find_spec, load_policy
from portfolio.account import Trade
from portfolio.backtest import STARTING_CASH, Backtest, run_backtest
from portfolio.baseline_runs import run_baselines
from portfolio.policy import market_for
from reports.comparison import Comparison, lack_of_choice, periods_of
from reports.document import Text
from reports.performance import weekly_values
from reports.pnl import Movement, profit_by_symbol
from reports.record import Fill, Record


@dataclass(frozen=True)
class Tested:
    """A backtest, with all that is needed to judge it."""

    backtest: Backtest
    market: Market
    comparison: Comparison
    notes: list[str]

    @property
    def fills(self) -> list[Fill]:
        trades = self.backtest.trades
        factors = split_factors(self.market, [(trade.date, trade.symbol) for trade in trades])
        return [
            Fill(*trade[:3], trade.qty / factor, trade.price * factor, trade.cost, factor)
            for trade, factor in zip(trades, factors, strict=True)
        ]

    def record(self) -> Record:
        result = self.backtest
        closes = closes_frame(self.market, result.daily.index)
        final_values = {symbol: Decimal(value) for symbol, value in result.final_values.items()}
        profits = profit_by_symbol(_movements(result), final_values)
        return Record(
            comparison=self.comparison,
            subject="A backtest",
            kind=Text("backtest", "note"),
            deposited=Decimal(STARTING_CASH),
            equity=cents(Decimal(result.daily["equity"].iloc[-1])),
            profits=profits,
            fills=self.fills,
            weights=_weights(result, closes),
            closes=closes,
            notes=self.notes,
        )


def backtest_beside_baselines(
    home: Home, settings: Settings, name: str, first_fill: date, last_fill: date
) -> Tested:
    """Backtest the named policy, and its baselines on the same dates with the same costs."""
    store = Store(home.data)
    spec = find_spec(home, settings, name)
    market = market_for(spec, store, settings)
    backtest = run_backtest(load_policy(home, spec), market, settings, first_fill, last_fill)
    market = market.until(last_fill)
    baselines = run_baselines(spec, market, [step.day for step in backtest.steps], store, settings)
    trained_on = [(step.day, spec.trained_on(step.day)) for step in backtest.steps]
    periods = periods_of(trained_on, backtest.daily)
    comparison = Comparison(spec.name, backtest.daily, baselines.daily, periods)
    decided = [step for step in backtest.steps if not step.blocked]
    unseen = [step.weights for step in decided if not spec.trained_on(step.day)]
    notes = backtest.notes + (lack_of_choice(unseen) if spec.trained_until else [])
    return Tested(backtest, market, comparison, notes + baselines.notes)


def _movements(result: Backtest) -> list[Movement]:
    movements = [
        Movement(income.symbol, income.kind, Decimal(0), Decimal(income.amount))
        for income in result.income
    ]
    for trade in result.trades:
        qty = Decimal(trade.qty if trade.side == "buy" else -trade.qty)
        amount = -qty * Decimal(trade.price)
        movements.append(Movement(trade.symbol, trade.side, qty, amount, Decimal(trade.cost)))
    return movements


def _weights(result: Backtest, closes: pd.DataFrame) -> pd.DataFrame:
    trades = pd.DataFrame(result.trades, columns=list(Trade._fields))
    trades["qty"] = trades["qty"].where(trades["side"] == "buy", -trades["qty"])
    changes = trades.groupby([pd.to_datetime(trades["date"]), "symbol"])["qty"].sum().unstack()
    shares = changes.reindex(closes.index).astype(float).fillna(0.0).cumsum()
    weights = (shares * closes[shares.columns].ffill()).div(result.daily["equity"], axis="index")
    return weekly_values(weights.fillna(0.0).round(6))
