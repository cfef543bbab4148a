"""`simulate` is the real cycle, and must agree with the backtest."""

from datetime import date

import numpy as np
import pytest

from bot.ledger.books import book_named
from bot.ledger.database import open_ledger
from bot.ledger.decisions import decisions_of
from bot.ledger.journal import entries_after, last_closes
from bot.ledger.orders import orders_since
from bot.simulate import simulate
from config.errors import BookError, DataError
from config.preset import load_preset
from config.settings import Settings
from market.clock import SystemClock
from market.store import Dataset
from models.catalog import find_spec, load_policy
from portfolio.backtest import run_backtest
from portfolio.policy import market_for
from tests.kit.market import funds, write_market, write_prices
from training.home_training import train_and_save

TEN_YEARS = (date(2015, 1, 1), date(2024, 12, 31))
SETTINGS = Settings.model_validate({"market": {"universe": funds(6), "top": 2}})


@pytest.fixture
def market_home(home, store):
    """With what real data has: splits, a missed day, a late starter and a fund that stops."""
    write_market(store, ("SPY", *funds(4)))
    write_prices(store, "F004", first=date(2016, 5, 2))
    write_prices(store, "F005", last=date(2021, 6, 16))
    for symbol, split_on, missed in (("SPY", 1500, 1803), ("F001", 2000, 2263)):
        data = store.read(symbol)
        columns = data.columns | {"split": np.where(np.arange(len(data.days)) == split_on, 3.0, 1)}
        kept = np.arange(len(data.days)) != missed
        store.write(Dataset(data.info, data.days[kept], {k: v[kept] for k, v in columns.items()}))
    return home


def record(home, name):
    with open_ledger(home) as ledger, ledger.read() as db:
        book = book_named(db, name)
        decisions = [
            (one.day, one.weights, one.limits_applied) for one in decisions_of(db, book.id)
        ]
        trades = [(o.day, o.symbol, o.side) for o in orders_since(db, book.id) if o.filled_qty]
        return decisions, trades, last_closes(db, book.id, 9999), entries_after(db, book.id)


def assert_agrees_with_backtest(home, store, policy, settings=SETTINGS, dates=TEN_YEARS):
    spec = find_spec(home, settings, policy)
    market = market_for(spec, store, settings)
    backtest = run_backtest(load_policy(home, spec), market, settings, *dates)
    simulate(home, settings, policy, *dates, "past")
    decisions, trades, closes, _ = record(home, "past")

    assert [day for day, *_ in decisions] == [step.day for step in backtest.steps]
    for (day, weights, applied), step in zip(decisions, backtest.steps, strict=True):
        assert weights == pytest.approx(step.weights, abs=1e-9), day
        assert len(applied) == len(step.limits_applied)
    expected = {(trade.date, trade.symbol, trade.side) for trade in backtest.trades}
    assert len(expected.symmetric_difference(trades)) <= len(expected) / 200  # cents tip a few
    # Over ten years this is a hundredth of a point of CAGR.
    assert [close.growth for close in closes] == pytest.approx(backtest.daily["growth"], rel=1e-3)
    assert closes[-1].cash_growth == pytest.approx(backtest.daily["cash_growth"].iloc[-1])
    return backtest


@pytest.mark.parametrize("rule", ["trend", "volatility-target", "momentum"])
def test_a_rule_agrees_with_its_backtest_over_ten_years(market_home, store, rule):
    assert len(assert_agrees_with_backtest(market_home, store, rule).trades) > 20


def test_limits_act_as_they_do_in_the_backtest(market_home, store):
    limits = {"max_weight": 0.4, "max_order_value": 30_000, "drawdown_stop": 0.04}
    settings = Settings.model_validate({"market": SETTINGS.market, "limits": limits})
    dates = (date(2020, 1, 1), date(2022, 12, 31))
    backtest = assert_agrees_with_backtest(market_home, store, "momentum", settings, dates)
    applied = {note.partition(":")[0] for step in backtest.steps for note in step.limits_applied}
    assert applied == {"max_weight", "drawdown stop"}


@pytest.mark.parametrize("preset", ["index", "sectors"])
def test_a_trained_policy_agrees_with_its_backtest_over_ten_years(market_home, store, preset):
    chosen = load_preset(preset, SETTINGS, quick=True)
    until = date(2014, 12, 31)
    train_and_save(market_home, SETTINGS, chosen, SystemClock(), name="p", until=until, seed=0)
    backtest = assert_agrees_with_backtest(market_home, store, "p")
    assert len({str(step.weights) for step in backtest.steps}) > 1


def test_it_resumes_after_an_interruption_or_with_a_later_end(market_home):
    def interrupt(_, done, total):
        if done == 9:
            raise KeyboardInterrupt

    first, last = date(2020, 1, 1), date(2020, 8, 14)
    simulate(market_home, SETTINGS, "momentum", first, last, "whole")
    with pytest.raises(KeyboardInterrupt):
        simulate(market_home, SETTINGS, "momentum", first, last, "parts", on_progress=interrupt)
    for end in (date(2020, 4, 8), date(2020, 6, 5), last, last, date(2020, 2, 1)):
        simulate(market_home, SETTINGS, "momentum", first, end, "parts")
    assert record(market_home, "parts")[:3] == record(market_home, "whole")[:3]


@pytest.mark.parametrize(
    ("policy", "first"), [("buy-and-hold", 1), ("trend", 9)], ids=["other policy", "a gap"]
)
def test_a_book_takes_no_other_simulation(market_home, policy, first):
    simulate(market_home, SETTINGS, "trend", date(2020, 1, 1), date(2020, 2, 1), "past")
    with pytest.raises(BookError, match="holds another simulation"):
        simulate(market_home, SETTINGS, policy, date(2020, first, 1), date(2020, 12, 1), "past")


def test_history_and_live_weeks_never_share_a_book(sim):
    sim.add("live", "AAA")
    settings, dates = sim.desk.settings, (date(2024, 2, 1), date(2024, 2, 28))
    with pytest.raises(BookError, match="live book"):
        simulate(sim.home, settings, "equal-weight", *dates, "live")
    simulate(sim.home, settings, "equal-weight", *dates, "past")
    before = record(sim.home, "past")
    sim.run_until("03-04 17:00")
    assert record(sim.home, "past") == before
    assert {event.book for event in sim.events("decided")} == {"live"}


def test_a_policy_that_can_never_decide_leaves_no_book(market_home):
    with pytest.raises(DataError, match="200 days of history"):
        simulate(market_home, SETTINGS, "trend", date(2010, 2, 1), date(2010, 5, 1), "early")
    with pytest.raises(BookError, match="no book called"):
        record(market_home, "early")
