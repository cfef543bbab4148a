"""Each dividend and split counts once, whenever and however the data tells of it."""

import pytest

from tests.kit.world import day


@pytest.fixture
def holding(sim):
    """A book with 100 AAA and no cash, on Tuesday night."""
    sim.configure(costs={"trade_bps": 0, "min_drift": 0.5})
    sim.add("a", "AAA", cash=10_100)
    sim.run_until("03-05 17:00")
    assert sim.shares("a") == {"AAA": 100}
    return sim


def equities(world):
    return {close.equity for on, close in world.closes("a").items() if on >= day("03-04")}


def actions(world):
    return [(entry.kind, entry.day) for entry in world.entries("a", "dividend", "split")]


def test_a_dividend_learned_late_corrects_the_days_since(holding):
    holding.prices.move("AAA", "03-06", 0.98)
    holding.run_until("03-12 17:00")
    assert equities(holding) == {10_000, 9_800}
    holding.prices.bars["AAA"]["dividend"][holding.prices.row(day("03-06"))] = 2
    holding.run_until("03-15 17:00")
    assert (actions(holding), equities(holding)) == ([("dividend", day("03-06"))], {10_000})
    holding.check()


def test_a_split_learned_late_removes_the_false_loss(holding):
    holding.prices.move("AAA", "03-06", 0.5)
    holding.run_until("03-07 17:00")
    holding.prices.bars["AAA"]["split"][holding.prices.row(day("03-06"))] = 2
    holding.run_until("03-12 17:00")
    assert (actions(holding), equities(holding)) == ([("split", day("03-06"))], {10_000})
    assert holding.shares("a") == {"AAA": 200}


def test_a_later_split_does_not_repeat_or_rescale_an_earlier_dividend(holding):
    holding.prices.pay("AAA", "03-06", 0.02)
    holding.prices.split("AAA", "03-12", 4)
    holding.prices.pay("AAA", "03-14", 0.02)
    holding.run_until("03-20 17:00")
    assert [entry.cash for entry in holding.entries("a", "dividend")] == [200, 196]
    assert equities(holding) == {10_000}


@pytest.mark.parametrize("moved_to", ["03-06", "03-08"])
def test_a_dividend_whose_date_moves_counts_once(holding, moved_to):
    paid, row = holding.prices.bars["AAA"]["dividend"], holding.prices.row
    paid[row(day("03-07"))] = 1
    holding.run_until("03-07 17:00")
    paid[row(day("03-07"))], paid[row(day(moved_to))] = 0, 1
    paid[row(day("03-14"))] = 1
    holding.run_until("03-15 17:00")
    assert actions(holding) == [("dividend", day("03-07")), ("dividend", day("03-14"))]


@pytest.mark.parametrize("kind", ["split", "dividend"])
@pytest.mark.parametrize("down", [False, True])
def test_an_action_that_only_rescales_history_counts_once_even_if_listed_later(holding, kind, down):
    holding.prices.unlisted = {kind}
    if kind == "split":
        holding.prices.split("AAA", "03-08", 3)
    else:
        holding.prices.pay("AAA", "03-08", 0.02)
    (holding.wake if down else holding.run_until)("03-12 17:00")
    assert holding.balance("a").equity == 10_000
    holding.prices.unlisted = set()
    holding.run_until("03-15 17:00")
    assert ([one for one, _ in actions(holding)], equities(holding)) == ([kind], {10_000})


@pytest.mark.parametrize("last_up", ["03-07 17:00", "03-06 17:00", "03-05 17:00"])
def test_history_that_is_rescaled_on_the_morning_of_a_split_counts_once(holding, last_up):
    holding.run_until(last_up)
    holding.prices.move("AAA", "01-02", 0.5)
    holding.wake("03-11 09:35")
    holding.prices.move("AAA", "01-02", 2)
    holding.prices.split("AAA", "03-11", 2)
    holding.run_until("03-13 17:00")
    assert (holding.shares("a"), equities(holding)) == ({"AAA": 200}, {10_000})


def test_a_corrected_close_is_not_taken_for_a_split(holding):
    closes, row = holding.prices.bars["AAA"]["close"], holding.prices.row(day("03-06"))
    closes[row] = 200
    holding.run_until("03-06 17:00")
    closes[row] = 100
    holding.run_until("03-08 17:00")
    assert (actions(holding), holding.balance("a").equity) == ([], 10_000)


@pytest.mark.parametrize("cents", [-2, 2])
def test_a_close_corrected_by_cents_is_no_action_either(world, cents):
    world.prices.move("AAA", "01-02", 0.2)
    world.add("a", "AAA")
    world.run_until("03-06 17:00")
    world.prices.bars["AAA"]["close"][world.prices.row(day("03-06"))] += cents / 100
    world.run_until("03-08 17:00")
    assert (actions(world), world.mismatches("a")) == ([], {})


def test_a_corrected_close_on_the_day_of_the_buy_is_not_taken_for_a_split(sim):
    closes, row = sim.prices.bars["AAA"]["close"], sim.prices.row(day("03-04"))
    closes[row] = 50
    sim.add("a", "AAA")
    sim.run_until("03-04 17:00")
    closes[row] = 100
    sim.run_until("03-06 17:00")
    assert actions(sim) == []


@pytest.mark.parametrize(("kind", "size"), [("split", 3), ("dividend", 0.02)])
def test_an_unlisted_action_on_the_day_after_the_buy_is_no_loss(sim, kind, size):
    sim.prices.unlisted = {kind}
    (sim.prices.split if kind == "split" else sim.prices.pay)("AAA", "03-05", size)
    sim.add("a", "AAA")
    sim.run_until("03-07 17:00")
    assert actions(sim) == [(kind, day("03-05"))]
    assert max(equities(sim)) - min(equities(sim)) < 0.02


def test_shares_bought_on_the_ex_date_get_no_dividend(sim):
    sim.add("a", "AAA")
    sim.prices.pay("AAA", "03-04", 0.02)
    sim.run_until("03-08 17:00")
    assert actions(sim) == []


@pytest.mark.parametrize("action", [None, "pay", "split"])
def test_days_valued_at_an_old_close_are_corrected_when_their_bars_come(world, action):
    world.add("a", "AAA", "BBB")
    world.run_until("03-05 17:00")
    before, held = world.balance("a").equity, world.shares("a")["AAA"]
    world.prices.move("AAA", "03-07", 0.9)
    if action:
        getattr(world.prices, action)("AAA", "03-06", {"pay": 0.2, "split": 2}[action])
    world.prices.until["AAA"] = day("03-05")
    world.run_until("03-08 12:00")
    assert world.closes("a")[day("03-07")].equity == before
    world.prices.until.clear()
    world.run_until("03-08 17:00")

    closes, fall = world.closes("a"), held * (8 if action == "pay" else 10)
    assert abs(closes[day("03-06")].equity - before) < 0.02
    assert abs(closes[day("03-07")].equity - (before - fall)) < 0.02
    assert closes[day("03-07")].growth == pytest.approx(closes[day("03-08")].growth)
