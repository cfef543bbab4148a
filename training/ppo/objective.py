"""The arithmetic of proximal policy optimisation (Schulman et al., arXiv:1707.06347)."""

import numpy as np
import torch
from torch import Tensor

from market.store import Floats


def generalised_advantages(
    rewards: Floats, values: Floats, last_value: float, discount: float, smoothing: float
) -> Floats:
    """GAE along one trajectory, which is cut off before a state worth `last_value`."""
    surprises = (rewards + discount * np.append(values[1:], last_value) - values).tolist()
    for step in reversed(range(len(surprises) - 1)):
        surprises[step] += discount * smoothing * surprises[step + 1]
    return np.array(surprises)


def standardised(advantages: Tensor) -> Tensor:
    """Mean 0 and deviation 1. A lone advantage has no deviation, and is left as it is."""
    if advantages.numel() == 1:
        return advantages
    return (advantages - advantages.mean()) / (advantages.std() + 1e-8)


def clipped_loss(log_ratios: Tensor, advantages: Tensor, clip: float) -> Tensor:
    """The clipped surrogate objective, negated."""
    ratios = log_ratios.exp()
    return -torch.minimum(ratios * advantages, ratios.clamp(1 - clip, 1 + clip) * advantages).mean()
