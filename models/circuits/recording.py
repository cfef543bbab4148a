"""Turns a PennyLane function into a list of rotations and CNOTs with symbolic angles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from numbers import Real
from typing import Any, NamedTuple, NoReturn

import numpy as np

from models.circuits.circuit import Circuit

CONSTANT = -1
"""The `parameter` of a gate whose angle is fixed."""

NOISE = "DepolarizingChannel"
_ROTATIONS = ("RX", "RY", "RZ")
_WITHOUT_EFFECT = ("GlobalPhase", "Identity", "Barrier")


class Gate(NamedTuple):
    """A rotation by `scale` times a parameter, a CNOT, a Hadamard, or noise of `scale`.

    Parameters are numbered through the inputs and then through the weights.
    """

    name: str
    wires: tuple[int, ...]
    parameter: int = CONSTANT
    scale: float = 0.0


class _Linear:
    """A linear combination of parameters. Any other use of it raises, and none gives a value."""

    def __init__(self, scales: dict[int, float]) -> None:
        self.scales = scales

    @staticmethod
    def of(value: Any) -> _Linear:
        value = np.asarray(value).item()
        return value if isinstance(value, _Linear) else _Linear({CONSTANT: float(value)})

    def __add__(self, other: Any) -> _Linear:
        if np.ndim(other):
            return NotImplemented
        mine, theirs = self.scales, _Linear.of(other).scales
        return _Linear({key: mine.get(key, 0.0) + theirs.get(key, 0.0) for key in mine | theirs})

    def __mul__(self, factor: Any) -> _Linear:
        if not isinstance(factor, Real):
            return NotImplemented
        return _Linear({key: scale * float(factor) for key, scale in self.scales.items()})

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> _Linear:
        return self * -1

    def __sub__(self, other: Any) -> _Linear:
        return self.__add__(other * -1)

    def __rsub__(self, other: Any) -> _Linear:
        return (-self).__add__(other)

    def __truediv__(self, divisor: Any) -> _Linear:
        return self * (1 / float(divisor))

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError("The circuit branches on the value of a parameter.")

    __bool__ = __eq__ = _refuse


def record(circuit: Circuit) -> list[Gate] | None:
    """The circuit's gates, or None if it is not made of rotations linear in its parameters."""
    count = circuit.n_inputs + circuit.n_weights
    symbols = np.array([_Linear({parameter: 1.0}) for parameter in range(count)], dtype=object)
    try:
        tape = circuit.tape(symbols[: circuit.n_inputs], symbols[circuit.n_inputs :])
        gates = [gate for operation in tape.operations for gate in _lower(operation)]
    except Exception:
        # Arbitrary code ran on symbols. PennyLane runs it on numbers and reports any real fault.
        return None
    wires = {wire for gate in gates for wire in gate.wires}.union(circuit.measured)
    return gates if wires <= set(range(circuit.n_qubits)) else None


def without_hadamards(gates: Sequence[Gate]) -> list[Gate]:
    """The same circuit, up to a global phase, with each Hadamard written as two rotations."""
    result = []
    for gate in gates:
        if gate.name == "Hadamard":
            result += [Gate("RZ", gate.wires, scale=np.pi), Gate("RY", gate.wires, scale=np.pi / 2)]
        else:
            result.append(gate)
    return result


def _lower(operation: Any) -> Iterator[Gate]:
    import pennylane as qml

    name, wires = operation.name, tuple(operation.wires)
    if name in _ROTATIONS:
        # A rotation by a sum is one rotation per summand.
        for parameter, scale in _Linear.of(operation.data[0]).scales.items():
            yield Gate(name, wires, parameter, scale)
    elif name in ("CNOT", "Hadamard"):
        yield Gate(name, wires)
    elif name == NOISE:
        yield Gate(name, wires, scale=float(operation.data[0]))
    elif isinstance(operation, qml.operation.StatePrepBase):
        raise TypeError("State preparations decompose correctly only at the start of a circuit.")
    elif name not in _WITHOUT_EFFECT:
        with qml.QueuingManager.stop_recording():
            parts = operation.decomposition()
        for part in parts:
            yield from _lower(part)
