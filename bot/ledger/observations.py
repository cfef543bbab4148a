"""An observation as the ledger stores it: compressed arrays, never a pickle."""

import io
from datetime import date
from typing import Any

import numpy as np

from portfolio.policy import Observation


def pack(observation: Observation) -> dict[str, Any]:
    """The `dated` and `arrays` columns of `decision_details`."""
    buffer = io.BytesIO()
    np.savez_compressed(buffer, allow_pickle=False, **observation.arrays)
    dated = {name: day.isoformat() for name, day in observation.dated.items()}
    return {"dated": dated, "arrays": buffer.getvalue()}


def unpack(day: date, dated: dict[str, str], arrays: bytes) -> Observation:
    with np.load(io.BytesIO(arrays), allow_pickle=False) as stored:
        dates = {name: date.fromisoformat(text) for name, text in dated.items()}
        return Observation(day, dict(stored), dates)
