"""The real service and its child processes, under a clock that they share with the test."""

import multiprocessing
import os
import signal
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np

from bot.books.opening import add_book
from bot.cycle.desk import open_desk
from bot.ledger import timetable
from bot.ledger.books import book_named
from bot.ledger.database import open_ledger
from bot.ledger.decisions import decisions_of
from bot.service.service import Service
from config.settings import load_settings
from market.store import Store

# Children are forked from a server that has done the imports, which makes a phase cost 0.1 s.
START_METHOD = "forkserver"
multiprocessing.set_forkserver_preload(["tests.bot.service.preload"])

NEW_YORK = ZoneInfo("America/New_York")
_SHARED = np.dtype([("microseconds", int), ("fuse", int), ("victim", int), ("signal", int)])


def at(text):
    """A moment in New York, such as "2024-01-05 16:20"."""
    return datetime.fromisoformat(text).replace(tzinfo=NEW_YORK)


class SharedClock:
    """A stepped clock in a file. It also carries a fuse, which a child burns as it works."""

    in_child = None  # the clock that this process was handed, if it was

    def __init__(self, path, start=None):
        self._path = path
        self._shared = np.memmap(path, _SHARED, "w+" if start else "r+", shape=())
        if start:
            self.move_to(start)
        else:
            SharedClock.in_child = self

    def __reduce__(self):
        return SharedClock, (self._path,)

    def now(self):
        return datetime.fromtimestamp(0, UTC) + timedelta(0, 0, int(self._shared["microseconds"]))

    def sleep(self, seconds):
        self._shared["microseconds"] += round(seconds * 1e6)

    def move_to(self, moment):
        self._shared["microseconds"] = round(moment.timestamp() * 1e6)

    def light_fuse(self, steps, number=signal.SIGKILL, victim=0):
        """After so many SQL statements and HTTP calls, signal the child itself or else `victim`."""
        self._shared["fuse"], self._shared["victim"], self._shared["signal"] = steps, victim, number

    @property
    def fuse(self):
        return int(self._shared["fuse"])

    def burn(self):
        if self.fuse:
            self._shared["fuse"] -= 1
            if not self.fuse:
                os.kill(int(self._shared["victim"]) or os.getpid(), int(self._shared["signal"]))


class Rig:
    """A home whose store already holds the future: the cycle reads only up to its clock."""

    def __init__(self, home, clock):
        self.home, self.clock, self.start_method = home, clock, START_METHOD
        home.root.mkdir(parents=True, exist_ok=True)
        self.configure()

    def configure(self, toml="", secrets=None):
        """Through files, because a fork server keeps the environment that it started with."""
        self.home.settings_file.write_text(f"data.offline = true\n{toml}")
        lines = [f"{name}={value}\n" for name, value in (secrets or {}).items()]
        (self.home.root / "secrets.env").write_text("".join(lines))
        self.restart()

    def restart(self):
        settings = load_settings(self.home).service
        self.service = Service(self.home, settings, self.clock, self.start_method)

    def add_book(self, name="main", policy="buy-and-hold", broker="sim", cash=10_000):
        with open_desk(self.home, self.clock) as desk:
            return add_book(desk, name, policy, broker, Decimal(cash))

    def tick(self, moment=None):
        """One turn of both of the scheduler's jobs. Returns the phases that ran."""
        if moment:
            self.clock.move_to(at(moment) if isinstance(moment, str) else moment)
        ran = self.service.tick()
        self.service.messenger.tell()
        return [one.phase for one in ran]

    def run_until(self, end):
        """Stay up until `end`. Returns each phase that ran, with its time in New York."""
        log = []
        while (moment := max(self.read(timetable.next_run).run_at, self.clock.now())) <= at(end):
            phases = self.tick(moment)
            assert phases, f"nothing ran at {moment}"
            log += [(phase, f"{moment.astimezone(NEW_YORK):%a %F %H:%M}") for phase in phases]
        self.clock.move_to(at(end))
        return log

    def read(self, query, *args):
        with open_ledger(self.home) as ledger, ledger.read() as db:
            return query(db, *args)

    def of_book(self, query, name="main"):
        return self.read(query, self.read(book_named, name).id)

    def weeks(self, name="main"):
        return [
            (str(row.day), row.status, row.execution) for row in self.of_book(decisions_of, name)
        ]

    @property
    def problems(self):
        return self.read(timetable.health, self.clock.now()).problems


def open_prices(home):
    """A price function for the stand-in: the open of the day, as traded before later splits."""
    store, opens = Store(home.data), {}
    for data in (store.read(info.symbol) for info in store.infos() if info.kind == "prices"):
        splits = data.columns.get("split", np.ones(len(data.days)))
        opens[data.info.symbol] = data.days, data.columns["open"] * splits.prod() / splits.cumprod()

    def price(symbol, moment):
        days, prices = opens[symbol]
        day = np.datetime64(moment.astimezone(NEW_YORK).date())
        return float(prices[np.searchsorted(days, day, side="right") - 1])

    return price
