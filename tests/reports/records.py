"""Made-up records, by week."""

import numpy as np
import pandas as pd


def weekly(returns, cash=0.0, exposure=1.0, start="2020-12-25"):
    """A close on each Friday from `start`, with these returns between them."""
    n_closes = len(returns) + 1
    columns = {
        "growth": np.cumprod([1, *(1 + np.asarray(returns, dtype=float))]),
        "cash_growth": (1 + cash) ** np.arange(n_closes),
        "exposure": exposure,
    }
    return pd.DataFrame(columns, index=pd.date_range(start, periods=n_closes, freq="7D"))


def noisy(n_weeks, mean=0.002, seed=0):
    return weekly(np.random.default_rng(seed).normal(mean, 0.02, n_weeks))
