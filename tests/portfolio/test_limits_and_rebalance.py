from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from config.trading import Costs, Limits
from portfolio.limits import Growth, apply_limits
from portfolio.rebalance import affordable_fraction, plan_rebalance

FRIDAY = date(2024, 3, 15)
STOP = Limits(drawdown_stop=0.2, drawdown_pause_weeks=2)


def limited(values, day=FRIDAY, paused_until=None):
    growth = Growth()
    for i, value in enumerate(values):
        growth.add(day - timedelta(len(values) - 1 - i), value)
    return apply_limits({"SPY": 1.0}, day, STOP, growth, paused_until)


@pytest.mark.parametrize("values", [[1, 1, 1, 0.7], [1, 1, 0.7, 1], [1, 1.5, 1, 1]])
def test_one_false_reading_does_not_trip_the_stop(values):
    assert limited(values).weights == {"SPY": 1.0}


def test_a_confirmed_fall_goes_to_cash_and_later_lets_go():
    stopped = limited([1, 1, 0.75, 0.7])
    assert stopped.weights == {}
    assert "25.0%" in stopped.applied[0]
    history = [1, 1] + [0.7] * 20
    assert limited(history, FRIDAY + timedelta(7), stopped.paused_until).weights == {}
    assert limited(history, FRIDAY + timedelta(14), stopped.paused_until).weights == {"SPY": 1.0}


@given(st.lists(st.tuples(st.floats(0.1, 10), st.integers(0, 3)), max_size=40), st.integers(2, 4))
def test_a_remembered_peak_is_the_peak_of_a_fresh_look(closes, n_days):
    growth = Growth()
    for i, (value, start) in enumerate(closes):
        growth.add(FRIDAY + timedelta(i), value)
        since = growth.values[start:]
        runs = [since[row : row + n_days] for row in range(len(since) - n_days + 1)]
        fall = 1 - max(runs[-1]) / max(map(min, runs)) if runs else 0
        assert growth.confirmed_fall(FRIDAY + timedelta(start), n_days) == fall


def test_dust_is_skipped_but_an_exit_is_not():
    plan = plan_rebalance({"A": 1.0}, {"A": 10_000, "B": 0.4}, 3, Costs(), Limits())
    assert (plan.sell_fractions, plan.buy_values) == ({"B": 1.0}, {})
    assert "too little" in plan.notes["A"]


def test_a_large_order_is_cut():
    plan = plan_rebalance({"A": 1.0}, {"B": 4000}, 0, Costs(), Limits(max_order_value=1000))
    assert (plan.sell_fractions, plan.buy_values) == ({"B": 0.25}, {"A": 1000})


symbols = st.sampled_from("ABCDE")


@given(
    st.dictionaries(symbols, st.floats(0.001, 0.2)),
    st.dictionaries(symbols, st.floats(0.01, 1e6)),
    st.floats(0, 1e6),
)
def test_a_plan_never_shorts_borrows_or_trades_both_ways(targets, held, cash):
    costs = Costs()
    plan = plan_rebalance(targets, held, cash, costs, Limits())
    assert not plan.sell_fractions.keys() & plan.buy_values.keys()
    assert all(0 < fraction <= 1 for fraction in plan.sell_fractions.values())
    cash += sum(held[s] * part for s, part in plan.sell_fractions.items()) * (1 - costs.rate)
    total = sum(plan.buy_values.values())
    assert total * affordable_fraction(total, cash, costs.rate) * (1 + costs.rate) <= cash + 1e-6
