"""Ten years of a service that everything goes wrong for, and the audit of what it did."""

import functools
import os
import random
import shutil
from collections import Counter, defaultdict
from contextlib import contextmanager
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from bot.ledger.books import live_books
from bot.ledger.journal import balance_of, entries_after
from bot.ledger.orders import orders_since, parse_client_id
from bot.ledger.timetable import next_run, tasks
from bot.service.child import ChildError
from bot.service.service import Service
from config.service import ServiceSettings
from market.calendar import Calendar
from tests.bot.service.rig import START_METHOD, SharedClock

NYSE = Calendar()
_REQUESTS = ("POST /v2/orders",) * 4 + ("GET /v2/orders", "GET /v2/a", "GET /v2/pos", "DELETE", "")
_REPLIES = (429, 500, 502, 504, 422, "drop", "empty", "html")
_OUTCOMES = (
    {"part": 0.4, "after_s": 45},
    {"part": 0.3, "ending": "expired"},
    {"part": 0.5, "after_s": 20, "ending": "canceled"},
    {"ending": "rejected"},
    {"after_s": 600, "shown_as": "never_seen_before"},
)


@functools.cache
def _service(home, clock_file):
    with clock_file.with_name("service.log").open("a") as log:
        os.dup2(log.fileno(), 2)
    clock, SharedClock.in_child = SharedClock(clock_file), None  # only phases burn the fuse
    return Service(home, ServiceSettings(), clock, START_METHOD)


def _tick(home, clock_file):
    """Runs in the service's own process, so that it can be killed and its memory read."""
    service = _service(home, clock_file)
    ran = service.tick()
    service.messenger.tell()
    return ran


class Soak:
    def __init__(self, rig, alpaca, inbox, host, clock_file, *, seed, can_fill_disk, splits):
        self.rig, self.alpaca, self.inbox, self.host = rig, alpaca, inbox, host
        self._tick = functools.partial(_tick, rig.home, clock_file)
        self.dice, self.can_fill_disk, self.splits = random.Random(seed), can_fill_disk, splits
        self.counts = Counter()
        self.may_kill_service = True
        self._weeks_off = 0

    def week(self, week_end):
        """From just after a decision to just after the next, with faults in all but the end."""
        closes = NYSE.close_at(week_end) + timedelta(minutes=20)
        if not self._weeks_off and self.dice.random() < 0.01:
            self._weeks_off = self.dice.randint(1, 3)
        if self._weeks_off:
            self._weeks_off -= 1
            self.counts["weeks switched off"] += 1
            return self._move_to(closes)
        self._plan_faults()
        while (moment := max(self.rig.read(next_run).run_at, self.rig.clock.now())) <= closes:
            self._move_to(moment)
            with self._mishap():
                self.tick()
            # Asleep for a while, and so late for whatever comes next.
            is_busy = any(task.phase == "execute" or task.problem for task in self.rig.read(tasks))
            hours = (0.1, 0.1, 0.1, 5, 50) if is_busy else (5, 100, 100)
            nap = timedelta(hours=self.dice.choice(hours))
            self._move_to(min(self.rig.clock.now() + nap, closes + timedelta(seconds=1)))
        self.alpaca.faults.clear()
        self.alpaca.account.outcomes.clear()
        self.inbox.status = 200
        return self._recover(closes + timedelta(hours=12))

    def tick(self):
        try:
            ran = self.host.run(self._tick, 600)
        except ChildError as error:
            assert "killed by signal 9" in str(error)
            self.counts["SIGKILLs of the service"] += 1
            return
        self.counts["phases run"] += len(ran)
        self.counts["phases that failed"] += sum(one.failed for one in ran)

    def memory_mb(self):
        pages = int(Path(f"/proc/{self.host.run(os.getpid, 600)}/statm").read_text().split()[1])
        return pages * os.sysconf("SC_PAGE_SIZE") / 1e6

    def _recover(self, by):
        """Left in peace, the service is healthy again before the weekend is over."""
        while (moment := max(self.rig.read(next_run).run_at, self.rig.clock.now())) <= by:
            self._move_to(moment)
            self.tick()
            self.rig.clock.sleep(360)
        assert self.rig.problems == []
        audit_balances(self.rig, self.alpaca.account)

    def _move_to(self, moment):
        with self.alpaca.lock:
            while self.splits and NYSE.open_at(self.splits[0][0]) <= moment:
                _, symbol, ratio = self.splits.pop(0)
                self.rig.clock.move_to(moment)
                self.alpaca.account.apply_split(symbol, ratio)
                self.counts["splits"] += 1
            self.rig.clock.move_to(max(moment, self.rig.clock.now()))
            self.alpaca.account.catch_up()

    def _plan_faults(self):
        dice, account = self.dice, self.alpaca.account
        for _ in range(dice.choice((0, 1, 1, 2, 3))):
            options = {"after_effect": dice.random() < 0.6, "times": dice.choice((1, 1, 2, 6))}
            self.alpaca.fail(
                dice.choice(_REQUESTS), dice.choice(_REPLIES), skip=dice.randrange(4), **options
            )
        for _ in range(dice.choice((0, 0, 1, 2))):
            account.next_orders(side=dice.choice(("buy", "sell")), **dice.choice(_OUTCOMES))
        account.lag_polls = dice.choice((0, 0, 3))
        self.inbox.status = 500 if dice.random() < 0.1 else 200

    @contextmanager
    def _mishap(self):
        dice, clock, ballast = self.dice, self.rig.clock, self.rig.home.root / ".ballast"
        roll, is_lit = dice.random(), False
        if roll < 0.25:
            is_lit, whole_service = True, self.may_kill_service and roll < 0.02
            victim = self.host.run(os.getpid, 600) if whole_service else 0
            clock.light_fuse(dice.randint(1, 250), victim=victim)
        elif roll < 0.30 and self.can_fill_disk:
            # A little room is left, so that it runs out at any write and not only at the first.
            size = shutil.disk_usage(ballast.parent).free - dice.randrange(300_000)
            with ballast.open("wb") as file:
                os.posix_fallocate(file.fileno(), 0, size)
            self.counts["runs on a full disk"] += 1
        yield
        self.counts["SIGKILLs in all"] += is_lit and not clock.fuse
        clock.light_fuse(0)
        ballast.unlink(missing_ok=True)


def audit_balances(rig, account):
    """The ledger equals the broker."""
    books = rig.read(live_books, "alpaca")
    balances = [rig.read(balance_of, book.id) for book in books]
    held = Counter()
    for balance in balances:
        held.update({symbol: holding.qty for symbol, holding in balance.holdings.items()})
        assert balance.cash >= 0
    for symbol in {*held, *account.positions}:  # a split is rounded once for each book
        assert abs(held[symbol] - account.positions.get(symbol, 0)) < Decimal("1e-6"), symbol
    # The ledger rounds each order to the cent, and the stand-in does not.
    gap = abs(sum(balance.cash for balance in balances) - account.cash)
    assert gap <= Decimal("0.005") * len(account.orders)
    return gap


def audit_orders(rig, account):
    """No fill is lost or booked twice, and no order went out twice under any id."""
    recorded, booked = {}, Counter()
    for book in rig.read(live_books, "alpaca"):
        recorded |= {order.client_id: order for order in rig.read(orders_since, book.id)}
        for entry in rig.read(entries_after, book.id, date.min):
            if entry.kind in ("buy", "sell"):
                booked[entry.key.partition(":")[0]] += abs(entry.qty)
    assert booked == {name: o.filled_qty for name, o in account.orders.items() if o.filled_qty}
    tries = defaultdict(list)
    for name, order in account.orders.items():
        assert recorded[name].filled_qty == order.filled_qty
        decided_on, symbol, _ = parse_client_id(name)
        assert NYSE.last_week_end(order.submitted_at) == decided_on  # never in a later week
        tries[recorded[name].book_id, decided_on, symbol].append(order)
    for first, *later in tries.values():
        for order in later:  # only ever the rest of one that had ended short
            assert first.status != "filled" and first.ended_at <= order.submitted_at
        if first.notional:
            assert sum(o.filled_value for o in (first, *later)) <= first.notional + Decimal("0.01")
        elif first.side == "sell":
            assert sum(order.filled_qty for order in (first, *later)) <= first.qty
