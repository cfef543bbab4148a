"""Adam on one flat vector, which processes can share.

For networks this small, torch's optimiser costs more than the gradient does, and the first use of
it imports a compiler.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn

from market.store import Floats
from models.circuits.engine import Array
from models.circuits.jit import kernel

BETAS = (0.92, 0.999)  # the A3C authors'


def flatten(module: nn.Module) -> tuple[Array, Array]:
    """Make the module's parameters views of one vector, and their gradients views of another."""
    parameters = list(module.parameters())
    weights = nn.utils.parameters_to_vector(parameters).detach()
    gradient = torch.zeros_like(weights)
    sizes = [parameter.numel() for parameter in parameters]
    parts = zip(parameters, weights.split(sizes), gradient.split(sizes), strict=True)
    for parameter, own_weights, own_gradient in parts:
        parameter.data = own_weights.view_as(parameter)
        parameter.grad = own_gradient.view_as(parameter)
    return weights.numpy(), gradient.numpy()


@dataclass(frozen=True)
class FlatAdam:
    """`state` holds the weights, the two moments and the count of steps, one after another."""

    state: Floats
    learning_rate: float

    @classmethod
    def over(cls, weights: Array, learning_rate: float) -> "FlatAdam":
        return cls(np.append(weights, np.zeros(2 * len(weights) + 1)), learning_rate)

    @property
    def weights(self) -> Floats:
        return self.state[: len(self.state) // 3]

    def step(self, gradient: Array) -> None:
        _step(self.state, np.asarray(gradient, np.float64), self.learning_rate)

    def state_dict(self) -> dict[str, Any]:
        return {"adam": torch.from_numpy(self.state.copy())}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.state[:] = state["adam"].numpy()


@kernel()
def _step(state: Floats, gradient: Floats, learning_rate: float) -> None:
    size = len(gradient)
    weights, means, squares = state[:size], state[size : 2 * size], state[2 * size : -1]
    state[-1] += 1
    rate = learning_rate / (1 - BETAS[0] ** state[-1])
    unbias = 1 / (1 - BETAS[1] ** state[-1])
    for i in range(size):
        # Locals, because another worker may write to the same place between two reads.
        mean = BETAS[0] * means[i] + (1 - BETAS[0]) * gradient[i]
        square = BETAS[1] * squares[i] + (1 - BETAS[1]) * gradient[i] ** 2
        means[i], squares[i] = mean, square
        weights[i] -= rate * mean / (math.sqrt(square * unbias) + 1e-8)
