"""RWKV's token shift and its read of the decaying memory, each as one pass over the data.

In torch operations the two cost as much as all of a block's matrix products.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from models.circuits.engine import Array
from models.circuits.jit import kernel

_NORM_EPSILON = 1e-2


def shift(steps: Tensor, blend: Tensor, count: int) -> Tensor:
    """The last `count` of `(batch, steps, width)`, each moved by `blend` toward the step before."""
    return _apply_shift(steps.contiguous(), blend, min(count, steps.shape[1]))


def recall(receptances: Tensor, keys: Tensor, values: Tensor, memory: Tensor) -> Tensor:
    """`(receptances @ keys.T * memory) @ values` by head, scaled to zero mean and unit variance.

    The first three are `(batch, steps, heads, size)`, and the receptances are of the last steps
    alone. `memory` is `(heads, those steps, all steps)`, and is read up to the diagonal.
    """
    parts = (part.to(memory.dtype).contiguous() for part in (receptances, keys, values, memory))
    return _apply_recall(*parts)


class _Shift(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, steps: Tensor, blend: Tensor, count: int) -> Tensor:
        ctx.save_for_backward(steps, blend)
        result = steps.new_empty(len(steps), count, len(blend))
        _shift(steps.numpy(), blend.numpy(), result.numpy())
        return result

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        slopes = [torch.zeros_like(saved) for saved in ctx.saved_tensors]
        _unshift(*(part.numpy() for part in (*ctx.saved_tensors, upstream.contiguous(), *slopes)))
        return *slopes, None


class _Recall(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, *parts: Tensor) -> Tensor:
        result, gains = torch.zeros_like(parts[0]), parts[0].new_empty(parts[0].shape[:-1])
        ctx.save_for_backward(*parts, result, gains)
        _recall(*(part.numpy() for part in (*parts, result, gains)))
        return result

    @staticmethod
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor, ...]:
        slopes = tuple(torch.zeros_like(saved) for saved in ctx.saved_tensors[:4])
        _unrecall(*(part.numpy() for part in (*ctx.saved_tensors, upstream.contiguous(), *slopes)))
        return slopes


_apply_shift: Callable[..., Tensor] = _Shift.apply
_apply_recall: Callable[..., Tensor] = _Recall.apply


@kernel()
def _shift(steps: Array, blend: Array, result: Array) -> None:
    skipped = steps.shape[1] - result.shape[1]
    nothing = np.zeros_like(blend)
    for sample in range(len(steps)):
        for step in range(skipped, steps.shape[1]):
            now, before = steps[sample, step], steps[sample, step - 1] if step else nothing
            target = result[sample, step - skipped]
            for i in range(len(blend)):
                target[i] = now[i] + blend[i] * (before[i] - now[i])


@kernel()
def _unshift(
    steps: Array, blend: Array, upstream: Array, for_steps: Array, for_blend: Array
) -> None:
    skipped = steps.shape[1] - upstream.shape[1]
    nothing, unused = np.zeros_like(blend), np.zeros_like(blend)
    for sample in range(len(steps)):
        for step in range(skipped, steps.shape[1]):
            now, before = steps[sample, step], steps[sample, step - 1] if step else nothing
            for_now = for_steps[sample, step]
            for_before = for_steps[sample, step - 1] if step else unused
            pull = upstream[sample, step - skipped]
            for i in range(len(blend)):
                for_blend[i] += pull[i] * (before[i] - now[i])
            for i in range(len(blend)):
                for_before[i] += pull[i] * blend[i]
            for i in range(len(blend)):
                for_now[i] = pull[i] - pull[i] * blend[i]


@kernel(reorder_sums=True)
def _recall(r: Array, k: Array, v: Array, memory: Array, result: Array, gains: Array) -> None:
    n_samples, count, heads, size = r.shape
    zero = r.dtype.type(0)
    for b, t, h in np.ndindex(n_samples, count, heads):
        for past in range(k.shape[1] - count + t + 1):
            match = zero
            for i in range(size):
                match += r[b, t, h, i] * k[b, past, h, i]
            match *= memory[h, t, past]
            for i in range(size):
                result[b, t, h, i] += match * v[b, past, h, i]
        total = squares = zero
        for i in range(size):
            total += result[b, t, h, i]
        mean = r.dtype.type(total / size)
        for i in range(size):
            squares += (result[b, t, h, i] - mean) * (result[b, t, h, i] - mean)
        gain = gains[b, t, h] = r.dtype.type(1 / math.sqrt(squares / size + _NORM_EPSILON))
        for i in range(size):
            result[b, t, h, i] = gain * (result[b, t, h, i] - mean)


@kernel(reorder_sums=True)
def _unrecall(
    r: Array,
    k: Array,
    v: Array,
    memory: Array,
    result: Array,
    gains: Array,
    upstream: Array,
    for_r: Array,
    for_k: Array,
    for_v: Array,
    for_memory: Array,
) -> None:
    n_samples, count, heads, size = r.shape
    zero, share = r.dtype.type(0), r.dtype.type(1 / size)
    pull = np.empty(size, r.dtype)
    for b, t, h in np.ndindex(n_samples, count, heads):
        mean = along = zero
        for i in range(size):
            mean += share * upstream[b, t, h, i]
            along += share * upstream[b, t, h, i] * result[b, t, h, i]
        gain = gains[b, t, h]
        for i in range(size):
            pull[i] = gain * (upstream[b, t, h, i] - mean - along * result[b, t, h, i])
        for past in range(k.shape[1] - count + t + 1):
            match = for_weight = zero
            for i in range(size):
                match += r[b, t, h, i] * k[b, past, h, i]
                for_weight += pull[i] * v[b, past, h, i]
            for_memory[h, t, past] += for_weight * match
            weight, for_match = match * memory[h, t, past], for_weight * memory[h, t, past]
            for i in range(size):
                for_v[b, past, h, i] += weight * pull[i]
            for i in range(size):
                for_k[b, past, h, i] += for_match * r[b, t, h, i]
            for i in range(size):
                for_r[b, t, h, i] += for_match * k[b, past, h, i]
