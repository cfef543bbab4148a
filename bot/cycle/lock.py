"""One writer of orders at a time, across processes."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from config.errors import BookError
from config.home import Home

WAIT_SECONDS = 600


@contextmanager
def cycle_lock(
    home: Home, wait_seconds: float = WAIT_SECONDS, name: str = "cycle"
) -> Iterator[None]:
    """Held by every phase. A process may take it twice, and gives it up when it dies."""
    home.root.mkdir(parents=True, exist_ok=True)
    lock = FileLock(home.root / f".{name}.lock", is_singleton=True)
    try:
        held = lock.acquire(timeout=wait_seconds)
    except Timeout:
        raise BookError(
            f"Another ketfolio process is trading in {home.root}.", "Try again when it is done."
        ) from None
    with held:
        yield
