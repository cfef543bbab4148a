"""Small index policies, fitted on made-up markets."""

from datetime import date

import numpy as np

from config.preset import load_preset
from config.settings import Settings
from market.calendar import Calendar
from tests.kit.market import FIRST, LAST, write_columns, write_prices
from training import pipeline
from training.forecasting import fit_forecasts

UNTIL = date(2019, 12, 31)
SIGNAL_SETTINGS = Settings.model_validate({"data": {"series": {"SIGNAL": {"lag_days": 0}}}})


def fit(store, overrides=(), *, name="index", seed=0, until=UNTIL, settings=None, **run):
    """A quick fit, and the whole market."""
    settings = settings or Settings()
    preset = load_preset(name, settings, overrides, quick=True)
    preset, market = pipeline.load_data(preset, store, settings)
    known = pipeline.load_data(preset, store, settings, until)[1]
    forecasts = fit_forecasts(preset, known)
    return pipeline.fit(preset, known, forecasts, settings.costs, seed, "made", **run), market


def write_signal(store, strength):
    """SPY, and a series SIGNAL of -1 or 1 that tells the next week's daily drift, in `strength`."""
    days = Calendar().trading_days(FIRST, LAST)
    weeks = (days - np.datetime64("2010-01-04")).astype(int) // 7
    rng = np.random.default_rng(7)
    signal = rng.choice([-1.0, 1.0], weeks[-1] + 2)
    noise = rng.normal(0, 0.01, len(days))
    write_prices(store, "SPY", returns=strength * signal[weeks] + noise - noise.mean())
    write_columns(store, "SIGNAL", days, kind="series", close=signal[weeks + 1])


def weights_of(policy):
    return {key: value.tolist() for key, value in policy.network.state_dict().items()}
