"""The LSTM backbone."""

from torch import Tensor, nn

from config.backbone import BackboneSettings
from config.circuit import CircuitSettings


class Lstm(nn.Module):
    """A linear map to the width, stacked LSTM layers, and the last hidden state."""

    def __init__(
        self, settings: BackboneSettings, n_features: int, window: int, circuit: CircuitSettings
    ) -> None:
        super().__init__()
        width, stacked, rate = settings.width, settings.n_layers > 1, settings.dropout_rate
        # A map to more columns adds nothing to the LSTM's own input weights.
        self.embed = nn.Linear(n_features, width) if n_features > width else nn.Identity()
        self.lstm = nn.LSTM(
            min(n_features, width), width, settings.n_layers, dropout=rate if stacked else 0.0
        )
        self.dropout = nn.Dropout(0.0 if stacked else rate)

    def forward(self, windows: Tensor) -> Tensor:
        _, (hidden, _) = self.lstm(self.embed(windows).transpose(0, 1))
        last: Tensor = self.dropout(hidden[-1])
        return last
