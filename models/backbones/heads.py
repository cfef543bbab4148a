"""Moving between one wide vector per step and one narrow vector per head."""

import torch
from torch import Tensor


def split_heads(steps: Tensor, heads: int) -> Tensor:
    """`(batch, steps, heads * size)` to `(batch, heads, steps, size)`."""
    return torch.unflatten(steps, -1, (heads, -1)).transpose(1, 2)


def join_heads(steps: Tensor) -> Tensor:
    """`(batch, heads, steps, size)` to `(batch, steps, heads * size)`."""
    return steps.transpose(1, 2).flatten(2)
