"""The LSTM backbone."""

from torch import Tensor, nn

from config.backbone import BackboneSettings
from config.circuit import CircuitSettings
from models.backbones.dropout import Dropout


class Lstm(nn.Module):
    """A linear map to the width, stacked LSTM layers, and the last hidden state.

    Dropout acts between the layers, or after the only one.
    """

    def __init__(
        self, settings: BackboneSettings, n_features: int, window: int, circuit: CircuitSettings
    ) -> None:
        super().__init__()
        width = settings.width
        # A map to more columns adds nothing to the LSTM's own input weights.
        self.embed = nn.Linear(n_features, width) if n_features > width else nn.Identity()
        self.first = nn.LSTM(min(n_features, width), width)
        self.later = nn.ModuleList(nn.LSTM(width, width) for _ in range(settings.n_layers - 1))
        self.dropout = Dropout(settings.dropout_rate)

    def forward(self, windows: Tensor) -> Tensor:
        steps, _ = self.first(self.embed(windows).transpose(0, 1))
        for layer in self.later:
            steps, _ = layer(self.dropout(steps))
        last: Tensor = steps[-1] if self.later else self.dropout(steps[-1])
        return last
