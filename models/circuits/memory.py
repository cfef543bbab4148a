"""Refuses a simulation that would not fit in memory, before it starts."""

from pathlib import Path

import psutil

from config.errors import SettingsError
from models.circuits.circuit import Circuit

_BYTES_PER_AMPLITUDE = 16
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def require_memory(circuit: Circuit, amplitudes: int) -> None:
    """Raise a SettingsError unless this many amplitudes fit in half of the memory."""
    needed, allowed = amplitudes * _BYTES_PER_AMPLITUDE, _memory_bytes() // 2
    if needed > allowed:
        raise SettingsError(
            f"Simulating {circuit.name} on {circuit.n_qubits} qubits this way needs "
            f"{needed / 2**30:,.0f} GiB, and half of this machine's memory is "
            f"{allowed / 2**30:,.1f} GiB.",
            "Use fewer qubits, or a smaller depth.",
        )


def _memory_bytes() -> int:
    total: int = psutil.virtual_memory().total
    try:
        return min(total, int(_CONTAINER_LIMIT.read_text()))
    except (OSError, ValueError):  # no container, or one without a limit
        return total
