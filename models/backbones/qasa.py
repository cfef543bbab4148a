"""The quantum adaptive self-attention backbone: an encoder whose scores come from a circuit."""

from torch import Tensor, nn

from config.backbone import BackboneSettings
from config.circuit import CircuitSettings
from models.backbones.heads import split_heads
from models.backbones.transformer import Encoder
from models.circuits import library
from models.circuits.layer import build_layer
from models.circuits.pairs import all_pairs


class CircuitScores(nn.Module):
    """Attention scores in [0, 1], as `(batch, heads, queries, steps)`.

    A score is the probability of measuring 0 after the circuit has encoded a query and a key. The
    heads have their own queries and keys, and share the circuit.
    """

    def __init__(self, width: int, heads: int, circuit: CircuitSettings) -> None:
        super().__init__()
        self.heads = heads
        self.circuit = build_layer(library.qasa, circuit)
        self.query = nn.Linear(width, heads * circuit.qubits // 2)
        self.key = nn.Linear(width, heads * circuit.qubits // 2)
        for angles in (self.query, self.key):
            nn.init.constant_(angles.bias, library.resting_angle(circuit))

    def forward(self, asking: Tensor, steps: Tensor) -> Tensor:
        queries = split_heads(self.query(asking), self.heads)
        keys = split_heads(self.key(steps), self.heads)
        return (1 + all_pairs(self.circuit, queries, keys)) / 2


def qasa(
    settings: BackboneSettings, n_features: int, window: int, circuit: CircuitSettings
) -> Encoder:
    """The encoder with quantum attention. As in the paper, scores are summed without a softmax."""
    encoder = Encoder(
        settings, n_features, window, lambda: CircuitScores(settings.width, settings.heads, circuit)
    )
    # A softmax's weights sum to 1 and these to about half the window, so values start smaller.
    for layer in encoder.layers:
        layer.get_parameter("value.weight").data *= min(1.0, 2 / window)
    return encoder
