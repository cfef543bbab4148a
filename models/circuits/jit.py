"""How the kernels are compiled."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(*, reorder_sums: bool = False) -> Callable[[_Function], _Function]:
    """Compile a function on first use, and keep the machine code on disk.

    numba caches in `NUMBA_CACHE_DIR`, else beside the source, else in the user's cache folder. It
    notices changes to a kernel's own file only, so kernels never call across files.

    Args:
        reorder_sums: Lets sums run in vector lanes. The order is fixed, so results still repeat.
    """
    fastmath = {"contract", "reassoc", "nsz"} if reorder_sums else {"contract"}

    def decorate(function: _Function) -> _Function:
        options: dict[str, Any] = {"fastmath": fastmath, "error_model": "numpy", "nogil": True}
        try:
            return cast(_Function, numba.njit(cache=True, **options)(function))
        except RuntimeError:  # none of the three places is writable
            return cast(_Function, numba.njit(**options)(function))

    return decorate


def cache_folder(compiled: Any) -> Path | None:
    """Where a kernel's machine code is kept, if anywhere."""
    folder = compiled.stats.cache_path if hasattr(compiled, "stats") else None
    return Path(folder) if folder else None
