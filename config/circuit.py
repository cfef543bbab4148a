"""Settings of a network's quantum circuits."""

from typing import Literal

from pydantic import Field

from config.base import Frozen

CircuitKind = Literal["quantum", "classical", "unentangled", "frozen"]


class CircuitSettings(Frozen):
    """The size of a circuit, and whether a control stands in its place."""

    qubits: int = Field(default=8, ge=2, le=64, description="Wires of each circuit.")
    depth: int = Field(default=2, ge=1, le=32, description="Trainable layers of each circuit.")
    kind: CircuitKind = Field(
        default="quantum",
        description="The circuit itself, or a control: a classical layer with as many effective "
        "weights, the circuit without its CNOTs, or the circuit with its weights left untrained.",
    )
