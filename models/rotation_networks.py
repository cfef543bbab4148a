"""The actor and the critic of sector rotation, around any backbone.

Both read `sectors` as `(steps, window, sectors, features)` and `state`, the market's, as
`(steps, market features)`.
"""

import torch
from torch import Tensor, nn

from config.rotation import RotationPreset
from models.backbones.build import build_backbone


def _backbone(preset: RotationPreset, n_sectors: int, n_state: int) -> nn.Module:
    """For a window of the features of `n_sectors` in a row, and the market's state."""
    n_inputs = n_sectors * len(preset.rotation.features) + n_state
    return build_backbone(preset.backbone, n_inputs, preset.rotation.window, preset.circuit)


def _with_state(windows: Tensor, state: Tensor) -> Tensor:
    """Put the market's state beside every step of `(steps, ..., window, features)`."""
    if not state.shape[1]:
        return windows
    spread = state.view(len(state), *[1] * (windows.dim() - 2), -1)
    return torch.cat([windows, spread.expand(*windows.shape[:-1], -1)], dim=-1)


def _quiet_head(width: int, n_outputs: int) -> nn.Linear:
    """A last layer that starts at zero, so that training starts from the prior or from chance."""
    head = nn.Linear(width, n_outputs)
    nn.init.zeros_(head.weight)
    nn.init.zeros_(head.bias)
    return head


class SharedScorer(nn.Module):
    """Scores each sector on its own, with the same weights, as a correction to a linear rule.

    Whether a sector is held comes in after the backbone: the scorer returns the score of each
    sector when it is not held, and what holding it adds. So a whole rollout is one pass.
    """

    prior: Tensor

    def __init__(self, preset: RotationPreset, n_state: int) -> None:
        super().__init__()
        rotation = preset.rotation
        self.backbone = _backbone(preset, 1, n_state)
        self.head = _quiet_head(preset.backbone.width, 2)
        weights = [rotation.prior.get(name, 0.0) for name in rotation.features]
        self.prior = nn.Buffer(torch.tensor(weights))
        self.hold_bonus = rotation.hold_bonus

    def forward(self, sectors: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        windows = _with_state(sectors.transpose(1, 2), state)
        learned = self.head(self.backbone(windows.flatten(0, 1))).unflatten(0, windows.shape[:2])
        return sectors[:, -1] @ self.prior + learned[..., 0], self.hold_bonus + learned[..., 1]


class JointScorer(nn.Module):
    """The paper's actor: all sectors in one input, and a last output for the dummy class."""

    def __init__(self, preset: RotationPreset, n_sectors: int, n_state: int) -> None:
        super().__init__()
        self.backbone = _backbone(preset, n_sectors, n_state)
        self.head = _quiet_head(preset.backbone.width, n_sectors + 1)

    def forward(self, sectors: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        scores = self.head(self.backbone(_with_state(sectors.flatten(2), state)))
        return scores, torch.zeros_like(scores)  # it does not see its holdings


class Critic(nn.Module):
    """The value of a step: from the mean of the sectors held or, as in the paper, from all."""

    def __init__(self, preset: RotationPreset, n_sectors: int, n_state: int) -> None:
        super().__init__()
        self.pooled = preset.rotation.scorer == "shared"
        self.backbone = _backbone(preset, 1 if self.pooled else n_sectors, n_state)
        self.head = _quiet_head(preset.backbone.width, 1)

    def forward(self, sectors: Tensor, state: Tensor, held: Tensor) -> Tensor:
        if self.pooled:
            weights = held / held.sum(dim=1, keepdim=True).clamp(min=1)
            windows = (weights[:, None, None] @ sectors).squeeze(2)
        else:
            windows = sectors.flatten(2)
        values: Tensor = self.head(self.backbone(_with_state(windows, state)))
        return values.squeeze(1)
