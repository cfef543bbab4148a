"""The quantum neural network backbone."""

import torch
from torch import Tensor, nn

from config.backbone import BackboneSettings
from config.circuit import CircuitSettings
from models.backbones.dropout import Dropout
from models.circuits import library
from models.circuits.layer import build_layer


class Qnn(nn.Module):
    """A linear map from the whole window to one angle per qubit, the circuit, and a map back up."""

    def __init__(
        self, settings: BackboneSettings, n_features: int, window: int, circuit: CircuitSettings
    ) -> None:
        super().__init__()
        self.angles = nn.Linear(window * n_features, circuit.qubits)
        nn.init.zeros_(self.angles.bias)
        # Neighbouring days are alike, so without this one optimiser step adds up over the window.
        self.gain = window**-0.5
        self.circuit = build_layer(library.qnn, circuit)
        self.offset = library.resting_angle(circuit)
        self.widen = nn.Linear(circuit.qubits, settings.width)
        self.dropout = Dropout(settings.dropout_rate)

    def forward(self, windows: Tensor) -> Tensor:
        angles = self.angles(windows.flatten(1)) * self.gain + self.offset
        last: Tensor = self.dropout(torch.tanh(self.widen(self.circuit(angles))))
        return last
