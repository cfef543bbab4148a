"""What can be done with the circuits of a trained network: run them elsewhere, draw, export."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from torch import nn

from config.errors import PolicyError, SettingsError
from models.circuits.compiler import compile_circuit
from models.circuits.device import PennyLaneEngine, open_device
from models.circuits.layer import CircuitLayer
from models.circuits.recording import CONSTANT, Gate, record

_QASM_NAMES = {"RX": "rx", "RY": "ry", "RZ": "rz", "CNOT": "cx", "Hadamard": "h"}


def circuit_layers(network: nn.Module) -> dict[str, CircuitLayer]:
    """A network's circuits, by their names in it. A classical network has none."""
    return {
        name or layer.circuit.name: layer
        for name, layer in network.named_modules()
        if isinstance(layer, CircuitLayer)
    }


def run_on(
    network: nn.Module,
    device: Any = None,
    shots: int | None = None,
    noise: float = 0.0,
    seed: int = 0,
) -> None:
    """Change, in place, how every circuit of a network is run. The defaults restore the engine.

    Args:
        device: A PennyLane device or its name. Unset, the fastest way to run the rest is taken.
        shots: Measurements behind each expectation. Unset, expectations are exact.
        noise: The probability of a depolarising error on each wire after each gate.
        seed: Seeds the shots of a device that is opened here.
    """
    if shots is not None and not 1 <= shots <= 10**6:
        raise SettingsError(f"shots is {shots}.", "Give a number from 1 to 1,000,000.")
    if not 0 <= noise <= 1:
        raise SettingsError(f"noise is {noise}.", "Give a probability from 0 to 1.")
    layers = circuit_layers(network).values()
    if not layers:
        raise PolicyError("This network has no quantum circuit.", "Choose a quantum policy.")
    engines = []
    for offset, layer in enumerate(layers):
        circuit = replace(layer.circuit, noise=noise)
        if device is None and shots is None:
            engines.append(compile_circuit(circuit))
        elif device is None or isinstance(device, str):
            opened = open_device(circuit, device, seed * len(layers) + offset)
            engines.append(PennyLaneEngine(circuit, opened, shots))
        else:
            engines.append(PennyLaneEngine(circuit, device, shots))
    for layer, engine in zip(layers, engines, strict=True):  # all or, after a refusal, none
        layer.engine = engine


def draw(network: nn.Module) -> dict[str, str]:
    """A text drawing of each circuit, with its trained angles. An input is drawn as x."""
    import pennylane as qml

    return {
        name: qml.drawer.tape_text(
            layer.circuit.tape(np.full(layer.circuit.n_inputs, np.nan), _weights(layer)),
            wire_order=range(layer.circuit.n_qubits),
            decimals=2,
        ).replace("(nan)", "(x)──")
        for name, layer in circuit_layers(network).items()
    }


def to_openqasm(network: nn.Module) -> dict[str, str]:
    """Each circuit as an OpenQASM 2.0 program, with its trained angles written in.

    The program defines a gate whose parameters `x0, x1, ...` are the circuit's inputs, applies it
    with zeros, and measures. PennyLane's own exporter could only fix the inputs.
    """
    return {name: _program(layer) for name, layer in circuit_layers(network).items()}


def _weights(layer: CircuitLayer) -> Any:
    return layer.weights.detach().double().numpy()


def _program(layer: CircuitLayer) -> str:
    circuit = layer.circuit
    gates = record(replace(circuit, noise=0.0))
    if gates is None or any(gate.name not in _QASM_NAMES for gate in gates):
        raise PolicyError(
            f"{circuit.name} cannot be written as rotations and CNOTs with its inputs left open.",
            "Export it for fixed inputs with pennylane.to_openqasm.",
        )
    inputs = [f"x{index}" for index in range(circuit.n_inputs)]
    wires, weights = range(circuit.n_qubits), _weights(layer)
    lines = [
        "OPENQASM 2.0;",
        'include "qelib1.inc";',
        f"gate trained({', '.join(inputs)}) {', '.join(f'q{wire}' for wire in wires)} {{",
        *(f"  {_statement(gate, inputs, weights)}" for gate in gates),
        "}",
        f"qreg q[{circuit.n_qubits}];",
        f"creg c[{circuit.n_outputs}];",
        f"trained({', '.join('0' for _ in inputs)}) {', '.join(f'q[{wire}]' for wire in wires)};",
        *(f"measure q[{wire}] -> c[{bit}];" for bit, wire in enumerate(circuit.measured)),
    ]
    return "\n".join(lines) + "\n"


def _statement(gate: Gate, inputs: Sequence[str], weights: Sequence[float]) -> str:
    if gate.name in ("CNOT", "Hadamard"):
        angle = ""
    elif 0 <= gate.parameter < len(inputs):
        factor = "" if gate.scale == 1 else f"{_real(gate.scale)}*"
        angle = f"({factor}{inputs[gate.parameter]})"
    else:
        weight = 1.0 if gate.parameter == CONSTANT else weights[gate.parameter - len(inputs)]
        angle = f"({_real(gate.scale * weight)})"
    return f"{_QASM_NAMES[gate.name]}{angle} {', '.join(f'q{wire}' for wire in gate.wires)};"


def _real(value: float) -> str:
    return np.format_float_positional(value, trim="0")  # OpenQASM 2 refuses `1e-05`
