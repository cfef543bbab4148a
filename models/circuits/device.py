"""The engine that hands a circuit to PennyLane: the reference, and the way to any other device."""

from typing import Any

import torch

from config.errors import SettingsError
from models.circuits.circuit import Circuit
from models.circuits.engine import Engine
from models.circuits.memory import require_memory

_AMPLITUDES_PER_CALL = 2**20
_STATE_COPIES = 8
_DENSE_SIMULATORS = {"default.qubit": 1, "lightning.qubit": 1, "default.mixed": 2}  # bits per qubit


class PennyLaneEngine(Engine):
    """Runs the circuit's own function on a PennyLane device, exactly or with finite shots."""

    def __init__(self, circuit: Circuit, device: Any, shots: int | None = None) -> None:
        self.circuit = circuit
        self.device = device
        self.shots = shots

    def run(self, inputs: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        circuit = self.circuit
        if not len(inputs):
            return inputs.new_empty(0, circuit.n_outputs)
        rows_per_call = _AMPLITUDES_PER_CALL >> circuit.n_qubits * (2 if circuit.noise else 1)
        # In double precision, because PennyLane's checks of probabilities assume it.
        samples, angles = inputs.double(), weights.double()
        if not torch.is_grad_enabled():
            samples, angles = samples.detach(), angles.detach()
        parts = samples.split(max(rows_per_call, 1) if circuit.broadcasts else 1)
        outputs = [self._execute(part.squeeze(0), angles) for part in parts]
        return torch.cat(outputs).to(inputs.dtype)

    def _execute(self, samples: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        import pennylane as qml

        tape = self.circuit.tape(samples, weights, self.shots)
        tape.trainable_params = qml.math.get_trainable_indices(tape.get_parameters(False))
        method = "best" if tape.trainable_params else None
        if method and self.shots and tape.batch_size:  # parameter shifts cannot broadcast
            return torch.cat([self._execute(sample, weights) for sample in samples])
        try:
            (result,) = qml.execute([tape], self.device, diff_method=method)
        except (qml.exceptions.DeviceError, qml.exceptions.QuantumFunctionError) as error:
            raise SettingsError(
                f"{self.device.name} cannot run {self.circuit.name}: {error}",
                "Choose another device. Noise needs one like default.mixed.",
            ) from error
        columns = result if self.circuit.n_outputs > 1 else [result]
        rows = samples.shape[:-1].numel()
        return torch.stack([torch.as_tensor(c).reshape(-1).expand(rows) for c in columns], dim=1)


def open_device(circuit: Circuit, name: str | None = None, seed: int = 0) -> Any:
    """A PennyLane device for the circuit: by default, the built-in simulator that can run it."""
    import pennylane as qml

    name = name or ("default.mixed" if circuit.noise else "default.qubit")
    if bits_per_qubit := _DENSE_SIMULATORS.get(name):
        require_memory(circuit, _STATE_COPIES << bits_per_qubit * circuit.n_qubits)
    try:
        try:
            return qml.device(name, wires=circuit.n_qubits, seed=seed)
        except TypeError:  # hardware, and some simulators, take no seed
            return qml.device(name, wires=circuit.n_qubits)
    except (qml.exceptions.DeviceError, ImportError, TypeError) as error:
        raise SettingsError(
            f"PennyLane cannot open the device {name}: {error}",
            "Install its plugin, or use default.qubit, default.mixed or lightning.qubit.",
        ) from error
