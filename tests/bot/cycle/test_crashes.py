"""Kill the cycle before and after every ledger commit and broker call, then run it again."""

import copy
import shutil
from contextlib import contextmanager

import pytest

from bot.cycle.desk import connect_alpaca
from bot.cycle.phases import run_due
from bot.ledger.database import Ledger
from tests.kit.world import at


class Killed(BaseException):
    """Nothing in the product catches this, and an open transaction is lost, as in a real kill."""


class Fuse:
    def __init__(self, points):
        self.left = points

    def point(self):
        self.left -= 1
        if self.left == -1:
            raise Killed


class FusedLedger(Ledger):
    fuse = Fuse(-2)

    @contextmanager
    def write(self):
        with super().write() as db:
            before = db.connection.total_changes
            yield db
            if wrote := db.connection.total_changes > before:
                self.fuse.point()
        if wrote:
            self.fuse.point()


class FusedBroker:
    def __init__(self, desk):
        self._broker, self._fuse = connect_alpaca(desk), desk.ledger.fuse

    def __getattr__(self, name):
        def call(*args):
            self._fuse.point()
            try:
                return getattr(self._broker, name)(*args)
            finally:
                self._fuse.point()

        return call


def outcome(world):
    return {
        name: (
            [(d.day, d.weights, d.execution) for d in world.decisions(name)],
            [(o.client_id, o.status, o.filled_qty, o.filled_value) for o in world.orders(name)],
            world.closes(name),
        )
        for name in "ab"
    }


def kill_everywhere(world, scratch, moments):
    """Returns how many points there were. Each run starts from the same ledger and account."""
    world.ledger.copy_to(scratch / "start")
    started, alpaca = world.clock.now(), world.alpaca
    shared = (world.clock, world.prices)
    account = alpaca.account if alpaca else None
    world.desk.connect, world.desk.refresh = FusedBroker, None
    world.clock.move_to(at(moments[-1]))
    world.publish()

    def run(points):
        world.ledger.close()
        shutil.copy(scratch / "start", world.home.ledger_file)
        world.ledger = world.desk.ledger = FusedLedger(world.home.ledger_file, durable=False)
        world.ledger.fuse = Fuse(points)
        world.clock.move_to(started)
        if alpaca:
            alpaca.account = copy.deepcopy(account, {id(one): one for one in shared})
        for moment in moments:
            try:
                world.wake(moment)
            except Killed:
                run_due(world.desk, wait_to_retry=False)
        world.check()
        return outcome(world)

    expected = run(-2)
    points = 0
    while world.ledger.fuse.left < 0:
        assert run(points) == expected, f"killed at point {points}"
        points += 1
    world.ledger.close()
    return points


@pytest.fixture
def swapping(world):
    """Two books that share BBB. One will sell it, and the other buy more."""
    world.add("a", "BBB")
    world.add("b", "AAA", "BBB")
    world.prices.pay("BBB", "03-08", 0.01)
    world.run_until("03-07 17:00")
    world.switch("a", "CCC")
    world.switch("b", "BBB")
    return world


def test_a_kill_at_any_point_of_the_week_ends_in_the_same_state(swapping, tmp_path):
    if alpaca := swapping.alpaca:
        alpaca.calls_a_minute = None
        alpaca.account.next_orders(side="sell", part=0.5, after_s=1)
    n_points = kill_everywhere(swapping, tmp_path, ["03-08 16:30", "03-11 09:35", "03-11 16:30"])
    assert n_points > (80 if alpaca else 20)
    assert (set(swapping.shares("a")), set(swapping.shares("b"))) == ({"CCC"}, {"BBB"})


def test_a_kill_while_canceling_and_resending_ends_in_the_same_state(paper, tmp_path):
    paper.add("a", "AAA")
    paper.add("b", "AAA")
    paper.configure(alpaca={"fill_wait_seconds": 5})
    paper.alpaca.calls_a_minute = None
    paper.alpaca.account.next_orders(part=0.3, ending="expired")
    paper.run_until("03-04 09:36")
    assert kill_everywhere(paper, tmp_path, ["03-04 10:10"]) > 20
    assert [order.status for order in paper.orders("a")] == ["canceled", "filled"]
