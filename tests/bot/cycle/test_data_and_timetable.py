"""When each phase is due, and what it does when data or a policy lets it down."""

import pytest

from bot.cycle.phases import run_phase
from bot.cycle.startup import check_policies
from bot.ledger.books import update_book
from bot.ledger.timetable import due_phases, record_failure, tasks
from config.errors import DataError
from tests.kit.world import at, day


def due(world, phase):
    return next(task for task in world.read(tasks) if task.phase == phase)


@pytest.mark.parametrize(
    ("added", "decides", "trades"),
    [
        ("03-07 12:00", "03-08 16:20", "03-11 09:35"),  # the clocks go forward in between
        ("03-27 12:00", "03-28 16:20", "04-01 09:35"),  # Good Friday
        ("05-23 12:00", "05-24 16:20", "05-28 09:35"),  # Memorial Day
        ("11-26 12:00", "11-29 13:20", "12-02 09:35"),  # a half day
    ],
)
def test_the_week_follows_the_exchanges_calendar(sim, added, decides, trades):
    sim.clock.move_to(at(added))
    sim.add("a", "AAA")
    assert due(sim, "decide").run_at == at(decides)
    sim.run_until(decides)
    assert due(sim, "execute").run_at == at(trades)
    assert sim.read(due_phases, sim.clock.now()) == []


def test_a_new_book_waits_for_the_next_decision_unless_told_not_to(sim):
    sim.add("waits", "AAA")
    sim.add("eager", "AAA", now=True)
    sim.run_until("02-29 17:00")
    assert sim.decisions("waits") == []
    (order,) = sim.orders("eager")
    assert (order.decided_on, order.day, order.fill_price) == (day("02-23"), day("02-29"), 100)
    assert sim.problems() == []


@pytest.mark.parametrize(("woken", "price"), [("09:45", 101), ("09:55", 100)])
def test_a_simulated_order_gets_the_open_only_when_on_time(sim, woken, price):
    sim.add("a", "AAA")
    sim.wake(f"03-04 {woken}")
    sim.run_until("03-04 17:00")
    assert sim.orders("a")[0].fill_price == price


def test_stale_data_is_retried_and_trades_on_time_if_it_comes(sim):
    sim.add("a", "AAA")
    sim.prices.until["AAA"] = day("02-29")
    sim.run_until("03-04 09:00")
    assert sim.decisions("a") == [] and "close" in due(sim, "decide").problem
    assert (sim.problems(), max(sim.closes("a"))) == ([], day("02-29"))
    sim.prices.until.clear()
    sim.run_until("03-04 17:00")
    assert sim.orders("a")[0].fill_price == 101


def test_data_still_stale_at_the_open_blocks_the_week(sim):
    sim.add("a", "AAA")
    sim.prices.until["AAA"] = day("02-29")
    sim.source_failures = ("yahoo: rate limited.",)
    sim.run_until("03-04 12:00")
    (decision,) = sim.decisions("a")
    assert (decision.status, decision.made_at) == ("blocked", at("03-04 09:30"))
    assert "rate limited" in decision.data_notes[0] and "no close for AAA" in sim.problems()[0]
    assert [event.urgent for event in sim.events("blocked")] == [True]
    sim.prices.until.clear()
    sim.run_until("03-06 17:00")
    assert (sim.orders("a"), sim.problems()) == ([], [])


def test_a_machine_that_wakes_before_its_network_still_trades(sim):
    sim.add("a", "AAA")
    sim.prices.until["AAA"] = day("02-29")
    sim.wake("03-05 11:00")
    assert sim.decisions("a")[0].status == "blocked"
    sim.prices.until.clear()
    sim.run_until("03-05 17:00")
    assert [(one.status, one.execution) for one in sim.decisions("a")] == [("decided", "traded")]


def test_a_fallback_source_is_on_the_decision(sim):
    sim.add("a", "AAA")
    sim.source_failures = ("yahoo: rate limited.",)
    sim.clock.move_to(at("03-01 16:20"))
    run_phase(sim.desk, "settle")
    sim.source_failures = ()  # nothing is left to fetch
    sim.run_until("03-01 17:00")
    assert sim.decisions("a")[0].data_notes == ["AAA came from spare: yahoo: rate limited."]
    assert "came from spare" in sim.events("decided")[0].message


def test_one_late_fund_is_waited_for_and_then_masked(sim):
    sim.add("a", "AAA", "BBB", "CCC")
    sim.prices.missing.add(("BBB", day("03-01")))
    sim.run_until("03-01 21:00")
    assert sim.decisions("a") == []
    sim.run_until("03-01 22:00")
    assert sim.decisions("a")[0].weights == {"AAA": 0.5, "CCC": 0.5}


def test_a_late_decision_reads_nothing_after_its_close(sim):
    sim.add("a", "AAA", "BBB", "CCC")
    sim.prices.missing |= {("BBB", day("03-04")), ("BBB", day("03-05"))}
    sim.wake("03-06 10:00")
    assert len(sim.decisions("a")[0].weights) == 3


def test_an_order_whose_bar_is_skipped_expires(sim):
    sim.add("a", "AAA", "BBB", "CCC")
    sim.prices.missing.add(("BBB", day("03-04")))
    sim.run_until("03-05 17:00")
    assert [order.status for order in sim.orders("a")] == ["filled", "expired", "filled"]
    assert "BBB has no bar for 2024-03-04" in sim.events("shortfall")[0].message


@pytest.mark.parametrize(("data_comes", "status"), [("03-09", "filled"), ("03-12", "expired")])
def test_an_order_waits_for_its_bar_until_the_next_week(sim, data_comes, status):
    sim.add("a", "AAA")
    sim.prices.until["AAA"] = day("03-01")
    sim.run_until("03-04 17:00")
    sim.wake(f"{data_comes} 08:00")
    sim.prices.until.clear()
    sim.wake(f"{data_comes} 09:00")
    assert sim.orders("a")[0].status == status


def test_a_fund_that_stops_trading_does_not_stop_the_book(sim):
    sim.add("a", "AAA", "BBB", "CCC")
    sim.prices.until["BBB"] = day("03-06")
    for moment in ("03-04 09:35", "03-11 09:35", "03-18 09:35", "03-19 17:00"):
        sim.wake(moment)
    assert sim.balance("a").holdings["BBB"].priced_on == day("03-06")
    assert (sim.balance("a").day, sim.problems()) == (day("03-19"), [])
    assert {one.status for one in sim.decisions("a")} == {"decided"}


def test_one_broken_book_fails_alone_and_says_why_its_week_was_missed(sim):
    broken = sim.add("broken", "AAA")
    sim.add("sound", "AAA")
    with sim.ledger.write() as db:
        update_book(db, broken, spec=broken.spec | {"name": "deleted"})
    sim.run_until("03-01 17:00")
    sim.wake("03-04 09:35")
    sim.wake("03-08 17:00")
    assert sim.orders("sound")[0].status == "filled"
    assert "deleted" in sim.decisions("broken")[0].summary
    assert [problem.split(":")[0] for problem in sim.problems()] == ["broken"]


def test_a_policy_without_its_data_is_refused_at_start(sim):
    sim.add("a", "AAA", "ZZZ")
    sim.desk.refresh = None
    with pytest.raises(DataError, match=r"book a cannot run equal-weight.*no data for ZZZ"):
        check_policies(sim.desk)


def test_health_notices_that_nothing_runs(sim):
    sim.add("a", "AAA")
    sim.clock.move_to(at("02-29 16:30"))
    assert sim.problems() == []
    sim.clock.move_to(at("02-29 18:00"))
    assert "has not run" in sim.problems()[0]


def test_a_phase_that_died_is_urgent_and_tried_again_after_a_pause(sim):
    sim.add("a", "AAA")
    sim.clock.move_to(now := at("02-29 16:21"))
    with sim.ledger.write() as db:
        record_failure(db, "settle", now, "it was killed")
    assert "it was killed" in sim.problems()[0] and sim.events("failed")[0].urgent
    assert sim.read(due_phases, now) == []
    sim.run_until("02-29 16:30")
    assert sim.problems() == []
