"""Chooses the cheapest engine that runs a circuit exactly."""

from functools import lru_cache

from models.circuits.circuit import Circuit
from models.circuits.device import PennyLaneEngine
from models.circuits.engine import Engine
from models.circuits.expansion import Expansion
from models.circuits.pauli import expand
from models.circuits.recording import record


@lru_cache(maxsize=64)
def compile_circuit(circuit: Circuit) -> Engine:
    """An expansion if it is short, else PennyLane."""
    import pennylane as qml

    gates = record(circuit)
    if gates is not None and (polynomials := expand(gates, circuit.measured, 20_000)):
        return Expansion(polynomials, circuit.n_inputs)
    return PennyLaneEngine(circuit, qml.device("default.qubit", wires=circuit.n_qubits))
