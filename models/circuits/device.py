"""The engine that hands a circuit to PennyLane: the reference, and the way to any other device."""

from typing import Any

import torch

from models.circuits.circuit import Circuit
from models.circuits.engine import Engine

_AMPLITUDES_PER_CALL = 2**20


class PennyLaneEngine(Engine):
    """Runs the circuit's own function on a PennyLane device, exactly or with finite shots."""

    def __init__(self, circuit: Circuit, device: Any, shots: int | None = None) -> None:
        self.circuit = circuit
        self.device = device
        self.shots = shots

    def run(self, inputs: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        import pennylane as qml

        circuit = self.circuit
        if not len(inputs):
            return inputs.new_empty(0, circuit.n_outputs)
        rows_per_call = _AMPLITUDES_PER_CALL >> circuit.n_qubits * (2 if circuit.noise else 1)
        # In double precision, because PennyLane's checks of probabilities assume it.
        samples, angles = inputs.double(), weights.double()
        batched = circuit.broadcasts and rows_per_call > 1
        outputs = []
        for part in samples.split(rows_per_call) if batched else samples:
            tape = circuit.tape(part, angles, self.shots)
            tape.trainable_params = qml.math.get_trainable_indices(tape.get_parameters(False))
            method = "best" if torch.is_grad_enabled() else None
            (result,) = qml.execute([tape], self.device, diff_method=method, interface="torch")
            columns = result if circuit.n_outputs > 1 else [result]
            shape = part.shape[:-1].numel()
            outputs.append(torch.stack([c.reshape(-1).expand(shape) for c in columns], dim=1))
        return torch.cat(outputs).to(inputs.dtype)
