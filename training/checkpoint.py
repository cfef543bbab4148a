"""The state of an unfinished run, from which the same command carries on."""

import pickle
import time
from pathlib import Path
from typing import Any

import torch

from config.errors import TrainingError
from config.files import replacing


class Checkpoint:
    """One file, named by the caller for everything that the run depends on."""

    def __init__(self, path: Path, every_seconds: float = 2.0) -> None:
        self.path = path
        self._every_seconds = every_seconds
        self._written_at = time.monotonic()

    def is_due(self) -> bool:
        return time.monotonic() - self._written_at >= self._every_seconds

    def write(self, state: dict[str, Any]) -> None:
        with replacing(self.path) as scratch, scratch.open("wb") as file:
            torch.save(state, file)
        self._written_at = time.monotonic()

    def read(self) -> dict[str, Any] | None:
        if not self.path.exists():
            return None
        try:
            state: dict[str, Any] = torch.load(self.path, weights_only=True)
        except (RuntimeError, EOFError, OSError, pickle.UnpicklingError):
            raise TrainingError(
                f"The checkpoint {self.path} is damaged.", "Delete it to train from the start."
            ) from None
        return state

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
