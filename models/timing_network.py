"""The networks that time an index."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

from config.timing import TimingPreset
from market.store import Floats
from models.circuits import library
from models.circuits.layer import build_layer
from models.market_state import MarketState
from portfolio.actions import INVESTED_AFTER, Action


def build_tower(preset: TimingPreset, n_inputs: int, n_outputs: int) -> nn.Sequential:
    """An actor or a critic, in float64. The random one's outputs are all zero."""
    if preset.network.name == "random":
        return nn.Sequential(_linear(n_inputs, n_outputs, spread=0.0)).double()
    quantum = preset.network.name == "quantum"
    width = preset.circuit.qubits if quantum else preset.network.width
    tower = nn.Sequential(_linear(n_inputs, width), nn.Tanh())
    if quantum:
        tower.extend([build_layer(library.a3c, preset.circuit), nn.Tanh()])
    return tower.append(_linear(width, n_outputs)).double()


def _linear(n_inputs: int, n_outputs: int, spread: float = 0.1) -> nn.Linear:
    layer = nn.Linear(n_inputs, n_outputs)
    nn.init.normal_(layer.weight, std=spread)
    nn.init.zeros_(layer.bias)
    return layer


class TimingNetwork(nn.Module):
    """The market's state and an actor for each member. Critics are left behind with training."""

    seed: torch.Tensor  # of the random policy's draws

    def __init__(self, preset: TimingPreset) -> None:
        super().__init__()
        self.state = MarketState(preset).double()
        self.n_inputs = len(self.state.names) + 1
        self.actors = nn.ModuleList(
            build_tower(preset, self.n_inputs, len(Action)) for _ in range(preset.network.members)
        )
        self.seed = nn.Buffer(torch.randint(2**31, ()))

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        """Each member's probability of each action: members, then `inputs`' axes, then actions."""
        return torch.stack([actor(inputs) for actor in self.actors]).softmax(-1)


def likelier_actions(probabilities: Floats) -> NDArray[np.int64]:
    """From `(..., position, action)`, the action that leads to the likelier position.

    Two of the three actions always mean the same, so the likeliest action alone could be wrong.
    """
    invests = (probabilities * INVESTED_AFTER).sum(-1) > 0.5
    return np.where(invests, [Action.BUY, Action.HOLD], [Action.HOLD, Action.SELL])


def follow(actions: NDArray[np.int64], invested: int) -> list[int]:
    """The position before each week and after the last, given actions by week and position."""
    path = [invested]
    for after in INVESTED_AFTER[[0, 1], actions].tolist():
        path.append(after[path[-1]])
    return path
