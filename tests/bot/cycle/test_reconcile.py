"""When Alpaca and the ledger disagree."""

import shutil
from decimal import Decimal

import pytest

from bot.books.adopting import adopt
from bot.books.closing import close_book
from bot.books.opening import fund_book
from bot.cycle.startup import reconcile_at_start
from config.errors import BookError
from tests.kit.world import day


@pytest.fixture
def holding(paper):
    """Wednesday noon, with a book that holds AAA and BBB."""
    paper.add("a", "AAA", "BBB")
    paper.run_until("03-06 12:00")
    return paper


def test_shares_that_were_there_first_are_left_alone_even_through_a_split(paper):
    paper.alpaca.account.trade_by_hand("AAA", "buy", 7)
    paper.add("a", "AAA")
    paper.add("b", "AAA")
    paper.prices.split("AAA", "03-06", 2)
    paper.run_until("03-06 09:00")
    paper.alpaca.account.apply_split("AAA", 2)
    paper.run_until("03-07 09:00")
    assert paper.mismatches("a") == {}
    paper.switch("a", "BBB")
    paper.switch("b", "BBB")
    paper.run_until("03-11 17:00")
    assert paper.alpaca.account.positions["AAA"] == 14
    paper.check(outside={"AAA": 14})


def test_positions_that_lag_a_fill_cause_no_mismatch_and_no_second_sell(holding):
    holding.switch("a", "BBB")
    holding.run_until("03-11 09:34")
    holding.alpaca.account.lag_polls = 4
    holding.run_until("03-11 09:36")
    assert reconcile_at_start(holding.desk) == []
    assert holding.alpaca.account.lag_polls == 0
    holding.run_until("03-11 17:00")
    assert [order.side for order in holding.orders("a", "03-08")] == ["sell", "buy"]
    assert holding.events("mismatch") == []
    holding.check()


def test_a_manual_sale_stops_that_symbol_until_it_is_adopted(holding):
    holding.alpaca.account.trade_by_hand("AAA", "sell", 10)
    (said,) = reconcile_at_start(holding.desk)
    assert "manual trade" in said and "ketfolio books adopt a" in said
    holding.switch("a", "CCC")
    holding.run_until("03-11 12:00")
    assert set(holding.shares("a")) == {"AAA", "CCC"}
    assert holding.decisions("a")[-1].symbol_notes["AAA"].startswith("stopped")
    assert [event.urgent for event in holding.events("mismatch")] == [True]

    assert adopt(holding.desk, "a")[0] == "Moved 10 AAA, worth 1,000.00, out of a."
    holding.run_until("03-11 17:00")
    assert (set(holding.shares("a")), holding.mismatches("a")) == ({"CCC"}, {})
    assert holding.balance("a").growth > 0.985
    holding.check()


@pytest.mark.parametrize("take", [False, True])
def test_a_manual_purchase_stays_outside_unless_it_is_taken(holding, take):
    before = holding.balance("a")
    holding.alpaca.account.trade_by_hand("AAA", "buy", 10)
    adopt(holding.desk, "a", take_extra=take)
    holding.run_until("03-07 17:00")
    after = holding.balance("a")
    assert after.qty("AAA") - before.qty("AAA") == (10 if take else 0)
    assert (after.growth, holding.mismatches("a")) == (pytest.approx(before.growth), {})
    holding.check(outside={} if take else {"AAA": 10})


def test_a_mismatch_clears_when_the_trade_is_undone(holding):
    holding.alpaca.account.trade_by_hand("AAA", "buy", 10)
    holding.run_until("03-07 12:00")
    assert list(holding.mismatches("a")) == ["AAA"]
    holding.alpaca.account.trade_by_hand("AAA", "sell", 10)
    holding.run_until("03-07 17:00")
    assert holding.mismatches("a") == {}


def test_a_manual_sale_is_shared_by_the_books_in_proportion(paper):
    paper.add("a", "AAA", cash=10_100)
    paper.add("b", "AAA", cash=30_300)
    paper.run_until("03-06 12:00")
    paper.alpaca.account.trade_by_hand("AAA", "sell", 40)
    adopt(paper.desk, "a")
    assert (paper.shares("a"), paper.shares("b")) == ({"AAA": 90}, {"AAA": 270})
    assert paper.mismatches("b") == {}


def test_an_unapplied_split_is_flagged_and_is_no_loss(paper):
    paper.configure(limits={"drawdown_stop": 0.1})
    paper.alpaca.account.trade_by_hand("AAA", "buy", 7)
    paper.add("a", "AAA", cash=10_100)
    paper.prices.split("AAA", "03-06", 2)
    paper.run_until("03-08 17:00")
    assert "has not applied the split of 2024-03-06" in paper.mismatches("a")["AAA"]
    assert (paper.balance("a").equity, paper.decisions("a")[-1].weights) == (10_000, {"AAA": 1})
    adopt(paper.desk, "a")
    paper.run_until("03-12 17:00")
    assert (paper.shares("a"), paper.mismatches("a")) == ({"AAA": 100}, {})
    assert paper.balance("a").growth == pytest.approx(100 / 101)
    paper.check(outside={"AAA": 7})


@pytest.mark.parametrize("ratio", [2, 0.5])
def test_a_split_that_the_data_does_not_show_yet_cannot_be_adopted(holding, ratio):
    equity = holding.balance("a").equity
    holding.prices.split("AAA", "03-06", ratio)
    holding.alpaca.account.apply_split("AAA", ratio)
    with pytest.raises(BookError, match="after today's close"):
        adopt(holding.desk, "a", take_extra=True)
    assert "as after a split" in holding.mismatches("a")["AAA"]
    holding.run_until("03-06 17:00")
    assert (holding.balance("a").equity, holding.mismatches("a")) == (equity, {})


def test_a_reset_account_stops_the_book_until_it_is_adopted(holding):
    equity, growth = holding.balance("a").equity, holding.balance("a").growth
    holding.alpaca.reset_account()
    assert "refused the keys" in reconcile_at_start(holding.desk)[0]
    holding.write_keys()
    holding.run_until("03-11 12:00")
    assert holding.alpaca.account.orders == {} and "reset" in holding.problems()[0]

    (said,) = adopt(holding.desk, "a")
    assert said == f"a starts again in the new account, with {equity:,.2f} in cash."
    holding.run_until("03-11 17:00")
    assert holding.shares("a") == holding.alpaca.account.positions != {}
    assert holding.balance("a").growth == pytest.approx(growth)
    assert holding.problems() == []


@pytest.mark.parametrize("restored_at", ["03-11 14:00", "03-13 12:00", "03-20 12:00"])
def test_after_a_restore_its_later_orders_are_found_and_not_repeated(
    holding, tmp_path, restored_at
):
    holding.switch("a", "CCC")
    holding.prices.move("CCC", "03-12", 1.1)
    holding.ledger.copy_to(tmp_path / "backup")
    holding.run_until(restored_at)
    sent, closes, cash = holding.orders("a"), holding.closes("a"), holding.balance("a").cash
    holding.ledger.close()
    shutil.copy(tmp_path / "backup", holding.home.ledger_file)

    holding.wake(restored_at)
    assert list(holding.alpaca.account.orders) == [order.client_id for order in sent]
    assert [(o.client_id, o.day, o.filled_qty) for o in holding.orders("a")] == [
        (o.client_id, o.day, o.filled_qty) for o in sent
    ]
    assert (holding.closes("a"), holding.balance("a").cash) == (closes, cash)
    assert holding.decisions("a")[1].execution == "traded"
    assert holding.events("recovered") and holding.mismatches("a") == {}
    holding.check()


def test_a_deposit_that_a_restore_lost_is_not_taken_for_borrowed_money(holding, tmp_path):
    holding.prices.move("AAA", "03-12", 1.1)
    holding.ledger.copy_to(tmp_path / "backup")
    holding.run_until("03-09 12:00")
    fund_book(holding.desk, "a", Decimal(30_000))
    holding.run_until("03-13 17:00")
    true = holding.balance("a")
    holding.ledger.close()
    shutil.copy(tmp_path / "backup", holding.home.ledger_file)

    holding.wake("03-13 17:00")
    restored = holding.balance("a")
    assert abs(restored.deposited - 40_000) < 1
    assert restored.growth == pytest.approx(true.growth, rel=1e-4)
    assert "booked as a deposit" in holding.events("recovered")[-1].message
    holding.check()


def test_closing_at_once_cancels_what_is_still_open_and_keeps_what_filled(paper):
    paper.add("a", "AAA")
    paper.add("b", "AAA")
    paper.alpaca.account.next_orders(part=0.5, ending="expired")
    paper.run_until("03-04 09:40")
    (name,) = [name for name in "ab" if not paper.orders(name)[0].is_finished]
    close_book(paper.desk, name, keep_shares=True)
    assert paper.alpaca.account.open_orders() == []
    assert paper.orders(name)[0].status == "canceled"
    paper.run_until("03-05 17:00")
    assert paper.events("mismatch") == []
    paper.check()


def test_shares_kept_from_a_closed_book_do_not_stop_another(holding):
    holding.add("b", "AAA", now=True)
    holding.run_until("03-06 17:00")
    kept = holding.shares("a")
    close_book(holding.desk, "a", keep_shares=True)
    holding.run_until("03-11 17:00")
    assert holding.mismatches("b") == {}
    assert holding.alpaca.account.positions["BBB"] == kept["BBB"]
    assert holding.orders("b")[0].day == day("03-06")


def test_a_split_that_rounds_differently_for_each_book_is_no_mismatch(paper):
    for name, cash in (("a", 1_000), ("b", 2_000), ("c", 4_000)):
        paper.add(name, "AAA", cash=cash)
    paper.prices.split("AAA", "03-06", 1 / 3)
    paper.run_until("03-06 09:00")
    paper.alpaca.account.apply_split("AAA", Decimal(1) / 3)
    for name in "abc":
        paper.switch(name, "BBB")
    paper.run_until("03-12 17:00")
    assert paper.events("mismatch") == []
    assert [set(paper.shares(name)) for name in "abc"] == [{"BBB"}] * 3
