"""Settings of the network that reads a window of features."""

from typing import Literal, Self

from pydantic import Field, model_validator

from config.base import Frozen

BackboneName = Literal["lstm", "transformer", "qnn", "qrwkv", "qasa"]


class BackboneSettings(Frozen):
    """Which backbone, and its size. The defaults are the sector paper's."""

    name: BackboneName = Field(default="qnn", description="The backbone.")
    width: int = Field(default=128, ge=1, le=4096, description="Size of the representation.")
    layers: int | None = Field(
        default=None,
        ge=1,
        le=32,
        description="Stacked layers. Unset: 4 for qrwkv, else 2. qnn has the circuit's alone.",
    )
    heads: int = Field(default=4, ge=1, description="Heads of transformer, qrwkv and qasa.")
    dropout: float | None = Field(
        default=None, ge=0, lt=1, description="Unset: 0.1 for lstm and transformer, else 0."
    )

    @property
    def n_layers(self) -> int:
        """`layers`, or the paper's number for this backbone."""
        return self.layers or (4 if self.name == "qrwkv" else 2)

    @property
    def dropout_rate(self) -> float:
        """`dropout`, or the paper's rate for this backbone."""
        if self.dropout is not None:
            return self.dropout
        return 0.1 if self.name in ("lstm", "transformer") else 0.0

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        if self.name not in ("lstm", "qnn") and self.width % self.heads:
            raise ValueError(f"width ({self.width}) must be a multiple of heads ({self.heads})")
        return self
