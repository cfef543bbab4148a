"""Other simulators, each set up to give a circuit's outputs and all their gradients in float32."""

from collections.abc import Callable
from typing import Any

import jax
import numpy as np
import pennylane as qml
import tensorcircuit
import torch

from models.circuits.circuit import Circuit
from models.circuits.recording import record

Pass = Callable[[], tuple[Any, Any, Any]]
"""Returns the outputs, and the gradients of their sum for the inputs and for the weights."""

Peer = Callable[[Circuit, torch.Tensor, torch.Tensor], Pass]


def torch_pass(layer: Callable[..., Any], inputs: torch.Tensor, weights: torch.Tensor) -> Pass:
    def one_pass() -> tuple[Any, Any, Any]:
        outputs = layer(inputs)
        upstream = torch.ones_like(outputs)
        for_inputs, for_weights = torch.autograd.grad(outputs, (inputs, weights), upstream)
        return outputs.data, for_inputs, for_weights

    return one_pass


def tensorcircuit_jax(circuit: Circuit, inputs: torch.Tensor, weights: torch.Tensor) -> Pass:
    """One state for all outputs, which is faster than a contraction for each."""
    tensorcircuit.set_backend("jax")
    gates, size = record(circuit) or [], circuit.n_qubits
    bits = np.arange(2**size)[:, None] >> (size - 1 - np.array(circuit.measured)) & 1

    def outputs(sample: Any, angles: Any) -> Any:
        parameters, built = jax.numpy.concatenate([sample, angles]), tensorcircuit.Circuit(size)
        for name, wires, parameter, scale in gates:
            angle = {"theta": scale * parameters[parameter]} if name.startswith("R") else {}
            getattr(built, "h" if name == "Hadamard" else name.lower())(*wires, **angle)
        state = built.state()
        return (state.real**2 + state.imag**2) @ (1 - 2 * bits).astype(np.float32)

    return _jax_pass(outputs, inputs, weights)


def pennylane_jax(circuit: Circuit, inputs: torch.Tensor, weights: torch.Tensor) -> Pass:
    node = qnode(circuit, "default.qubit", interface="jax", diff_method="backprop")
    return _jax_pass(lambda *angles: jax.numpy.stack(node(*angles)), inputs, weights)


def lightning(circuit: Circuit, inputs: torch.Tensor, weights: torch.Tensor) -> Pass:
    node = qnode(circuit, "lightning.qubit", diff_method="adjoint", device_vjp=True)
    return torch_pass(lambda rows: torch.stack(node(rows, weights), dim=-1), inputs, weights)


def default_qubit(circuit: Circuit, inputs: torch.Tensor, weights: torch.Tensor) -> Pass:
    node = qnode(circuit, "default.qubit", diff_method="backprop")
    return torch_pass(lambda rows: torch.stack(node(rows, weights), dim=-1), inputs, weights)


def qnode(circuit: Circuit, device: str, interface: str = "torch", **options: Any) -> Any:
    def measured(inputs: Any, weights: Any) -> Any:
        circuit.function(inputs, weights)
        return [qml.expval(qml.Z(wire)) for wire in circuit.measured]

    return qml.QNode(measured, qml.device(device, wires=circuit.n_qubits), interface, **options)


def _jax_pass(outputs: Callable[..., Any], inputs: torch.Tensor, weights: torch.Tensor) -> Pass:
    @jax.jit
    def compiled(*angles: Any) -> Any:
        values, pull_back = jax.vjp(jax.vmap(outputs, (0, None)), *angles)
        return values, *pull_back(jax.numpy.ones_like(values))

    angles = [jax.numpy.array(tensor.detach().numpy()) for tensor in (inputs, weights)]
    return lambda: jax.block_until_ready(compiled(*angles))


FAST_PEERS: dict[str, Peer] = {
    "TensorCircuit, JAX": tensorcircuit_jax,
    "PennyLane, JAX": pennylane_jax,
    "lightning.qubit": lightning,
}
