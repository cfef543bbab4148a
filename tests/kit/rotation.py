"""Made-up tapes and funds, and rotation presets small enough to fit in a moment."""

from datetime import date

import numpy as np

from config.preset import load_preset
from config.settings import Settings
from config.trading import Costs
from envs.rotation import RotationTape
from market.calendar import Calendar
from portfolio.backtest import decide_days
from tests.kit.market import funds, write_prices
from training import pipeline
from training.forecasting import fit_forecasts

BACKBONES = ("lstm", "transformer", "qnn", "qrwkv", "qasa")


def random_tape(steps=40, sectors=8, draws=3, window=2, *, dummy=False, cost=0.05, seed=0):
    """Random payoffs, with sector 0 masked in the first half."""
    rng = np.random.default_rng(seed)
    eligible = np.ones((steps, sectors + dummy), dtype=bool)
    eligible[: steps // 2, 0] = False
    return RotationTape(
        days=np.datetime64("2020-01-03") + 7 * np.arange(steps),
        table=rng.normal(size=(steps + window - 1, sectors, 2)),
        windows=np.arange(steps)[:, None] + np.arange(window),
        state=rng.normal(size=(steps, 1)),
        eligible=eligible,
        payoffs=rng.normal(size=eligible.shape),
        cost=cost,
        draws=draws,
    )


FIRST, CUT, LAST = date(2016, 1, 4), date(2019, 12, 31), date(2021, 12, 31)
FUNDS = funds(8)
SMALL = {
    "sectors": {
        "market.features": [],
        "rotation.features": "return_5_days,volatility_21_days",
        "rotation.prior": None,
        "rotation.hold_bonus": 0,
        "rotation.members": 1,
        "ppo.epochs": 2,
    },
    "paper-ppo": {"calendar": "XNYS", "history_weeks": 26, "ppo.epochs": 1, "ppo.updates": 1},
}


def write_funds(store, reversal=0.0, first=FIRST, last=LAST):
    """Random walks, but each day gives back `reversal` of the mean return of a week earlier."""
    n_days = len(Calendar().trading_days(first, last))
    returns = np.random.default_rng(1).normal(0, 0.01, (n_days, len(FUNDS)))
    for day in range(8, n_days):
        returns[day] -= reversal * returns[day - 8 : day - 2].mean(axis=0)
    for symbol, own in zip(FUNDS, returns.T, strict=True):
        write_prices(store, symbol, first, last, returns=own)


def small_preset(name="sectors", **overrides):
    small = {"universe": FUNDS, "top": 3, "backbone.width": 8, "backbone.layers": 1}
    return load_preset(name, Settings(), small | SMALL[name] | overrides)


def fit_small(store, name="sectors", *, seed=0, until=CUT, run=(), **overrides):
    """A fitted policy with its card, and the whole market."""
    preset, market = pipeline.load_data(small_preset(name, **overrides), store, Settings())
    known = market.until(until)
    forecasts = fit_forecasts(preset, known)
    return pipeline.fit(preset, known, forecasts, Costs(), seed, "fitted", *run), market


def decisions_after(policy, market, day=CUT):
    return decide_days(policy, market, market.calendar.week_ends(day, market.day(-1)))
