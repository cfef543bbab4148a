"""Keeps recordings of the library's circuits on disk, which spares commands PennyLane's import."""

import hashlib
import inspect
import json
import pickle
from contextlib import suppress
from pathlib import Path

from models.circuits import expansion_kernels, library
from models.circuits.circuit import Circuit
from models.circuits.jit import cache_folder
from models.circuits.recording import Gate, record


def recorded_gates(circuit: Circuit) -> list[Gate] | None:
    """What `record` returns, from the disk where that is safe."""
    path = _path(circuit)
    if path is None:
        return record(circuit)
    # A file that is missing, or that another process has half written, is recorded again.
    with suppress(OSError, ValueError):
        rows = json.loads(path.read_bytes())
        return [Gate(name, tuple(wires), *angle) for name, wires, *angle in rows]
    if (gates := record(circuit)) is not None:
        with suppress(OSError):
            path.write_text(json.dumps(gates))
    return gates


def _path(circuit: Circuit) -> Path | None:
    """A name that changes with all that shapes the recording, which is known for the library alone."""
    folder = cache_folder(expansion_kernels.values)
    if folder is None or inspect.getmodule(getattr(circuit.function, "func", None)) is not library:
        return None
    digest = hashlib.sha256(pickle.dumps(circuit))
    for part in (library, Circuit, record):
        digest.update(Path(inspect.getfile(part)).read_bytes())
    return folder / f"{circuit.name}-{digest.hexdigest()[:32]}.json"
