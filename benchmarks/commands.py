"""What a user waits for at the command line, each in a fresh process."""

import json
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator

import psutil

from benchmarks.homes import add_live_books, made_up_home, train_briefly, years_ago
from benchmarks.results import Result, Timed, duration, faster, under
from benchmarks.timing import command_line, ketfolio, run, service
from config.home import Home

_FIRST_PASS = """
import time, torch
from models.circuits import layer, library
start = time.perf_counter()
layer.CircuitLayer(library.a3c())(torch.zeros(1, 8)).sum().backward()
print(time.perf_counter() - start)
"""


def compiling(quick: bool) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as cache:
        command = [sys.executable, "-c", _FIRST_PASS]
        empty, kept = (float(run(command, NUMBA_CACHE_DIR=cache).out) for _ in range(2))
    work = "Compiling the A3C circuit: from the cache, and the first time"
    yield Result(work, f"{duration(kept)}, {duration(empty)}", "", "", "", met=None)


def study(quick: bool) -> Iterator[Result]:
    """The single runs only train, where the study also tests each policy and writes a report."""
    seeds, short = (2, ["--quick"]) if quick else (10, [])
    with made_up_home(n_funds=1) as home:
        train = ("train", "index", "--until", years_ago(3), *short)
        ketfolio(home, *train, "--quick")  # fills the kernels' cache
        singles = sum(ketfolio(home, *train, "--seed", seed) for seed in range(seeds))
        design = ("--from", years_ago(3), "--refit-years", 4, "--seeds", seeds)
        together = ketfolio(home, "study", "index", *design, *short)
    peer = Timed(f"{seeds} runs of `train index`", singles)
    yield faster(f"An index study with {seeds} seeds", Timed("", together), peer, 2)


def bot(quick: bool) -> Iterator[Result]:
    """Rows that share one home, with an index book and a sector book."""
    with made_up_home() as home:
        for preset in ("index", "sectors"):
            train_briefly(home, preset, until=years_ago(15))
        add_live_books(home, ["index", "sectors"], weeks=4 if quick else 52)
        yield _cycle(home)
        yield from _startup(home, repeats=1 if quick else 5)
        yield _backtest(home)
        yield from _idle(home, seconds=2 if quick else 16)  # it looks for work every 15


def _cycle(home: Home) -> Result:
    def n_decided() -> int:
        rows = json.loads(run(command_line(home, "decisions", "list", "--json")).out)
        return sum(row["status"] == "decided" for row in rows)

    before, seconds = n_decided(), ketfolio(home, "run", "--once")
    if n_decided() != before + 2:
        raise RuntimeError("The cycle did not decide for both books.")
    return under("One weekly cycle with two books, cold", seconds, 10, "s")


def _startup(home: Home, repeats: int) -> Iterator[Result]:
    def median(command: list[str]) -> float:
        return statistics.median(run(command).seconds for _ in range(repeats))

    peer = Timed("`import torch`", median([sys.executable, "-c", "import torch"]))
    for words in ("--help", "status", "decisions list"):
        yield faster(f"`{words}`", Timed("", median(command_line(home, *words.split()))), peer, 3)


def _backtest(home: Home) -> Result:
    command = command_line(
        home, "backtest", "sectors", "--from", years_ago(15), "--to", years_ago(0)
    )
    ran = run(command, PYTHONPROFILEIMPORTTIME="1")
    imports = sum(map(int, re.findall(r"^import time: +(\d+)", ran.err, re.MULTILINE))) / 1e6
    work = "A 15-year backtest of a 47-fund policy, after imports"
    return under(work, ran.seconds - imports, 1.5, "s")


def _idle(home: Home, seconds: float) -> Iterator[Result]:
    with service(home, "run") as (process, _):
        time.sleep(seconds / 2)  # it checks the policies and reconciles as it starts
        parent = psutil.Process(process.pid)
        parent.cpu_percent()
        time.sleep(seconds)
        busy = parent.cpu_percent()
        resident = sum(one.memory_info().rss for one in (parent, *parent.children(recursive=True)))
    yield under("The idle service with its dashboard: memory", resident / 1e6, 200, "MB")
    yield under("The idle service with its dashboard: processor", busy, 1, "%")
