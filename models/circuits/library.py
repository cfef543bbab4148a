"""The papers' circuits.

PennyLane takes seconds to import, so each function imports it when it is recorded. A worker
process that receives a compiled layer never does.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

from config.circuit import CircuitSettings
from config.errors import SettingsError
from models.circuits.circuit import Circuit

Pairs = tuple[tuple[int, int], ...]
CircuitFamily = Callable[[int, int, bool], Circuit]
"""Makes a circuit from its qubits, its depth and whether it keeps its CNOTs."""


def _a3c_gates(qubits: int, depth: int, cnots: Pairs, inputs: Any, weights: Any) -> None:
    import pennylane as qml

    for wire in range(qubits):
        qml.Hadamard(wire)
        qml.RY(inputs[..., wire], wire)
    for layer in weights.reshape(depth, qubits, 2):
        for pair in cnots:
            qml.CNOT(pair)
        for wire in range(qubits):
            qml.RY(layer[wire, 0], wire)
            qml.RZ(layer[wire, 1], wire)


def _qnn_gates(qubits: int, depth: int, cnots: Pairs, inputs: Any, weights: Any) -> None:
    import pennylane as qml

    for wire in range(qubits):
        qml.RX(inputs[..., wire], wire)
        qml.RZ(inputs[..., wire], wire)
    for layer in weights.reshape(depth, qubits):
        for wire in range(qubits):
            qml.RY(layer[wire], wire)
        for pair in cnots:
            qml.CNOT(pair)


def _qrwkv_gates(qubits: int, depth: int, cnots: Pairs, inputs: Any, weights: Any) -> None:
    import pennylane as qml

    for wire in range(qubits):
        qml.RX(inputs[..., wire], wire)
    for layer in weights.reshape(depth, qubits):
        for wire in range(qubits):
            qml.RX(layer[wire], wire)
        for pair in cnots:
            qml.CNOT(pair)


def _chain(qubits: int) -> Pairs:
    return tuple((wire, wire + 1) for wire in range(qubits - 1))


def _ring(qubits: int) -> Pairs:
    return (*_chain(qubits), (qubits - 1, 0))


def _layered(
    name: str, gates: Callable[..., None], qubits: int, depth: int, cnots: Pairs, **overrides: Any
) -> Circuit:
    """One input and one output per wire, and one weight per wire and layer."""
    fields: dict[str, Any] = {"n_weights": qubits * depth, "measured": tuple(range(qubits))}
    function = partial(gates, qubits, depth, cnots)
    return Circuit(name, function, qubits, n_inputs=qubits, broadcasts=True, **fields | overrides)


@cache
def a3c(qubits: int = 8, depth: int = 2, entangled: bool = True) -> Circuit:
    """Hadamard and RY encoding, then layers of brick-pattern CNOTs and trainable RY and RZ."""
    chain = _chain(qubits) if entangled else ()
    bricks = chain[::2] + chain[1::2]
    return _layered(
        "a3c", _a3c_gates, qubits, depth, bricks, n_weights=2 * qubits * depth, initial_std=0.01
    )


@cache
def qnn(qubits: int = 4, depth: int = 2, entangled: bool = True) -> Circuit:
    """RX and RZ encoding, then layers of trainable RY and a ring of CNOTs."""
    return _layered("qnn", _qnn_gates, qubits, depth, _ring(qubits) if entangled else ())


@cache
def qrwkv(qubits: int = 4, depth: int = 2, entangled: bool = True) -> Circuit:
    """RX encoding, then layers of trainable RX and a ring of CNOTs."""
    return _layered("qrwkv", _qrwkv_gates, qubits, depth, _ring(qubits) if entangled else ())


@cache
def qasa(qubits: int = 4, depth: int = 2, entangled: bool = True) -> Circuit:
    """A query on the first half of the wires and a key on the rest, measured on the last wire.

    The gates are the QNN's with a chain of CNOTs, which carries every wire into the measured one.
    """
    if qubits % 2:
        raise SettingsError(
            f"qasa gives half of its qubits to the query and half to the key, but has {qubits}.",
            "Choose an even number of qubits.",
        )
    chain = _chain(qubits) if entangled else ()
    return _layered("qasa", _qnn_gates, qubits, depth, chain, measured=(qubits - 1,))


def resting_angle(settings: CircuitSettings) -> float:
    """Where the inputs of `qnn` and `qasa` should be centred at the start of training.

    Their outputs do not change when all inputs change sign, so at zero they have no slope. The
    classical control is steepest there.
    """
    return 0.0 if settings.kind == "classical" else 0.8
