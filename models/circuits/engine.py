"""What runs a circuit, and the bridge from numba kernels to torch's autograd."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import torch
from numpy.typing import NDArray

Array = NDArray[Any]


class Engine(ABC):
    """Runs one circuit. It holds no weights, so layers can share it."""

    @abstractmethod
    def run(self, inputs: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        """Map `(rows, n_inputs)` to `(rows, n_outputs)`, differentiably."""


class KernelEngine(Engine):
    """An engine with its own derivatives. Arrays are C-contiguous and share one float type."""

    @abstractmethod
    def values(self, inputs: Array, weights: Array) -> Array:
        """The outputs for each row of inputs."""

    @abstractmethod
    def gradients(self, inputs: Array, weights: Array, upstream: Array) -> tuple[Array, Array]:
        """The gradients of `sum(upstream * values)` for the inputs and for the weights."""

    def run(self, inputs: torch.Tensor, weights: torch.Tensor) -> torch.Tensor:
        return _apply(inputs.contiguous(), weights.contiguous(), self)


class _Kernels(torch.autograd.Function):
    # Autograd is off inside both methods, which is what lets `.numpy()` skip a `.detach()`.

    @staticmethod
    def forward(
        ctx: Any, inputs: torch.Tensor, weights: torch.Tensor, engine: KernelEngine
    ) -> torch.Tensor:
        ctx.engine = engine
        ctx.save_for_backward(inputs, weights)
        return torch.from_numpy(engine.values(inputs.numpy(), weights.numpy()))

    @staticmethod
    def backward(ctx: Any, upstream: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor, None]:
        if torch.is_grad_enabled():
            raise NotImplementedError("Second derivatives of a circuit need a PennyLane device.")
        inputs, weights = ctx.saved_tensors
        for_inputs, for_weights = ctx.engine.gradients(
            inputs.numpy(), weights.numpy(), upstream.contiguous().numpy()
        )
        return torch.from_numpy(for_inputs), torch.from_numpy(for_weights), None


_apply: Callable[..., torch.Tensor] = _Kernels.apply
