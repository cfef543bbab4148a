"""Forward and backward passes without autograd, whose overhead is most of a five-step update."""

from typing import Protocol

import numpy as np
import torch
from torch import nn

from market.store import Floats
from models.circuits.engine import KernelEngine
from models.circuits.layer import CircuitLayer


class _Stage(Protocol):
    def forward(self, inputs: Floats) -> Floats: ...

    def backward(self, inputs: Floats, outputs: Floats, upstream: Floats) -> Floats:
        """Write the gradients of the stage's own weights, and return those of its inputs."""


def _views(weights: torch.Tensor) -> tuple[Floats, Floats]:
    """The weights and their gradient. A frozen circuit's gradient goes nowhere."""
    gradient = torch.empty_like(weights) if weights.grad is None else weights.grad
    return weights.detach().numpy(), gradient.numpy()


class _Linear:
    def __init__(self, layer: nn.Linear) -> None:
        self._matrix, self._for_matrix = _views(layer.weight)
        self._bias, self._for_bias = _views(layer.bias)

    def forward(self, inputs: Floats) -> Floats:
        outputs: Floats = inputs.dot(self._matrix.T)
        outputs += self._bias
        return outputs

    def backward(self, inputs: Floats, outputs: Floats, upstream: Floats) -> Floats:
        upstream.T.dot(inputs, out=self._for_matrix)
        np.add.reduce(upstream, out=self._for_bias)
        downstream: Floats = upstream.dot(self._matrix)
        return downstream


class _Tanh:
    def forward(self, inputs: Floats) -> Floats:
        return np.tanh(inputs)

    def backward(self, inputs: Floats, outputs: Floats, upstream: Floats) -> Floats:
        return upstream - upstream * outputs * outputs


class _Kernels:
    def __init__(self, engine: KernelEngine, weights: torch.Tensor) -> None:
        self._engine = engine
        self._weights, self._for_weights = _views(weights)

    def forward(self, inputs: Floats) -> Floats:
        return self._engine.values(inputs, self._weights)

    def backward(self, inputs: Floats, outputs: Floats, upstream: Floats) -> Floats:
        downstream, self._for_weights[:] = self._engine.gradients(inputs, self._weights, upstream)
        return downstream


class _Autograd:
    """Any other module: the classical control, or a circuit that runs on PennyLane."""

    def __init__(self, module: nn.Module) -> None:
        self._module = module

    @torch.no_grad()
    def forward(self, inputs: Floats) -> Floats:
        outputs: Floats = self._module(torch.from_numpy(inputs)).numpy()
        return outputs

    def backward(self, inputs: Floats, outputs: Floats, upstream: Floats) -> Floats:
        self._module.zero_grad(set_to_none=False)
        leaf = torch.from_numpy(inputs).requires_grad_()
        self._module(leaf).backward(torch.from_numpy(upstream))
        return _views(leaf)[1]


def _stage(module: nn.Module) -> _Stage:
    match module:
        case nn.Linear():
            return _Linear(module)
        case nn.Tanh():
            return _Tanh()
        case CircuitLayer(engine=KernelEngine() as engine):
            return _Kernels(engine, module.weights)
    return _Autograd(module)


class Tower:
    """Runs a flattened `nn.Sequential` on its own memory, and writes to its own gradients."""

    def __init__(self, modules: nn.Sequential) -> None:
        self._stages = [_stage(module) for module in modules]
        self._flow: list[Floats] = []

    def forward(self, inputs: Floats) -> Floats:
        self._flow = flow = [inputs]
        for stage in self._stages:
            flow.append(stage.forward(flow[-1]))
        return flow[-1]

    def backward(self, upstream: Floats) -> None:
        """Set the gradients of `sum(upstream * outputs)` for the last forward pass."""
        outputs = self._flow.pop()
        for stage in reversed(self._stages):
            inputs = self._flow.pop()
            upstream, outputs = stage.backward(inputs, outputs, upstream), inputs
