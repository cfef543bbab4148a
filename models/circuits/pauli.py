"""Expands a circuit's outputs into sums of products of sines and cosines.

Each measured Z is pulled backwards through the gates as a sum of Pauli strings. A CNOT maps one
string to another. A rotation splits a string that it does not commute with in two, weighted by the
angle's cosine and sine. On the all-zero state only strings of I and Z are left.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from models.circuits.recording import CONSTANT, NOISE, Gate


class Factor(NamedTuple):
    """The sine or cosine of `scale` times a parameter."""

    parameter: int
    scale: float
    is_sine: bool


Monomial = tuple[Factor, ...]
Polynomial = dict[Monomial, float]
_String = tuple[int, int]  # masks of the wires that hold X or Y, and Z or Y
_Observable = dict[_String, Polynomial]

_ROUNDING = 1e-14  # what is left of cos(pi / 2)
_BITS = {"RX": (1, 0), "RY": (1, 1), "RZ": (0, 1)}
_CYCLIC = {((1, 0), (1, 1)), ((1, 1), (0, 1)), ((0, 1), (1, 0))}  # XY, YZ and ZX


def expand(gates: Sequence[Gate], measured: Sequence[int], budget: int) -> list[Polynomial] | None:
    """One polynomial per measured wire, or None once that needs more than `budget` terms."""
    gates = _encoding_first(gates)
    first_gate = {wire: at for at, gate in reversed(list(enumerate(gates))) for wire in gate.wires}
    outputs = []
    for wire in measured:
        observable: _Observable = {(0, 1 << wire): {(): 1.0}}
        light_cone = {wire}
        for at, gate in reversed(list(enumerate(gates))):
            if light_cone.isdisjoint(gate.wires):
                continue
            light_cone.update(gate.wires)
            observable = _pull_through(gate, observable)
            # X and Y average to zero on a wire that no earlier gate touches.
            if untouched := sum(1 << w for w in gate.wires if first_gate[w] == at):
                observable = {s: terms for s, terms in observable.items() if not s[0] & untouched}
            if sum(map(len, observable.values())) > budget:
                return None
        total: Polynomial = defaultdict(float)
        for terms in observable.values():
            for monomial, coefficient in terms.items():
                total[tuple(sorted(monomial))] += coefficient
        outputs.append({m: value for m, value in total.items() if abs(value) > _ROUNDING})
        budget -= len(outputs[-1])
    return outputs


def split(monomial: Monomial, boundary: int) -> tuple[Monomial, Monomial]:
    """The factors of parameters below `boundary`, and the others renumbered from zero."""
    below = tuple(factor for factor in monomial if factor.parameter < boundary)
    rest = monomial[len(below) :]  # monomials are sorted
    return below, renumbered(rest, -boundary)


def renumbered(monomial: Monomial, offset: int) -> Monomial:
    return tuple(Factor(at + offset, scale, is_sine) for at, scale, is_sine in monomial)


def _encoding_first(gates: Sequence[Gate]) -> list[Gate]:
    """Group each wire's gates before its first CNOT, so that doomed strings are dropped early."""
    entangled: set[int] = set()
    leading, rest = [], []
    for gate in gates:
        if gate.name == "CNOT":
            entangled.update(gate.wires)
        if gate.wires[0] in entangled:
            rest.append(gate)
        else:
            leading.append(gate)
    return sorted(leading, key=lambda gate: gate.wires) + rest


def _pull_through(gate: Gate, observable: _Observable) -> _Observable:
    pulled: _Observable = {}
    for string, terms in observable.items():
        for image, multiplier, factors in _images(gate, string):
            if abs(multiplier) < _ROUNDING:
                continue
            if multiplier == 1 and not factors and image not in pulled:
                pulled[image] = terms  # a string with one image: nothing else reads its terms
                continue
            target = pulled.setdefault(image, {})
            for monomial, coefficient in terms.items():
                product = monomial + factors
                target[product] = target.get(product, 0.0) + multiplier * coefficient
    return pulled


def _images(gate: Gate, string: _String) -> list[tuple[_String, float, Monomial]]:
    """The strings that this one becomes before the gate, each with a number and factors."""
    (x, z), wire = string, gate.wires[0]
    pauli = (x >> wire & 1, z >> wire & 1)
    if gate.name == "CNOT":
        target = gate.wires[1]
        target_x, target_z = x >> target & 1, z >> target & 1
        flips = pauli[0] and target_z and target_x == pauli[1]
        return [((x ^ pauli[0] << target, z ^ target_z << wire), -1.0 if flips else 1.0, ())]
    if gate.name == NOISE:
        return [(string, 1 - 4 * gate.scale / 3 if any(pauli) else 1.0, ())]
    axis = _BITS[gate.name]
    if pauli in ((0, 0), axis):
        return [(string, 1.0, ())]
    turned = (x ^ axis[0] << wire, z ^ axis[1] << wire)
    sign = -1.0 if (axis, pauli) in _CYCLIC else 1.0
    if gate.parameter == CONSTANT:
        return [(turned, sign * math.sin(gate.scale), ()), (string, math.cos(gate.scale), ())]
    cosine, sine = (Factor(gate.parameter, gate.scale, is_sine) for is_sine in (False, True))
    return [(turned, sign, (sine,)), (string, 1.0, (cosine,))]
