"""The quantum RWKV backbone: RWKV-5 time mixing, and a circuit in channel mixing."""

import torch
from torch import Tensor, nn

from config.backbone import BackboneSettings
from config.circuit import CircuitSettings
from models.backbones.dropout import Dropout
from models.backbones.rwkv_kernels import recall, shift
from models.circuits import library
from models.circuits.layer import build_layer


def _last(steps: Tensor, count: int) -> Tensor:
    return steps if count >= steps.shape[1] else steps[:, -count:].contiguous()


def _blend_ramp(width: int) -> nn.Parameter:
    """How much of the previous step each channel takes: from none to nearly all."""
    return nn.Parameter(torch.arange(width) / width)


class TimeMixing(nn.Module):
    """Each head keeps a decaying sum of key-value outer products, which its receptance reads.

    Step by step: `out = r @ (state + bonus * outer(k, v))`, then
    `state = decay * state + outer(k, v)`. A window at once is the same sum as a masked product.
    Each head's output is then normalised.
    """

    lags: Tensor

    def __init__(self, width: int, heads: int, window: int) -> None:
        super().__init__()
        self.heads = heads
        self.receptance_blend, self.key_blend, self.value_blend = (
            _blend_ramp(width) for _ in range(3)
        )
        self.receptance, self.key, self.value = (
            nn.Linear(width, width, bias=False) for _ in range(3)
        )
        self.output = nn.Linear(width, width)  # also serves as the scale and offset of the norm
        self.log_decay_rate = nn.Parameter(torch.linspace(-3.0, 0.0, heads))
        self.bonus = nn.Parameter(torch.ones(heads))
        self.lags = nn.Buffer(
            torch.arange(window)[:, None] - torch.arange(window), persistent=False
        )

    def forward(self, steps: Tensor, count: int) -> Tensor:
        """The outputs at the last `count` steps."""
        window, by_head = steps.shape[1], (self.heads, -1)
        mixed = recall(
            self.receptance(shift(steps, self.receptance_blend, count)).unflatten(-1, by_head),
            self.key(shift(steps, self.key_blend, window)).unflatten(-1, by_head),
            self.value(shift(steps, self.value_blend, window)).unflatten(-1, by_head),
            self._memory(count),
        )
        result: Tensor = self.output(mixed.flatten(2))
        return result

    def _memory(self, count: int) -> Tensor:
        """How much of each step is left at each of the last `count`, by head."""
        lags = self.lags[-count:]
        decayed = torch.exp(-self.log_decay_rate.exp()[:, None, None] * (lags - 1).clamp(min=0))
        return decayed * (lags > 0) + self.bonus[:, None, None] * (lags == 0)


class ChannelMixing(nn.Module):
    """A feed-forward network and a circuit side by side, summed and gated."""

    def __init__(self, width: int, circuit: CircuitSettings) -> None:
        super().__init__()
        self.key_blend, self.gate_blend = _blend_ramp(width), _blend_ramp(width)
        self.classical = nn.Sequential(
            nn.Linear(width, 4 * width, bias=False),
            nn.GELU(),
            nn.Linear(4 * width, width, bias=False),
        )
        self.quantum = nn.Sequential(
            nn.Linear(width, circuit.qubits, bias=False),
            build_layer(library.qrwkv, circuit),
            nn.Linear(circuit.qubits, width, bias=False),
        )
        self.output, self.gate = (nn.Linear(width, width, bias=False) for _ in range(2))

    def forward(self, steps: Tensor, count: int) -> Tensor:
        """The outputs at the last `count` steps."""
        keys = shift(steps, self.key_blend, count)
        gates = torch.sigmoid(self.gate(shift(steps, self.gate_blend, count)))
        result: Tensor = gates * self.output(self.classical(keys) + self.quantum(keys))
        return result


class Block(nn.Module):
    """Time mixing and then channel mixing, each on a normalised input and added to it."""

    def __init__(self, settings: BackboneSettings, window: int, circuit: CircuitSettings) -> None:
        super().__init__()
        width = settings.width
        self.time_norm, self.channel_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.time_mixing = TimeMixing(width, settings.heads, window)
        self.channel_mixing = ChannelMixing(width, circuit)
        self.dropout = Dropout(settings.dropout_rate)

    def forward(self, steps: Tensor, count: int) -> Tensor:
        """The outputs at the last `count` steps. The token shift needs one more before them."""
        mixed = self.time_mixing(self.time_norm(steps), count + 1)
        steps = _last(steps, count + 1) + self.dropout(mixed)
        mixed = self.channel_mixing(self.channel_norm(steps), count)
        result: Tensor = _last(steps, count) + self.dropout(mixed)
        return result


class Qrwkv(nn.Module):
    """A linear map to the width, RWKV blocks, and the last step normalised."""

    def __init__(
        self, settings: BackboneSettings, n_features: int, window: int, circuit: CircuitSettings
    ) -> None:
        super().__init__()
        self.embed = nn.Linear(n_features, settings.width)
        self.blocks = nn.ModuleList(
            Block(settings, window, circuit) for _ in range(settings.n_layers)
        )
        self.norm = nn.LayerNorm(settings.width)

    def forward(self, windows: Tensor) -> Tensor:
        steps = self.embed(windows).to(windows.dtype)  # autocast is for the products alone
        *earlier, final = self.blocks
        for block in earlier:
            steps = block(steps, windows.shape[1])
        last: Tensor = self.norm(final(steps, 1).squeeze(1))
        return last
