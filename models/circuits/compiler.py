"""Chooses the cheapest engine that runs a circuit exactly."""

from functools import lru_cache

from models.circuits.circuit import Circuit
from models.circuits.device import PennyLaneEngine, open_device
from models.circuits.engine import Engine
from models.circuits.expansion import Expansion
from models.circuits.memory import require_memory
from models.circuits.pauli import expand
from models.circuits.recording import NOISE, without_hadamards
from models.circuits.recording_cache import recorded_gates
from models.circuits.statevector import StateVector

_MIN_TERMS, _MAX_TERMS = 500, 100_000
_AMPLITUDE_STEPS_PER_TERM = 4  # measured: what a state vector does in the time of one term


@lru_cache(maxsize=64)
def compile_circuit(circuit: Circuit) -> Engine:
    """An expansion if it is short, else a state vector, and PennyLane for what neither can run.

    Raises:
        SettingsError: The circuit does not expand, and its state would not fit in memory.
    """
    recorded = recorded_gates(circuit)
    if recorded is not None:
        gates = without_hadamards(recorded)
        amplitudes = 1 << circuit.n_qubits * (2 if circuit.noise else 1)
        break_even = len(gates) * amplitudes // _AMPLITUDE_STEPS_PER_TERM
        budget = min(max(break_even, _MIN_TERMS), _MAX_TERMS)
        if polynomials := expand(gates, circuit.measured, budget):
            return Expansion(polynomials, circuit.n_inputs)
        if all(gate.name != NOISE for gate in gates):
            require_memory(circuit, amplitudes=3 << circuit.n_qubits)  # state, adjoint, next state
            return StateVector(gates, circuit)
    return PennyLaneEngine(circuit, open_device(circuit))
