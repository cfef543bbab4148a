"""Scratch home folders with made-up prices."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from benchmarks.timing import ketfolio
from bot.books.opening import add_book
from bot.cycle.desk import open_desk
from bot.cycle.phases import run_due
from bot.cycle.times import decision_day, reported_at, trades_at
from config.home import Home
from market.calendar import Calendar
from market.clock import SteppedClock, SystemClock
from market.store import Store
from tests.kit.market import funds, write_market

_SETTINGS = """
[market]
universe = {universe}
[data]
offline = true
[dashboard]
port = 0
"""


def years_ago(years: float) -> date:
    return SystemClock().now().date() - timedelta(days=round(365.25 * years))


@contextmanager
def made_up_home(n_funds: int = 47, years: int = 22) -> Iterator[Home]:
    """With the index, a universe of funds and every macro series, up to today."""
    with tempfile.TemporaryDirectory(prefix="ketfolio-bench-") as folder:
        home, universe = Home(Path(folder)), funds(n_funds)
        write_market(Store(home.data), ("SPY", "^GSPC", *universe), years_ago(years), years_ago(0))
        home.settings_file.write_text(_SETTINGS.format(universe=json.dumps(universe)))
        yield home


def train_briefly(home: Home, preset: str, until: date) -> None:
    """A policy named after its preset and of its full size, which is all that speed depends on."""
    rounds = "a3c.episodes=50" if preset == "index" else "ppo.epochs=1"
    short = ("--set", rounds, "--set", "forecast.epochs=1")
    ketfolio(home, "train", preset, "--name", preset, "--until", until, *short)


def add_live_books(home: Home, policies: Sequence[str], weeks: int) -> None:
    """Books `b0, b1, ...` that have traded for `weeks`, and whose latest week is still to do."""
    calendar, now = Calendar(), SystemClock().now()
    days = calendar.week_ends(years_ago(1 + weeks / 50), decision_day(calendar, now))
    *done, _ = days[-weeks - 1 :]
    clock = SteppedClock(calendar.open_at(done[0]))
    with open_desk(home, clock) as desk:
        for number, policy in enumerate(policies):
            add_book(desk, f"b{number}", policy, "sim", Decimal(100_000))
        for day in done:
            for moment in (reported_at(calendar, day), trades_at(calendar, day)):
                clock.move_to(moment)
                run_due(desk)
