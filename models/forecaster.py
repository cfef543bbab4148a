"""The LSTM that forecasts next week from a window of the market's features."""

import torch
from torch import nn

from config.learning import ForecastSettings
from market.index_features import IndexFeatures
from market.store import Floats
from models.scaler import Scaler

RETURN_TARGET = "next_week_return"


def target_names(features: IndexFeatures, settings: ForecastSettings) -> tuple[str, ...]:
    """The index's return as a fraction, then each macro series' change in its own units."""
    series = features.series if settings.macro_changes else ()
    return (RETURN_TARGET, *(f"next_week_{name}_change" for name in series))


class Forecaster(nn.Module):
    """Untrained, it forecasts each target's mean."""

    def __init__(self, features: IndexFeatures, settings: ForecastSettings) -> None:
        super().__init__()
        self.names = target_names(features, settings)
        self.input_scaler = Scaler(len(features.names))
        self.target_scaler = Scaler(len(self.names))
        self.lstm = nn.LSTM(len(features.names), settings.width, batch_first=True)
        self.head = nn.Linear(settings.width, len(self.names))
        nn.init.zeros_(self.head.weight)
        nn.init.zeros_(self.head.bias)

    def forward(self, scaled_windows: torch.Tensor) -> torch.Tensor:
        """Standard scores of the targets, from those of `(batch, weeks, features)`."""
        scores: torch.Tensor = self.head(self.lstm(scaled_windows)[0][:, -1])
        return scores

    @torch.no_grad()
    def predict(self, windows: Floats) -> Floats:
        """The targets in their own units, from unscaled windows."""
        scaled = self.input_scaler(torch.as_tensor(windows)).to(self.head.weight.dtype)
        return self.target_scaler.restore(self(scaled)).numpy()
