"""Chooses the cheapest engine that runs a circuit exactly."""

from functools import lru_cache

from models.circuits.circuit import Circuit
from models.circuits.device import PennyLaneEngine, open_device
from models.circuits.engine import Engine
from models.circuits.expansion import Expansion
from models.circuits.memory import require_memory
from models.circuits.plan import cached_plan
from models.circuits.recording import NOISE
from models.circuits.statevector import StateVector


@lru_cache(maxsize=64)
def compile_circuit(circuit: Circuit) -> Engine:
    """An expansion if it is short, else a state vector, and PennyLane for what neither can run.

    Raises:
        SettingsError: The circuit does not expand, and its state would not fit in memory.
    """
    plan = cached_plan(circuit)
    if plan and plan.polynomials:
        return Expansion(plan.polynomials, circuit.n_inputs)
    if plan and all(gate.name != NOISE for gate in plan.gates):
        require_memory(circuit, amplitudes=3 << circuit.n_qubits)  # state, adjoint, next state
        return StateVector(plan.gates, circuit)
    return PennyLaneEngine(circuit, open_device(circuit))
