"""Dropout that draws its mask four values at a time."""

import torch
from torch import Tensor, nn

_LEVELS = 2**16


class Dropout(nn.Dropout):
    """`nn.Dropout` with its rate rounded to 16 bits. torch's own mask costs a tenth of a pass."""

    generator: torch.Generator | None = None  # unset: torch's global one

    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and self.p):
            return input
        dropped = min(round(self.p * _LEVELS), _LEVELS - 1)
        words = torch.empty(-(-input.numel() // 4), dtype=torch.int64)
        words.random_(-(2**63), None, generator=self.generator)
        draws = words.view(torch.int16)[: input.numel()].view(input.shape)
        kept = (draws >= dropped - _LEVELS // 2).view(torch.uint8)
        return input * kept.to(input.dtype).mul_(_LEVELS / (_LEVELS - dropped))


def own_generator(network: nn.Module) -> torch.Generator:
    """Give the network's dropout a generator that no other thread draws from, and return it."""
    generator = torch.Generator()
    for module in network.modules():
        if isinstance(module, Dropout):
            module.generator = generator
    return generator
