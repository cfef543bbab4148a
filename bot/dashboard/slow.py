"""Parts of pages that need pandas, quantstats or torch.

A child process makes each and exits, so the service stays small. What it made is kept until
anything in the home folder changes.
"""

import functools
import subprocess
import sys
import threading
import weakref
from datetime import date
from pathlib import Path
from typing import Literal
from urllib.parse import urlencode

from config.errors import KetfolioError
from config.home import Home, checked_name
from reports.document import Deferred

Part = Literal["performance", "metrics", "analysis", "policies", "policy"]

_WORKER = (sys.executable, "-P", "-m", "bot.dashboard.worker")
_DEADLINE_SECONDS = 300
_PARTS_KEPT = 16
_CHILDREN_AT_ONCE = 2


def deferred(part: Part, meanwhile: str, **arguments: object) -> Deferred:
    return Deferred(f"/parts/{part}?{urlencode(arguments)}", meanwhile)


class SlowParts:
    def __init__(self, home: Home) -> None:
        self._home = home
        self._turns = threading.Semaphore(_CHILDREN_AT_ONCE)
        self._kept = functools.lru_cache(_PARTS_KEPT)(self._make)
        self._children: weakref.WeakSet[subprocess.Popen[bytes]] = weakref.WeakSet()
        self._starting = threading.Lock()
        self._stopped = False

    def gzipped(self, part: Part, name: str, day: date | None) -> bytes:
        """The part's HTML. `name` is a book's or a policy's."""
        arguments = (part, name and checked_name(name, "book or policy"), str(day or ""))
        return self._kept(arguments, self._version())

    def stop(self) -> None:
        """End what is being made, so that the service need not wait for it."""
        with self._starting:
            self._stopped = True
            for child in list(self._children):
                child.kill()

    def _version(self) -> tuple[int, ...]:
        """A folder's time changes with its files, as they are all replaced whole."""
        home = self._home
        log = home.ledger_file.with_name(f"{home.ledger_file.name}-wal")
        paths = (home.ledger_file, log, home.settings_file, home.data, home.policies)
        return tuple(map(_changed_at, paths))

    def _make(self, arguments: tuple[str, ...], version: tuple[int, ...]) -> bytes:
        command = [*_WORKER, str(self._home.root), *arguments]
        with self._turns, self._child(command) as child:
            try:
                made, _ = child.communicate(timeout=_DEADLINE_SECONDS)
            except subprocess.TimeoutExpired:
                child.kill()
        if child.returncode:
            raise KetfolioError("This part could not be made.", "The log says why.")
        return made

    def _child(self, command: list[str]) -> "subprocess.Popen[bytes]":
        with self._starting:
            if self._stopped:
                raise KetfolioError("The dashboard is stopping.")
            child = subprocess.Popen(command, stdout=subprocess.PIPE)
            self._children.add(child)
        return child


def _changed_at(path: Path) -> int:
    """Zero for an empty file too: each reader makes the ledger's log afresh."""
    try:
        stat = path.stat()
    except FileNotFoundError:
        return 0
    return stat.st_mtime_ns if stat.st_size or path.is_dir() else 0
