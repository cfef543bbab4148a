"""Which inputs moved a network toward its choice."""

from collections.abc import Callable

import numpy as np
import torch

from market.store import Floats

_POINTS = 32


def integrated_gradients(score: Callable[[torch.Tensor], torch.Tensor], inputs: Floats) -> Floats:
    """Each input's share of `score(inputs) - score(0)`, by Sundararajan, Taly and Yan (2017).

    `score` maps a batch of scaled inputs to one number each. Zero is the average training week.
    """
    nodes, weights = np.polynomial.legendre.leggauss(_POINTS)
    path = torch.from_numpy(np.multiply.outer((nodes + 1) / 2, inputs)).requires_grad_()
    with torch.enable_grad():
        (slopes,) = torch.autograd.grad(score(path).sum(), path)
    mean_slopes: Floats = np.tensordot(weights / 2, slopes.numpy(), axes=1)
    return inputs * mean_slopes
