"""One service to a home. The system frees the lock when its holder dies, so it is never stale."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from config.errors import KetfolioError
from config.home import Home

# `is_running` takes the lock for an instant, which must not turn away a service that is starting.
_PATIENCE_SECONDS = 0.5


@contextmanager
def only_instance(home: Home) -> Iterator[None]:
    home.root.mkdir(parents=True, exist_ok=True)
    try:
        held = _lock(home).acquire(timeout=_PATIENCE_SECONDS)
    except Timeout:
        raise KetfolioError(
            f"Another `ketfolio run` is using {home.root}.",
            "Stop it first, or give this one its own folder with --home.",
        ) from None
    with held:
        yield


def is_running(home: Home) -> bool:
    if not home.root.is_dir():
        return False
    try:
        with _lock(home).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _lock(home: Home) -> FileLock:
    return FileLock(home.root / ".service.lock")
