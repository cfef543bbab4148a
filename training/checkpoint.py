"""The state of an unfinished run, from which the same command carries on."""

import json
import time
from pathlib import Path
from typing import Any

import safetensors.torch
import torch

from config.errors import TrainingError
from config.files import replacing

_OUTLINE, _TENSOR = "outline", "$tensor"


class Checkpoint:
    """One file, named by the caller for everything that the run depends on.

    It is safetensors, never a pickle, since a home can come from another person's backup. One
    tensor is JSON text, which holds the plain values and says where the other tensors belong.
    """

    def __init__(self, path: Path, every_seconds: float = 2.0) -> None:
        self.path = path
        self._every_seconds = every_seconds
        self._written_at = time.monotonic()

    def is_due(self) -> bool:
        return time.monotonic() - self._written_at >= self._every_seconds

    def write(self, state: dict[str, Any]) -> None:
        """`state` is tensors and JSON values, at any depth."""
        tensors: dict[str, torch.Tensor] = {}

        def set_aside(tensor: torch.Tensor) -> dict[str, str]:
            key = str(len(tensors))
            tensors[key] = tensor.clone(memory_format=torch.contiguous_format)  # never a view
            return {_TENSOR: key}

        outline = bytearray(json.dumps(state, default=set_aside), "ascii")
        tensors[_OUTLINE] = torch.frombuffer(outline, dtype=torch.uint8)
        with replacing(self.path) as scratch:
            scratch.write_bytes(safetensors.torch.save(tensors))
        self._written_at = time.monotonic()

    def read(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            tensors = safetensors.torch.load(self.path.read_bytes())
            state: dict[str, Any] = json.loads(
                tensors[_OUTLINE].numpy().tobytes(),
                object_hook=lambda part: tensors[part[_TENSOR]] if _TENSOR in part else part,
            )
        except (safetensors.SafetensorError, OSError, KeyError, ValueError):
            raise TrainingError(
                f"The checkpoint {self.path} is damaged.", "Delete it to train from the start."
            ) from None
        return state

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
