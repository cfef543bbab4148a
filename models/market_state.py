"""The state of the whole market as a policy sees it: features, then the forecast."""

from datetime import date

import numpy as np
from numpy.typing import NDArray
from torch import nn

from config.learning import Preset
from market.index_features import IndexFeatures
from market.store import Floats
from market.view import Market
from models.forecaster import Forecaster
from models.scaler import Scaler
from portfolio.readiness import input_dates, stale_input


class MarketState(nn.Module):
    """`windows` is what an observation stores, `values` reads it, and `scaler` scales that.

    A preset without market features has a state of no values, which is never stale.
    """

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        self.features = IndexFeatures(preset.market)
        forecasts = preset.forecast.enabled and bool(self.features.names)
        self.forecaster = Forecaster(self.features, preset.forecast) if forecasts else None
        self.window_weeks = preset.forecast.window_weeks if forecasts else 1
        self.forecast_names = self.forecaster.names if self.forecaster else ()
        self.names = self.features.names + self.forecast_names
        self.symbols = (self.features.index,) if self.names else ()
        self.scaler = Scaler(len(self.names))

    def windows(self, market: Market, rows: NDArray[np.int64]) -> Floats:
        return self.features.windows(market, rows, self.window_weeks)

    def problem(self, market: Market, row: int, window: Floats) -> str | None:
        """Why no decision can be made from this row's window, if none can."""
        if stale := stale_input(market, row, self.symbols, self.features.series):
            return stale
        if incomplete := self.features.incomplete(window):
            return f"the history behind {', '.join(incomplete)} is too short or has a gap"
        return None

    def dated(self, market: Market, row: int) -> dict[str, date]:
        return input_dates(market, row, self.symbols, self.features.series)

    def values(self, windows: Floats) -> Floats:
        """Rows by `names`, before scaling."""
        if self.forecaster is None:
            return windows[:, -1]
        return np.hstack([windows[:, -1], self.forecaster.predict(windows)])

    def named(self, values: Floats) -> tuple[dict[str, float], dict[str, float]]:
        """One row of `values`, as the `inputs` and the `forecast` of a decision's reasons."""
        pairs = list(zip(self.names, values.tolist(), strict=True))
        return dict(pairs[: len(self.features.names)]), dict(pairs[len(self.features.names) :])
