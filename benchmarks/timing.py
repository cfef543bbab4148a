"""Clocks. All times are wall times, so a peer gains from every core that it can use."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from benchmarks.results import Timed
from config.home import Home

# Without a host to call, a benchmark cannot measure the network by accident.
ENVIRONMENT = {**os.environ, "KETFOLIO_OFFLINE": "1"}
KETFOLIO = Path(sys.executable).with_name("ketfolio")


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


def run(command: list[str]) -> str:
    """Standard output. A command that fails has no time worth reporting, so this raises."""
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(command)} exited with {done.returncode}:\n{done.stderr}")
    return done.stdout


def ketfolio(home: Home, *args: object) -> float:
    """Seconds for the installed command, in a process of its own."""
    return seconds_of(lambda: run(command_line(home, *args)))
