"""Work in a child process: it can be stopped at a deadline, and its memory goes with it."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, Self, TypeVar

from config.errors import KetfolioError
from config.home import Home
from config.logs import configure_logging, get_logger
from config.secrets import load_secrets

Result = TypeVar("Result")

_POLL_SECONDS = 0.2


class ChildError(KetfolioError):
    """The work raised an error, died, or passed its deadline."""


class StoppedError(Exception):
    """The service is stopping. Whatever was cut short is still due at the next start."""


class Stop:
    """A request to stop. It takes no lock, so a signal handler may make it."""

    def __init__(self, grace_seconds: float = 5.0) -> None:  # Docker allows ten
        self._grace_seconds = grace_seconds
        self._requested_at: float | None = None

    def request(self) -> None:
        self._requested_at = self._requested_at or time.monotonic()

    @property
    def requested(self) -> bool:
        return self._requested_at is not None

    @property
    def overdue(self) -> bool:
        """Whether work that is under way has had its chance to finish."""
        at = self._requested_at
        return at is not None and time.monotonic() > at + self._grace_seconds


class Child:
    """A process that starts at the first `run`, and ends with the `with` block or a failure.

    Runs in a row share it, and so pay for the imports once. It is spawned by default, because
    forking a process that has threads is unsafe.
    """

    def __init__(self, home: Home, stop: Stop, start_method: str = "spawn") -> None:
        self._home, self._stop = home, stop
        self._context: Any = multiprocessing.get_context(start_method)
        self._process: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._end()

    def run(self, work: Callable[[], Result], deadline_seconds: float) -> Result:
        """The result of `work`. Both must be picklable."""
        if self._stop.requested:
            raise StoppedError
        if self._process is None:
            self._start()
        try:
            self._pipe.send(work)
            self._wait(deadline_seconds)
            result: Result | ChildError = self._pipe.recv()
        except (EOFError, ConnectionError):
            self._process.join(deadline_seconds)
            if self._stop.requested:  # systemd signals every process of a service
                raise StoppedError from None
            result = ChildError(f"Its process {_ending(self._process.exitcode)}.")
        if isinstance(result, ChildError):
            self._end()
            raise result
        return result

    def _start(self) -> None:
        self._pipe, far_end = self._context.Pipe()
        with far_end:
            process = self._context.Process(target=_serve, args=(self._home, far_end))
            process.start()
        self._process = process

    def _wait(self, deadline_seconds: float) -> None:
        started = time.monotonic()  # stands still while the machine is suspended
        while not self._pipe.poll(min(_POLL_SECONDS, deadline_seconds)):
            if self._stop.overdue:
                raise StoppedError
            if time.monotonic() > started + deadline_seconds:
                self._end()
                raise ChildError(f"It was stopped at its deadline of {deadline_seconds:g} seconds.")

    def _end(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._process.close()
            self._pipe.close()
            self._process = None


def _ending(exit_code: int) -> str:
    if exit_code >= 0:
        return f"ended with status {exit_code}"
    hint = ", as happens when memory runs out" if exit_code == -9 else ""
    return f"was killed by signal {-exit_code}{hint}"


def _serve(home: Home, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us too; the parent decides
    threading.Thread(target=_die_with_parent, daemon=True).start()
    redact: Callable[[str], str] = str
    while True:
        work = pipe.recv()
        try:
            redact = load_secrets(home).redact
            configure_logging(redact=redact)
            answer = work()
        except (KetfolioError, OSError) as error:
            answer = ChildError(redact(str(error)))
        except Exception as error:
            get_logger().exception("crashed")
            cause = redact(f"{type(error).__name__}: {error}.")
            answer = ChildError(cause, "This is a bug; the log has the traceback.")
        pipe.send(answer)


def _die_with_parent() -> None:
    """After a SIGKILL of the service, nobody would hold its child to a deadline."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
