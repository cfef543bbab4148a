"""The Transformer backbone, and the encoder that QASA shares with it.

Only the last step is read, so the last layer computes that step alone. With a single query, the key
and value maps apply once per window instead of once per step.
"""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from config.backbone import BackboneSettings
from config.circuit import CircuitSettings
from models.backbones.dropout import Dropout
from models.backbones.heads import join_heads, split_heads


class DotProductScores(nn.Module):
    """Scaled dot-product attention weights, as `(batch, heads, queries, steps)`."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.scale = (width // heads) ** -0.5
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width, bias=False)  # a bias would cancel in the softmax

    def forward(self, asking: Tensor, steps: Tensor) -> Tensor:
        queries = split_heads(self.query(asking) * self.scale, self.heads)
        if asking.shape[1] == 1:
            keys_by_head = self.key.weight.unflatten(0, (self.heads, -1))
            probes = torch.einsum("bhs,hsw->bhw", queries.squeeze(2), keys_by_head)
            logits = (probes @ steps.mT).unsqueeze(2)
        else:
            logits = queries @ split_heads(self.key(steps), self.heads).mT
        # torch's softmax over a short last axis does not vectorise.
        return logits.movedim(-1, 0).softmax(0).movedim(0, -1)


class EncoderLayer(nn.Module):
    """Attention and a feed-forward network, each followed by a residual sum and a layer norm."""

    def __init__(self, settings: BackboneSettings, scores: nn.Module) -> None:
        super().__init__()
        width, self.heads = settings.width, settings.heads
        self.scores = scores
        self.value = nn.Linear(width, width, bias=False)
        self.output = nn.Linear(width, width)
        self.attention_norm = nn.LayerNorm(width)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 4 * width), nn.ReLU(inplace=True), nn.Linear(4 * width, width)
        )
        self.feed_forward_norm = nn.LayerNorm(width)
        self.dropout = Dropout(settings.dropout_rate)

    def forward(self, asking: Tensor, steps: Tensor) -> Tensor:
        """The new values of the steps in `asking`, which attend to all `steps`."""
        scores = self.scores(asking, steps)
        if asking.shape[1] == 1:
            values_by_head = self.value.weight.unflatten(0, (self.heads, -1))
            mixed = torch.einsum("bhw,hsw->bhs", scores.squeeze(2) @ steps, values_by_head)
            mixed = mixed.flatten(1).unsqueeze(1)
        else:
            mixed = join_heads(scores @ split_heads(self.value(steps), self.heads))
        hidden = self.attention_norm(asking + self.dropout(self.output(mixed)))
        result: Tensor = self.feed_forward_norm(hidden + self.dropout(self.feed_forward(hidden)))
        return result


class Encoder(nn.Module):
    """A linear map to the width, learned positions, encoder layers, and the last step."""

    def __init__(
        self,
        settings: BackboneSettings,
        n_features: int,
        window: int,
        make_scores: Callable[[], nn.Module],
    ) -> None:
        super().__init__()
        self.embed = nn.Linear(n_features, settings.width)
        self.positions = nn.Parameter(0.1 * torch.randn(window, settings.width))
        self.layers = nn.ModuleList(
            EncoderLayer(settings, make_scores()) for _ in range(settings.n_layers)
        )

    def forward(self, windows: Tensor) -> Tensor:
        steps = self.embed(windows) + self.positions
        *earlier, final = self.layers
        for layer in earlier:
            steps = layer(steps, steps)
        last: Tensor = final(steps[:, -1:].contiguous(), steps)
        return last.squeeze(1)


def transformer(
    settings: BackboneSettings, n_features: int, window: int, circuit: CircuitSettings
) -> Encoder:
    """The encoder with ordinary attention."""
    return Encoder(
        settings, n_features, window, lambda: DotProductScores(settings.width, settings.heads)
    )
