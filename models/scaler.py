"""Standard scores, with the means and spreads of the training rows saved among the weights."""

import numpy as np
import torch
from torch import nn

from market.store import Floats

_NO_SPREAD = 1e-12


class Scaler(nn.Module):
    """Z-scores the last axis, within `limit` either way: a network knows nothing further out."""

    mean: torch.Tensor
    spread: torch.Tensor

    def __init__(self, n_features: int, limit: float = 5.0) -> None:
        super().__init__()
        self.limit = limit
        self.mean = nn.Buffer(torch.zeros(n_features, dtype=torch.float64))
        self.spread = nn.Buffer(torch.ones(n_features, dtype=torch.float64))

    def fit(self, rows: Floats) -> None:
        """Learn from training rows alone, ignoring NaN. A constant feature keeps its units."""
        known = np.ma.masked_invalid(rows.reshape(np.prod(rows.shape[:-1]), len(self.mean)))
        spread = known.std(axis=0).filled(0.0)
        self.mean.copy_(torch.from_numpy(known.mean(axis=0).filled(0.0)))
        self.spread.copy_(torch.from_numpy(np.where(spread > _NO_SPREAD, spread, 1.0)))

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return ((values - self.mean) / self.spread).clamp(-self.limit, self.limit)

    def scale(self, values: Floats) -> Floats:
        scores: Floats = self(torch.as_tensor(values)).numpy()
        return scores

    def restore(self, scores: torch.Tensor) -> torch.Tensor:
        """From standard scores back to the features' own units."""
        return scores * self.spread + self.mean
