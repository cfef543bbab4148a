"""Every other command and dashboard page, at the usual size and at ten times it."""

import json
import re
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import requests

from benchmarks.homes import add_live_books, made_up_home, train_briefly, years_ago
from benchmarks.results import Result, duration
from benchmarks.timing import command_line, run, seconds_of, service
from config.home import Home
from market.store import Store

_GROWTH = 10

# A child's peak memory starts at its parent's, so a small parent stands between us and it.
_MEASURE = """
import resource, subprocess, sys
code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(peak if sys.platform == "darwin" else peak * 1024)
sys.exit(code)
"""

# In order: later commands use what earlier ones made.
_COMMANDS = """
    data import {files} --replace
    data list
    data show SPY --json
    train index --quick
    train sectors --quick
    backtest index {dates}
    backtest sectors {dates}
    backtest momentum {dates} --report
    circuits draw sectors
    circuits export sectors
    circuits rerun sectors {dates} --noise 0.01
    study sectors --quick --seeds 2 --from {recently} --jobs 1
    simulate momentum {dates} --book history
    run --dry-run
    run --once
    books add new --policy sectors --now
    books fund b0 1000
    books list
    status
    health
    halt
    resume
    decisions list --json
    decisions show --book b0
    decisions replay --book history --all
    orders list --json
    policies list
    policies show sectors
    policies promote sectors --book b1 --yes
    policies rollback --book b1
    report
    report --book history
    books close new
    doctor --json
    backup {archive}
    restore {archive}
"""
_PAGES = """
    /  /books/history  /parts/performance?name=history  /parts/metrics?name=history
    /decisions  /decisions/b0/{day}  /parts/analysis?name=b0&day={day}  /orders
    /policies  /parts/policies  /policies/sectors  /parts/policy?name=sectors  /healthz  /metrics
"""


@dataclass(frozen=True)
class Size:
    funds: int = 47
    books: int = 20
    years: int = 10


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int = 0  # not measured for pages

    def __str__(self) -> str:
        memory = f", {self.peak_bytes / 1e6:,.0f} MB" if self.peak_bytes else ""
        return duration(self.seconds) + memory


def scale(quick: bool) -> Iterator[Result]:
    """Each line has the usual cost, and the dearest of the three larger ones."""
    usual = Size(funds=12, books=2, years=8) if quick else Size()
    costs = _tour(usual)
    larger = {
        f"{count} {name}": _tour(replace(usual, **{name: count}))
        for name, count in ((name, size * _GROWTH) for name, size in vars(usual).items())
        if name == "books" or not quick
    }
    for work, cost in costs.items():
        size = max(larger, key=lambda size: larger[size][work].seconds)
        times = larger[size][work].seconds / cost.seconds
        memory = max(one[work].peak_bytes for one in larger.values()) / max(cost.peak_bytes, 1)
        yield Result(
            *(f"`{work}`", str(cost), f"with {size}: {larger[size][work]}"),
            *(f"{times:.1f}x the time", f"{_GROWTH}x at most", max(times, memory) <= _GROWTH),
        )


def _tour(size: Size) -> dict[str, Cost]:
    print(f"Timing every command with {size}", file=sys.stderr)
    with made_up_home(size.funds, size.years) as home, TemporaryDirectory() as outside:
        for preset in ("index", "sectors"):
            train_briefly(home, preset, until=years_ago(1))
        policies = ["sectors", "momentum", "index", "trend"] * size.books
        add_live_books(home, policies[: size.books], weeks=13)
        values = {
            "files": _write_files(home, Path(outside, "files")),
            "archive": shlex.quote(f"{outside}/backup.zip"),
            "dates": f"--from {years_ago(size.years - 2)} --to {years_ago(0)}",
            "recently": years_ago(1),
        }
        costs = {}
        for line in map(str.strip, _COMMANDS.strip().splitlines()):
            command = command_line(home, *shlex.split(line.format(**values)))
            ran = run([sys.executable, "-S", "-c", _MEASURE, *command])
            work = re.sub(r"( --from)? \{\w+\}", "", line)
            costs[work] = Cost(ran.seconds, int(ran.out))
            print(f"  {work}: {costs[work]}", file=sys.stderr)
        return costs | _pages(home)


def _write_files(home: Home, folder: Path) -> str:
    """The stored prices as CSV files."""
    store = Store(home.data)
    folder.mkdir()
    for info in store.infos():
        if info.kind == "prices":
            data = store.read(info.symbol)
            table = pd.DataFrame(data.columns, index=pd.Index(data.days, name="date"))
            table.to_csv(folder / f"{info.symbol}.csv", float_format="%.6g")
    return shlex.quote(str(folder))


def _pages(home: Home) -> dict[str, Cost]:
    """The first request for each, since later ones can come from a cache."""
    listed = run(command_line(home, "decisions", "list", "--book", "b0", "--json"))
    day, costs = json.loads(listed.out)[-1]["date"], {}
    with service(home, "dashboard") as (_, url), requests.Session() as browser:
        browser.trust_env = False  # no proxy stands between us and loopback
        for page in _PAGES.split():
            address = url + page.format(day=day)
            seconds = seconds_of(lambda: browser.get(address).raise_for_status())  # noqa: B023
            costs[f"GET {page}"] = Cost(seconds)
    return costs
