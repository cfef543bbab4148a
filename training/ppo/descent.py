"""Clipped AdamW steps on all of a network's weights as one vector, which is one operation."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import torch
from torch import Tensor, nn

from config.rotation import PpoSettings
from training.adam import flatten

Batch = TypeVar("Batch")


class Descent:
    """It calls torch's fused kernel itself. For a small network `torch.optim` costs several times
    what the kernel does, and its first use imports a compiler.
    """

    def __init__(self, network: nn.Module, rate: float, settings: PpoSettings) -> None:
        self._weights, self.gradient = map(torch.from_numpy, flatten(network))
        self._state = {
            "means": torch.zeros_like(self._weights),
            "squares": torch.zeros_like(self._weights),
            "n_steps": torch.zeros(()),
        }
        self._rate, self._settings = rate, settings

    def run(self, loss: Callable[[Batch], Tensor], batches: Iterable[Batch]) -> None:
        state, max_norm = self._state, self._settings.max_grad_norm
        for batch in batches:
            self.gradient.zero_()
            loss(batch).backward()
            if (norm := self.gradient.dot(self.gradient).item() ** 0.5) > max_norm:
                self.gradient.mul_(max_norm / norm)
            torch._fused_adamw_(
                [self._weights],
                [self.gradient],
                [state["means"]],
                [state["squares"]],
                [],
                [state["n_steps"].add_(1)],
                lr=self._rate,
                beta1=0.9,
                beta2=0.999,
                weight_decay=self._settings.weight_decay,
                eps=1e-8,
                amsgrad=False,
                maximize=False,
            )

    def state_dict(self) -> dict[str, Tensor]:
        return self._state

    def load_state_dict(self, state: dict[str, Tensor]) -> None:
        for name, values in self._state.items():
            values.copy_(state[name])
