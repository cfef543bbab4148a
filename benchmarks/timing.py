"""Clocks. All times are wall times, so a peer gains from every core that it can use."""

import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks.results import Timed
from config.home import Home

KETFOLIO = Path(sys.executable).with_name("ketfolio")


class Ran(NamedTuple):
    seconds: float
    out: str
    err: str


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def time_calls(name: str, work: Callable[[], object], for_seconds: float) -> Timed:
    """The median of as many calls as fit in `for_seconds`, after one that is timed apart."""
    first = seconds_of(work)
    deadline = time.perf_counter() + for_seconds
    times = [seconds_of(work)]
    while time.perf_counter() < deadline:
        times.append(seconds_of(work))
    return Timed(name, statistics.median(times), first)


def on_best_threads(measure: Callable[[], Timed]) -> Timed:
    """The better of torch on every core and on one, where it is left."""
    import torch

    times = []
    for threads in sorted({os.cpu_count() or 1, 1}, reverse=True):
        torch.set_num_threads(threads)
        times.append(measure())
    return min(times, key=lambda timed: timed.seconds)


def command_line(home: Home, *args: object) -> list[str]:
    return [str(part) for part in (KETFOLIO, "--home", home.root, *args)]


def run(command: list[str], **variables: str) -> Ran:
    """A command that fails has no time worth reporting, so this raises."""
    start = time.perf_counter()
    done = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode:
        said = done.stdout[-2000:] + done.stderr[-2000:]
        raise RuntimeError(f"{shlex.join(command)} failed:\n{said}")
    return Ran(time.perf_counter() - start, done.stdout, done.stderr)


def ketfolio(home: Home, *args: object) -> float:
    """Seconds for the installed command, in a process of its own."""
    return run(command_line(home, *args)).seconds


@contextmanager
def service(home: Home, name: str) -> Iterator[tuple[subprocess.Popen[str], str]]:
    """`run` or `dashboard` while the block lasts, and the address that it serves."""
    command = command_line(home, name)
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            found = (re.search(r"http://[\w.]+:\d+", line) for line in process.stdout or ())
            yield process, next(filter(None, found))[0]
        finally:
            process.terminate()
