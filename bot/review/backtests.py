"""A backtest beside its baselines."""

from dataclasses import dataclass
from datetime import date

from bot.review.baselines import run_baselines
from config.home import Home
from config.settings import Settings
from market.store import Store
from market.view import Market
from models.catalog import find_spec, load_policy
from portfolio.backtest import Backtest, run_backtest
from portfolio.policy import market_for
from reports.comparison import Comparison, periods_of
from reports.performance import years_of


@dataclass(frozen=True)
class Tested:
    """A backtest, with all that is needed to judge it."""

    backtest: Backtest
    market: Market
    comparison: Comparison
    notes: list[str]

    @property
    def turnover(self) -> float | None:
        """The share of the portfolio replaced in a year: half of what was bought and sold."""
        daily = self.backtest.daily
        equity = dict(zip(self.market.days[-len(daily) :].tolist(), daily["equity"], strict=True))
        traded = sum(trade.qty * trade.price / equity[trade.date] for trade in self.backtest.trades)
        return float(traded / 2 / years) if (years := years_of(daily)) else None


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
    return Tested(backtest, market, comparison, backtest.notes + baselines.notes)
