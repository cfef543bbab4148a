from decimal import Decimal

import pytest

from bot.books.closing import close_book
from bot.books.opening import fund_book
from bot.books.policies import rollback
from bot.cycle.startup import require_bookable
from bot.ledger.assignments import assignments_of
from config.errors import BookError, DataError, PolicyError
from portfolio.policy import PolicySpec
from tests.kit.world import at


def test_books_cannot_claim_more_cash_than_the_account_has(paper):
    paper.add("a", "AAA", cash=60_000)
    with pytest.raises(BookError, match=r"40,000\.00 is not claimed"):
        paper.add("b", "AAA", cash=40_001)
    paper.run_until("03-04 12:00")
    with pytest.raises(BookError, match=r"40,000\.00 is not claimed"):
        fund_book(paper.desk, "a", Decimal(40_001))
    paper.add("b", "AAA", cash=40_000)
    close_book(paper.desk, "b")
    paper.add("c", "AAA", cash=40_000)


def test_alpaca_books_need_something_that_it_trades(paper):
    with pytest.raises(BookError, match=r"does not trade \^GSPC"):
        paper.add("a", "^GSPC")


def test_only_free_cash_can_be_withdrawn(sim):
    sim.add("a", "AAA")
    with pytest.raises(BookError, match=r"only 10,000\.00"):
        fund_book(sim.desk, "a", Decimal(-10_001))
    fund_book(sim.desk, "a", Decimal(-4_000))
    sim.run_until("03-04 12:00")
    with pytest.raises(BookError, match="unfinished orders"):
        fund_book(sim.desk, "a", Decimal(-1))
    sim.run_until("03-04 17:00")
    assert 5_900 < sim.balance("a").equity < 6_000


def test_a_promotion_applies_from_the_next_decision_and_sells_what_it_drops(sim):
    sim.add("a", "AAA")
    sim.run_until("03-02 12:00")
    sim.switch("a", "BBB")
    sim.run_until("03-04 17:00")
    assert set(sim.shares("a")) == {"AAA"}
    sim.run_until("03-11 17:00")
    assert set(sim.shares("a")) == {"BBB"}


def test_each_rollback_undoes_one_more_promotion(sim):
    book = sim.add("a", "AAA")
    sim.switch("a", "BBB")
    sim.switch("a", "CCC")
    assert [rollback(sim.desk, "a").spec["universe"] for _ in range(2)] == [["BBB"], ["AAA"]]
    with pytest.raises(BookError, match="no promotion to undo"):
        rollback(sim.desk, "a")
    assert len(sim.read(assignments_of, book.id)) == 5


def test_a_policy_without_data_is_not_promoted(sim):
    sim.add("a", "AAA")
    with pytest.raises(DataError, match="ZZZ"):
        sim.switch("a", "ZZZ")
    assert sim.book("a").spec["universe"] == ["AAA"]


@pytest.mark.parametrize("trait", [{"looks_ahead": True}, {"step": "day"}])
def test_books_refuse_policies_that_could_not_be_traded(trait):
    with pytest.raises(PolicyError, match="Backtest it"):
        require_bookable(PolicySpec(name="paper", universe=("AAA",), **trait))


def test_closing_while_orders_are_out_sells_what_they_bought(world):
    world.add("a", "AAA")
    if world.alpaca:
        world.alpaca.account.next_orders(part=0.5, ending="expired")
    world.run_until("03-04 09:40")
    close_book(world.desk, "a")
    world.run_until("03-05 17:00")
    assert (world.book("a").status, world.shares("a")) == ("closed", {})
    assert sorted(order.side for order in world.orders("a") if order.filled_qty) == ["buy", "sell"]
    world.check()


def test_a_book_closed_before_it_trades_never_does(sim):
    sim.add("a", "AAA")
    sim.run_until("03-02 12:00")
    assert close_book(sim.desk, "a").status == "closed"
    sim.run_until("03-11 17:00")
    assert (sim.orders("a"), sim.decisions("a")[0].execution) == ([], "not_traded")


def test_closing_after_downtime_leaves_the_old_decision_as_it_was(world):
    world.add("a", "AAA")
    world.run_until("03-05 17:00")
    traded = world.decisions("a")[0]
    world.clock.move_to(at("03-12 11:00"))
    close_book(world.desk, "a")
    world.wake("03-12 11:00")
    world.run_until("03-13 17:00")
    assert (world.book("a").status, world.decisions("a")[0]) == ("closed", traded)
    assert world.events("missed") == []
