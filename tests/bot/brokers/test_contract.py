"""What holds on both brokers."""

from decimal import Decimal

import pytest

from bot.books.closing import close_book
from bot.books.opening import fund_book
from bot.cycle.phases import run_phase
from bot.cycle.preview import preview
from bot.ledger.halts import EVERY_BOOK, Halt, lift_halts, set_halt
from bot.ledger.timetable import PHASES, tasks
from tests.kit.market import write_columns
from tests.kit.world import at, day


def halt(world, **options):
    with world.ledger.write() as db:
        set_halt(db, Halt(EVERY_BOOK, world.clock.now(), **options))


def summary(orders):
    return [(order.side, order.symbol, order.status) for order in orders]


def dump(world):
    with world.ledger.read() as db:
        return list(db.connection.iterdump())


def test_a_friday_decision_fills_at_mondays_open(world):
    world.add("a", "AAA", "BBB")
    world.run_until("03-04 09:34")
    (decision,) = world.decisions("a")
    assert (decision.day, decision.weights) == (day("03-01"), {"AAA": 0.5, "BBB": 0.5})
    assert world.orders("a") == []
    world.run_until("03-04 17:00")
    for order in world.orders("a"):
        assert (order.day, order.status) == (day("03-04"), "filled")
        assert (order.expected_price, order.fill_price) == (100, 101)
        assert float(world.shares("a")[order.symbol]) == pytest.approx(5000 / 101, rel=1e-3)
        assert order.cost == (0 if world.alpaca else Decimal("2.50"))
    assert world.balance("a").cash < Decimal("0.05")
    assert world.decisions("a")[0].execution == "traded"
    assert world.problems() == []
    world.check()


def test_sells_pay_for_buys_and_an_exit_is_exact(world):
    world.add("a", "AAA")
    world.run_until("03-06 12:00")
    held = world.shares("a")["AAA"]
    world.switch("a", "BBB", "CCC")
    world.prices.move("AAA", "03-11", 0.9)
    world.run_until("03-11 17:00")
    sell, *buys = world.orders("a", "03-08")
    assert (sell.side, sell.filled_qty) == ("sell", held)
    assert summary(buys) == [("buy", "BBB", "filled"), ("buy", "CCC", "filled")]
    assert all("for want of cash" in buy.reason for buy in buys)
    assert abs(buys[0].filled_value - buys[1].filled_value) <= Decimal("0.01")
    assert set(world.shares("a")) == {"BBB", "CCC"}
    world.check()


def test_dust_is_not_traded_and_the_decision_says_so(world):
    world.add("a", "AAA", "BBB")
    world.prices.move("AAA", "03-06", 1.001)
    world.run_until("03-11 17:00")
    decision = world.decisions("a")[-1]
    assert (world.orders("a", "03-08"), decision.execution) == ([], "unchanged")
    assert "too little to trade" in decision.symbol_notes["AAA"]


def test_running_any_phase_again_changes_nothing(world):
    world.add("a", "AAA", "BBB")
    for moment in ("03-01 17:00", "03-04 09:40", "03-04 17:00"):
        world.run_until(moment)
        before = (world.decisions("a"), world.orders("a"), world.entries("a"), world.closes("a"))
        for phase in PHASES:
            assert run_phase(world.desk, phase) == []
        assert before == (
            *(world.decisions("a"), world.orders("a")),
            *(world.entries("a"), world.closes("a")),
        )


def test_books_that_share_a_symbol_each_sell_only_their_own(world):
    world.add("a", "AAA", cash=10_000)
    world.add("b", "AAA", cash=30_000)
    world.run_until("03-06 12:00")
    kept = world.shares("b")
    world.switch("a", "BBB")
    world.run_until("03-11 17:00")
    assert (set(world.shares("a")), world.shares("b")) == ({"BBB"}, kept)
    world.check()


@pytest.mark.parametrize("ratio", [2, 1.5, 0.1])
def test_a_split_leaves_equity_unchanged(world, ratio):
    world.add("a", "AAA")
    world.prices.split("AAA", "03-06", ratio)
    world.run_until("03-05 17:00")
    before = world.balance("a")
    if world.alpaca:
        world.alpaca.account.apply_split("AAA", ratio)
    world.run_until("03-12 17:00")
    after = world.balance("a")
    assert float(after.qty("AAA") / before.qty("AAA")) == pytest.approx(ratio)
    assert after.equity == before.equity
    assert (len(world.entries("a", "split")), world.mismatches("a")) == (1, {})
    world.check()


def test_a_split_on_the_morning_of_an_exit_leaves_nothing_behind(world):
    world.add("a", "AAA")
    world.prices.split("AAA", "03-11", 2)
    world.run_until("03-06 12:00")
    world.switch("a", "BBB")
    world.run_until("03-11 09:00")
    if world.alpaca:
        world.alpaca.account.apply_split("AAA", 2)
    world.run_until("03-12 17:00")
    assert set(world.shares("a")) == {"BBB"}
    assert float(world.shares("a")["BBB"]) == pytest.approx(99, abs=1.1)
    assert all(0.985 < close.growth < 1.01 for close in world.closes("a").values())
    world.check()


def test_a_large_dividend_is_no_loss_and_trips_no_stop(world):
    world.configure(limits={"drawdown_stop": 0.1})
    world.add("a", "AAA")
    world.prices.pay("AAA", "03-06", 0.23)
    world.run_until("03-08 17:00")
    closes, (dividend,) = world.closes("a"), world.entries("a", "dividend")
    assert closes[day("03-06")].growth == pytest.approx(closes[day("03-05")].growth, abs=1e-5)
    paid, unpaid = (
        (dividend.memo, dividend.cash) if world.alpaca else (dividend.cash, dividend.memo)
    )
    assert (float(paid), unpaid) == (pytest.approx(float(23 * world.shares("a")["AAA"]), 1e-5), 0)
    assert world.decisions("a")[-1].limits_applied == []
    world.run_until("03-11 17:00")
    assert len(world.orders("a", "03-08")) == (0 if world.alpaca else 1)  # a memo cannot be spent
    world.check()


def test_cash_earns_the_stored_rate_over_a_weekend(world):
    write_columns(world.store, "DFF", world.prices.days, "series", close=[3.6] * 252)
    world.desk.refresh = None
    world.add("a", "AAA")
    for moment in ("03-01 17:00", "03-04 17:00"):
        world.clock.move_to(at(moment))
        world.publish()
        run_phase(world.desk, "settle")
    assert [entry.cash + entry.memo for entry in world.entries("a", "interest")] == [1, 1, 3]
    assert world.balance("a").cash == (10_000 if world.alpaca else 10_005)


def test_a_deposit_is_no_return_and_is_invested_next_week(world):
    world.add("a", "AAA")
    world.run_until("03-06 12:00")
    growth = world.balance("a").growth
    fund_book(world.desk, "a", Decimal(50_000))
    world.run_until("03-08 17:00")
    assert world.balance("a").growth == pytest.approx(growth)
    world.run_until("03-11 17:00")
    assert world.balance("a").invested > 59_000
    world.check()


def test_a_halt_before_the_open_vetoes_the_week(world):
    world.add("a", "AAA")
    world.run_until("03-02 12:00")
    halt(world, reason="on holiday")
    world.run_until("03-05 08:00")
    with world.ledger.write() as db:
        lift_halts(db, EVERY_BOOK)
    world.run_until("03-11 17:00")
    vetoed, traded = world.decisions("a")
    assert (vetoed.execution, traded.execution) == ("not_traded", "traded")
    assert "on holiday" in vetoed.execution_note
    assert [order.day for order in world.orders("a")] == [day("03-11")]


def test_a_reduce_only_halt_lets_sells_out(world):
    world.add("a", "AAA")
    world.run_until("03-06 12:00")
    world.switch("a", "BBB")
    halt(world, reduce_only=True)
    world.run_until("03-11 17:00")
    assert summary(world.orders("a", "03-08")) == [
        ("sell", "AAA", "filled"),
        ("buy", "BBB", "skipped"),
    ]
    world.check()


def test_after_downtime_it_trades_late_at_a_later_price(world):
    world.add("a", "AAA")
    world.prices.move("AAA", "03-06", 1.2)
    world.wake("03-06 14:00")
    world.run_until("03-06 17:00")
    (order,) = world.orders("a")
    assert (order.decided_on, order.day, order.fill_price) == (day("03-01"), day("03-06"), 120)
    world.check()


def test_woken_after_hours_it_trades_at_the_next_open(world):
    world.add("a", "AAA")
    world.run_until("03-01 17:00")
    world.prices.move("AAA", "03-05", 2)
    world.wake("03-04 20:00")
    assert not (world.alpaca and world.alpaca.account.orders)
    world.run_until("03-05 17:00")
    (order,) = world.orders("a")
    assert (order.day, order.fill_price) == (day("03-05"), 202)


def test_older_weeks_are_missed_and_never_replayed(world):
    world.add("a", "AAA")
    world.run_until("03-01 17:00")
    world.wake("03-25 09:36")
    world.run_until("03-25 17:00")
    assert [(one.day.day, one.status, one.execution) for one in world.decisions("a")] == [
        (1, "decided", "not_traded"),
        (8, "missed", "not_traded"),
        (15, "missed", "not_traded"),
        (22, "decided", "traded"),
    ]
    assert [order.decided_on for order in world.orders("a")] == [day("03-22")]
    assert len(world.closes("a")) == 19
    assert all(event.urgent for event in world.events("missed")) and world.events("missed")


def test_limits_cut_targets_and_orders_on_the_record(world):
    world.configure(limits={"max_weight": 0.6, "max_order_value": 4000})
    world.add("a", "AAA")
    world.run_until("03-11 17:00")
    first, second = world.orders("a")
    assert (first.filled_value, "max_order_value" in first.reason) == (4000, True)
    assert 1900 < second.filled_value < 2100
    assert world.decisions("a")[0].limits_applied == ["max_weight: AAA cut from 100.0% to 60.0%"]


def test_the_drawdown_stop_ignores_one_bad_close_and_acts_on_two(world):
    world.configure(limits={"drawdown_stop": 0.2})
    world.add("a", "AAA")
    world.prices.bars["AAA"]["close"][world.prices.row(day("03-08"))] = 70
    world.prices.move("AAA", "03-14", 0.7)
    world.run_until("03-18 17:00")
    _, false_alarm, stopped = world.decisions("a")
    assert (false_alarm.weights, stopped.weights, world.shares("a")) == ({"AAA": 1}, {}, {})
    assert stopped.limits_applied[0].startswith("drawdown stop")


def test_closing_sells_at_the_next_chance_and_ends_the_timetable(world):
    world.add("a", "AAA", "BBB")
    world.run_until("03-05 18:00")
    assert close_book(world.desk, "a").status == "closing"
    world.run_until("03-06 17:00")
    assert (world.book("a").status, world.shares("a"), world.read(tasks)) == ("closed", {}, [])
    assert [order.day.day for order in world.orders("a")] == [4, 4, 6, 6]
    world.check()


def test_a_dry_run_shows_the_coming_orders_and_changes_nothing(world):
    world.add("a", "AAA")
    (example,) = preview(world.desk)
    assert "first decision is on 2024-03-01" in example.note
    assert summary(example.orders) == [("buy", "AAA", "pending")]
    world.run_until("03-08 12:00")
    world.switch("a", "BBB")
    world.clock.move_to(at("03-09 12:00"))
    world.publish()
    before, n_requests = dump(world), len(world.alpaca.requests) if world.alpaca else 0
    (shown,) = preview(world.desk)
    assert dump(world) == before
    if world.alpaca:
        assert all(request.startswith("GET") for request in world.alpaca.requests[n_requests:])
    world.run_until("03-11 17:00")
    for expected, sent in zip(shown.orders, world.orders("a", "03-08"), strict=True):
        assert (expected.client_id, expected.day) == (sent.client_id, sent.day)
        assert float(expected.unfilled_value) == pytest.approx(float(sent.filled_value), rel=0.011)
