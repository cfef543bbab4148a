"""The description of a circuit, which every engine starts from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Circuit:
    """A PennyLane function and its shape. Its outputs are the Z expectations of `measured`.

    Attributes:
        function: Applies gates to wires `0..n_qubits-1`, given a vector of inputs and a vector of
            weights. It measures nothing. Define it at module level so that it can be pickled.
        initial_std: Weights start from a normal distribution with this deviation, in radians.
        broadcasts: Whether `function` also accepts a matrix with one row of inputs per sample.
            PennyLane devices then run a batch at once instead of row by row.
        noise: The probability of a depolarising error on each wire after each gate.
    """

    name: str
    function: Callable[[Any, Any], None]
    n_qubits: int
    n_inputs: int
    n_weights: int
    measured: tuple[int, ...]
    initial_std: float = 0.5
    broadcasts: bool = False
    noise: float = 0.0

    @property
    def n_outputs(self) -> int:
        """The number of values that the circuit returns for each sample."""
        return len(self.measured)

    def tape(self, inputs: Any, weights: Any, shots: int | None = None) -> Any:
        """Record the function, its noise and its measurements on a PennyLane tape."""
        import pennylane as qml

        operations = []
        for gate in qml.tape.make_qscript(self.function)(inputs, weights).operations:
            operations.append(gate)
            if self.noise:
                operations += [qml.DepolarizingChannel(self.noise, wire) for wire in gate.wires]
        measurements = [qml.expval(qml.Z(wire)) for wire in self.measured]
        return qml.tape.QuantumScript(operations, measurements, shots=shots)
