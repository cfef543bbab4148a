"""What the engines are built from, kept on disk to spare commands PennyLane and the expanding."""

import hashlib
import inspect
import json
import pickle
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from config.files import replacing
from models.circuits import expansion_kernels, library
from models.circuits.circuit import Circuit
from models.circuits.jit import cache_folder
from models.circuits.pauli import Factor, Polynomial, expand
from models.circuits.recording import Gate, record, without_hadamards

_MIN_TERMS, _MAX_TERMS = 500, 100_000
_AMPLITUDE_STEPS_PER_TERM = 4  # measured: what a state vector does in the time of one term


class Plan(NamedTuple):
    """A circuit's gates, and its expansion if that is cheaper than a state vector."""

    gates: list[Gate]
    polynomials: list[Polynomial] | None


def make_plan(circuit: Circuit) -> Plan | None:
    """None if the circuit is not made of rotations linear in its parameters."""
    if (recorded := record(circuit)) is None:
        return None
    gates = without_hadamards(recorded)
    amplitudes = 1 << circuit.n_qubits * (2 if circuit.noise else 1)
    break_even = len(gates) * amplitudes // _AMPLITUDE_STEPS_PER_TERM
    budget = min(max(break_even, _MIN_TERMS), _MAX_TERMS)
    return Plan(gates, expand(gates, circuit.measured, budget))


def cached_plan(circuit: Circuit) -> Plan | None:
    """What `make_plan` returns, from beside the compiled kernels where that is safe."""
    if (path := _path(circuit)) is None:
        return make_plan(circuit)
    with suppress(OSError, ValueError):  # a missing or damaged file is made again
        return _from_json(*json.loads(path.read_bytes()))
    if (plan := make_plan(circuit)) is not None:
        terms = [list(one.items()) for one in plan.polynomials or ()] or None
        with suppress(OSError), replacing(path) as scratch:
            scratch.write_text(json.dumps([plan.gates, terms]))
    return plan


def _from_json(gates: Any, terms: Any) -> Plan:
    polynomials = terms and [
        {tuple(Factor(*factor) for factor in monomial): value for monomial, value in output}
        for output in terms
    ]
    return Plan([Gate(name, tuple(wires), *angle) for name, wires, *angle in gates], polynomials)


def _path(circuit: Circuit) -> Path | None:
    """A name that changes with all that shapes the plan, which is known for the library alone."""
    folder = cache_folder(expansion_kernels.values)
    if folder is None or inspect.getmodule(getattr(circuit.function, "func", None)) is not library:
        return None
    digest = hashlib.sha256(pickle.dumps(circuit))
    for part in (library, Circuit, record, expand, Plan):
        digest.update(Path(inspect.getfile(part)).read_bytes())
    return folder / f"{circuit.name}-{digest.hexdigest()[:32]}.json"
