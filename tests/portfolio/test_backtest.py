from datetime import date

import numpy as np
import pytest

from config.errors import DataError, PolicyError
from config.settings import Settings
from market.calendar import Calendar
from portfolio.backtest import decide_days, run_backtest
from portfolio.baselines import rule_spec
from portfolio.policy import market_for
from portfolio.rules import RULE_NAMES, Rule
from tests.kit.market import funds, scramble_after, write_columns, write_market, write_prices

DAYS = Calendar().trading_days(date(2024, 1, 2), date(2024, 1, 31))
FIRST, LAST = date(2019, 1, 2), date(2021, 12, 31)
ROTATION = {"market": {"universe": funds(8), "top": 3}}


def backtest(store, name, first, last, **sections):
    settings = Settings.model_validate(sections)
    spec = rule_spec(name, settings, store)
    return run_backtest(Rule(spec), market_for(spec, store, settings), settings, first, last)


def test_a_worked_example_fills_at_the_next_open_with_costs_and_a_dividend(store):
    dividend = np.where(np.datetime64("2024-01-10") == DAYS, 1.0, 0.0)
    constant = np.ones(len(DAYS))
    write_columns(store, "SPY", DAYS, open=80 * constant, close=100 * constant, dividend=dividend)
    result = backtest(store, "buy-and-hold", date(2024, 1, 8), date(2024, 1, 12))
    shares = 100_000 / 1.0005 / 80
    assert [(t.date, t.side, t.price) for t in result.trades] == [(date(2024, 1, 8), "buy", 80)]
    assert [step.day for step in result.steps] == [date(2024, 1, 5)]
    assert result.daily["equity"].iloc[-1] == pytest.approx(shares * 101)


def test_cash_earns_the_rate_as_known_on_actual_over_360(store):
    write_prices(store, "SPY", FIRST, LAST, returns=np.full(757, -0.001))
    days = np.arange("2018-12-01", "2022-01-01", dtype="datetime64[D]")
    write_columns(store, "DFF", days, kind="series", close=np.full(len(days), 3.6))
    result = backtest(store, "trend", date(2021, 1, 11), date(2021, 2, 5))
    assert not result.trades
    assert result.daily["equity"].iloc[-1] == pytest.approx(100_000 * 1.0001**28, abs=0.02)


@pytest.mark.parametrize("name", RULE_NAMES)
def test_rules_ignore_the_future_and_decide_alike_one_day_at_a_time(store, name):
    write_market(store, ("SPY", *funds(8)), FIRST, LAST)
    settings = Settings.model_validate(ROTATION)
    rule = Rule(rule_spec(name, settings, store))
    days = Calendar().week_ends(date(2020, 6, 1), date(2021, 3, 12))
    together = decide_days(rule, market_for(rule.spec, store, settings), days)
    scramble_after(store, days[-1])
    market = market_for(rule.spec, store, settings)
    singly = [decide_days(rule, market.until(day), [day])[0] for day in days]
    assert [one.weights for one in singly] == [one.weights for one in together]


def test_the_money_adds_up(store):
    write_market(store, funds(8), FIRST, LAST)
    result = backtest(store, "momentum", date(2020, 3, 2), LAST, **ROTATION)
    flows = sum(t.qty * t.price * (1 if t.side == "sell" else -1) - t.cost for t in result.trades)
    income = sum(one.amount for one in result.income)
    expected = 100_000 + flows + income + sum(result.final_values.values())
    assert result.daily["equity"].iloc[-1] == pytest.approx(expected)
    assert result.daily["exposure"].max() <= 1 + 1e-12


def test_a_late_fund_joins_and_a_dead_one_is_never_traded_again(store):
    write_market(store, funds(6), FIRST, LAST)
    write_prices(store, "F006", date(2021, 6, 1), LAST)
    write_prices(store, "F007", FIRST, date(2021, 3, 3))
    result = backtest(store, "equal-weight", date(2021, 1, 4), LAST, **ROTATION)
    for step in result.steps:
        assert ("F006" in step.weights) == (step.day >= date(2021, 6, 1))
        assert ("F007" in step.weights) == (step.day <= date(2021, 3, 3))
    assert max(t.date for t in result.trades if t.symbol == "F007") <= date(2021, 3, 3)
    assert any("F007 has had no price" in note for note in result.notes)


def test_an_outage_blocks_the_decision_rather_than_selling(store):
    write_market(store, funds(8), FIRST, LAST)
    for symbol in funds(4):
        write_prices(store, symbol, FIRST, date(2021, 12, 16))
    result = backtest(store, "equal-weight", date(2021, 12, 6), date(2021, 12, 22), **ROTATION)
    assert [step.blocked for step in result.steps] == [False, False, True]
    assert "4 of 8 funds have no close" in result.steps[-1].summary


def test_limits_apply_and_are_recorded(store):
    write_market(store, ["SPY"], FIRST, LAST)
    result = backtest(store, "buy-and-hold", date(2021, 1, 4), LAST, limits={"max_weight": 0.6})
    assert result.steps[0].weights == {"SPY": 0.6}
    assert "max_weight" in result.steps[0].limits_applied[0]
    assert result.daily["exposure"].iloc[1:].between(0.55, 0.65).all()


def test_impossible_requests_are_refused_with_the_reason(store):
    write_market(store, ("SPY", *funds(8)), FIRST, LAST)
    with pytest.raises(DataError, match="the data runs from 2019-01-02"):
        backtest(store, "trend", date(2023, 1, 1), date(2024, 1, 1))
    with pytest.raises(DataError, match="200 days of history"):
        backtest(store, "trend", date(2019, 2, 1), date(2019, 3, 1))
    with pytest.raises(PolicyError, match="no choice"):
        backtest(store, "momentum", FIRST, LAST, market={"universe": funds(8), "top": 8})


def test_risk_limits_bind_the_policy_and_not_its_baselines(ketfolio, home, store):
    write_market(store)
    args = ("backtest", "trend", "--from", "2015-01-01", "--to", "2017-12-31", "--json")
    free = ketfolio(*args).json
    home.settings_file.write_text("[limits]\nmax_weight = 0.5\n")
    capped = ketfolio(*args).json
    assert capped["volatility"] < 0.6 * free["volatility"]
    assert capped["baselines"] == free["baselines"]
