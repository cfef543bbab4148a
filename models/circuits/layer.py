"""A circuit as a torch layer, and the controls that can stand in its place."""

import torch
from torch import nn

from config.circuit import CircuitSettings
from models.circuits.circuit import Circuit
from models.circuits.compiler import compile_circuit
from models.circuits.library import CircuitFamily


class CircuitLayer(nn.Module):
    """Maps `(..., n_inputs)` angles to `(..., n_outputs)` expectations in [-1, 1].

    Its whole state is one flat vector, `weights`, which is a buffer when it is not trainable.
    """

    weights: torch.Tensor

    def __init__(self, circuit: Circuit, trainable: bool = True) -> None:
        super().__init__()
        self.circuit = circuit
        self.engine = compile_circuit(circuit)
        weights = _initial_weights(circuit)
        self.weights = nn.Parameter(weights) if trainable else nn.Buffer(weights)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        circuit, weights, shape = self.circuit, self.weights, inputs.shape
        # The kernels do not check their bounds.
        if shape[-1] != circuit.n_inputs or weights.numel() != circuit.n_weights:
            raise ValueError(
                f"{circuit.name} takes {circuit.n_inputs} inputs and {circuit.n_weights} weights, "
                f"not {shape[-1]} and {weights.numel()}."
            )
        if inputs.dtype is not weights.dtype:  # as under autocast
            inputs = inputs.to(weights.dtype)
        if len(shape) == 2:
            return self.engine.run(inputs, weights)
        outputs = self.engine.run(inputs.reshape(-1, shape[-1]), weights)
        return outputs.reshape(*shape[:-1], circuit.n_outputs)


class ClassicalLayer(nn.Module):
    """The classical control: a circuit's shape and range, with as many weights as affect it.

    Each stage is `tanh(x + xW)`. Weights fill W one diagonal at a time, and start another stage
    when it is full. Where the circuit has fewer outputs than inputs, neighbours are averaged.
    """

    places: torch.Tensor

    def __init__(self, circuit: Circuit) -> None:
        super().__init__()
        self.circuit = circuit
        size, count = circuit.n_inputs, count_effective_weights(circuit)
        # Drawing all of the circuit's weights leaves later layers as they are on the same seed.
        self.weights = nn.Parameter(_initial_weights(circuit)[:count].clone())
        self.n_stages = max(1, -(-count // size**2))
        order = torch.arange(count)
        stage, diagonal, row = order // size**2, order // size % size, order % size
        places = (stage * size + row) * size + (row + diagonal) % size
        self.places = nn.Buffer(places, persistent=False)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        size, n_outputs = self.circuit.n_inputs, self.circuit.n_outputs
        identities = torch.eye(size, dtype=self.weights.dtype).repeat(self.n_stages, 1, 1)
        stages = identities.view(-1).index_add(0, self.places, self.weights)
        hidden = inputs
        for matrix in stages.view(-1, size, size):
            hidden = torch.tanh(hidden @ matrix)
        return hidden if n_outputs == size else hidden.unflatten(-1, (n_outputs, -1)).mean(-1)


def build_layer(family: CircuitFamily, settings: CircuitSettings) -> CircuitLayer | ClassicalLayer:
    """The layer of one of the library's circuits, or the control that the settings ask for."""
    circuit = family(settings.qubits, settings.depth, settings.kind != "unentangled")
    if settings.kind == "classical":
        return ClassicalLayer(circuit)
    return CircuitLayer(circuit, trainable=settings.kind != "frozen")


def count_effective_weights(circuit: Circuit) -> int:
    """How many weights can change an output: those with a gradient at a generic point."""
    generator = torch.Generator().manual_seed(0)
    inputs, weights, upstream = (
        torch.randn(shape, generator=generator, dtype=torch.float64)
        for shape in [(4, circuit.n_inputs), (circuit.n_weights,), (4, circuit.n_outputs)]
    )
    with torch.inference_mode(False), torch.enable_grad():
        weights = weights.clone().requires_grad_()
        outputs = compile_circuit(circuit).run(inputs.clone(), weights)
        (gradient,) = torch.autograd.grad(outputs, weights, upstream)
    return int((gradient.abs() > 1e-12).sum())


def _initial_weights(circuit: Circuit) -> torch.Tensor:
    return circuit.initial_std * torch.randn(circuit.n_weights)
