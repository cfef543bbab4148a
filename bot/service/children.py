"""Work in a child process: it can be stopped at a deadline, and its memory goes with it."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from config.errors import KetfolioError
from config.home import Home
from config.logs import configure_logging, get_logger
from config.secrets import load_secrets

Result = TypeVar("Result")

STOP_GRACE_SECONDS = 5.0  # Docker sends SIGKILL ten seconds after SIGTERM
_POLL_SECONDS = 0.2


class ChildError(KetfolioError):
    """The work raised an error, died, or passed its deadline."""


class StoppedError(Exception):
    """The service is stopping. Whatever was cut short is still due at the next start."""


class Children:
    """Starts each child afresh, because forking a process that has threads is unsafe."""

    def __init__(self, home: Home, start_method: str = "spawn") -> None:
        self.home = home
        self._context: Any = multiprocessing.get_context(start_method)
        self._stopped_at: float | None = None

    @property
    def stopping(self) -> bool:
        return self._stopped_at is not None

    def stop(self) -> None:
        """Start no more work, and end what is running soon. Safe in a signal handler."""
        self._stopped_at = self._stopped_at or time.monotonic()

    def run(self, work: Callable[[], Result], deadline_seconds: float) -> Result:
        """The result of `work`, which must be picklable. No child outlives this call."""
        if self.stopping:
            raise StoppedError
        answers, answer = self._context.Pipe(duplex=False)
        child = self._context.Process(target=_serve, args=(self.home, work, answer))
        with answers:
            with answer:
                child.start()
            try:
                self._wait(answers, deadline_seconds)
                result: Result | ChildError = answers.recv()
            except EOFError:
                child.join()
                if self.stopping:  # systemd signals every process of the service
                    raise StoppedError from None
                raise ChildError(f"Its process {_ending(child.exitcode)}.") from None
            finally:
                child.kill()
                child.join()
                child.close()
        if isinstance(result, ChildError):
            raise result
        return result

    def _wait(self, answers: Connection, deadline_seconds: float) -> None:
        started = time.monotonic()  # stands still while the machine is suspended
        while not answers.poll(min(_POLL_SECONDS, deadline_seconds)):
            now = time.monotonic()
            if self._stopped_at and now > self._stopped_at + STOP_GRACE_SECONDS:
                raise StoppedError
            if now > started + deadline_seconds:
                raise ChildError(f"It was stopped at its deadline of {deadline_seconds:g} seconds.")


def _ending(exit_code: int) -> str:
    if exit_code >= 0:
        return f"ended with status {exit_code}"
    hint = ", as happens when memory runs out" if exit_code == -9 else ""
    return f"was killed by signal {-exit_code}{hint}"


def _serve(home: Home, work: Callable[[], object], answer: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches us too; the parent decides
    threading.Thread(target=_die_with_parent, daemon=True).start()
    redact = load_secrets(home).redact
    configure_logging(redact=redact)
    try:
        answer.send(work())
    except (KetfolioError, OSError) as error:
        answer.send(ChildError(redact(str(error))))
    except Exception as error:
        get_logger().exception("crashed")
        cause = redact(f"{type(error).__name__}: {error}")
        answer.send(ChildError(f"{cause}.", "This is a bug; the log has the traceback."))


def _die_with_parent() -> None:
    """After a SIGKILL of the service, nobody would hold its child to a deadline."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
