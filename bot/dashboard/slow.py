"""Parts of pages that need pandas, quantstats or torch.

A child process makes each and exits, so the service stays small. What it made is kept until
anything in the home folder changes.
"""

import functools
import subprocess
import sys
import threading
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

    def gzipped(self, part: Part, name: str, day: date | None) -> bytes:
        """The part's HTML. `name` is a book's or a policy's."""
        arguments = (part, name and checked_name(name, "book or policy"), str(day or ""))
        return self._kept(arguments, self._version())

    def _version(self) -> tuple[int, ...]:
        """A folder's time changes with its files, as they are all replaced whole."""
        home = self._home
        log = home.ledger_file.with_name(f"{home.ledger_file.name}-wal")
        paths = (home.ledger_file, log, home.settings_file, home.data, home.policies)
        return tuple(map(_changed_at, paths))

    def _make(self, arguments: tuple[str, ...], version: tuple[int, ...]) -> bytes:
        command = [*_WORKER, str(self._home.root), *arguments]
        try:
            with self._turns:
                return subprocess.check_output(command, timeout=_DEADLINE_SECONDS)
        except subprocess.SubprocessError:
            raise KetfolioError("This part could not be made.", "The log says why.") from None


def _changed_at(path: Path) -> int:
    """Zero for an empty file too: each reader makes the ledger's log afresh."""
    try:
        stat = path.stat()
    except FileNotFoundError:
        return 0
    return stat.st_mtime_ns if stat.st_size or path.is_dir() else 0
