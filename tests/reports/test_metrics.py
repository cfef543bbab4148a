import math
from statistics import NormalDist, fmean, stdev

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reports.metrics import METRICS, all_metrics, monthly_returns
from tests.reports.records import weekly

# A year of four-week cycles. Each falls 1.99% from its peak, and regains it three weeks later.
CYCLE = [0.03, -0.01, -0.01, 0.025]
YEAR = CYCLE * 13


def worked_by_hand():
    mean = 0.035 / 4
    spread = math.sqrt(13 * sum((r - mean) ** 2 for r in CYCLE) / 51)
    total = (1.03 * 0.99 * 0.99 * 1.025) ** 13
    cagr = total ** (365.25 / 364) - 1
    falls = [0, -0.01, -0.0199, 0] * 13
    ulcer = math.sqrt(13 * (0.01**2 + 0.0199**2) / 51)
    shortfall = fmean(falls) - stdev(falls) * NormalDist().pdf(NormalDist().inv_cdf(0.05)) / 0.05
    lag = abs(pd.Series(YEAR).autocorr())
    penalty = math.sqrt(1 + 2 * sum((52 - k) / 52 * lag**k for k in range(1, 52)))
    return {
        "total_return": total - 1,
        "cagr": cagr,
        "volatility": spread * math.sqrt(52),
        "sharpe": mean / spread * math.sqrt(52),
        "smart_sharpe": mean / spread * math.sqrt(52) / penalty,
        "sortino": mean / math.sqrt(2 * 0.01**2 / 4) * math.sqrt(52),
        "max_drawdown": -0.0199,
        "longest_drawdown_days": 21,
        "calmar": cagr / 0.0199,
        "recovery_factor": 13 * 0.035 / 0.0199,
        "ulcer_index": ulcer,
        "serenity_index": 13 * 0.035 / (ulcer * -shortfall / spread),
        "gain_to_pain": 0.035 / 0.02,
        "profit_factor": 0.055 / 0.02,
        "omega": 0.055 / 0.02,
        "payoff_ratio": 0.0275 / 0.01,
        "tail_ratio": 0.03 / 0.01,
        "win_months": 1.0,
        "time_in_market": 1.0,
    }


def test_all_nineteen_metrics_match_a_worked_example():
    assert len(METRICS) == 19
    assert all_metrics(weekly(YEAR)) == pytest.approx(worked_by_hand())


def test_half_a_year_of_steady_weeks_annualises_by_the_week():
    assert all_metrics(weekly([0.006] * 26))["cagr"] == pytest.approx(0.365, abs=0.002)


def test_missed_weeks_do_not_inflate_the_annual_rate():
    whole = weekly(YEAR)
    gappy = whole.drop(whole.index[10:20])
    assert all_metrics(gappy)["cagr"] == pytest.approx(all_metrics(whole)["cagr"])


def test_daily_closes_give_the_figures_of_their_weeks():
    by_week = weekly(YEAR)
    by_day = by_week.resample("B").interpolate()
    expected, found = all_metrics(by_week), all_metrics(by_day)
    assert found | {"win_months": 1.0} == pytest.approx(expected)


def test_ratios_are_of_returns_over_cash():
    lifted = all_metrics(weekly([r + 0.001 for r in YEAR], cash=0.001))
    for key in ("sharpe", "sortino", "omega", "payoff_ratio", "tail_ratio"):
        assert lifted[key] == pytest.approx(worked_by_hand()[key])


def test_weeks_of_interest_are_neither_wins_nor_time_in_the_market():
    returns = [0.001] * 27 + [0.02] * 13 + [-0.02] * 12  # to early July, to October, the rest
    record = weekly(returns, cash=0.001, exposure=[0.0] * 28 + [1.0] * 25)
    metrics = all_metrics(record)
    assert metrics["time_in_market"] == pytest.approx(25 / 52)
    assert metrics["win_months"] == pytest.approx(3 / 6)
    assert metrics["payoff_ratio"] == pytest.approx(0.019 / 0.021)


def test_a_record_that_only_falls_has_negative_ratios():
    metrics = all_metrics(weekly([-0.01, -0.02] * 20))
    assert metrics["longest_drawdown_days"] == 280
    assert metrics["win_months"] == 0
    assert all(metrics[key] < 0 for key in ("sharpe", "calmar", "recovery_factor", "gain_to_pain"))


def test_cash_with_interest_rounded_to_cents_has_no_sharpe_ratio():
    record = weekly([0.0008, 0.0009] * 20, cash=0.00087, exposure=0.0)
    assert all_metrics(record)["sharpe"] is None


def test_two_good_weeks_are_not_annualised():
    metrics = all_metrics(weekly([0.025, 0.025]))
    assert metrics["total_return"] == pytest.approx(0.050625)
    assert metrics["cagr"] is metrics["sharpe"] is metrics["calmar"] is None


@given(st.lists(st.sampled_from([0.0, 0.01, -0.01, 1.5, -0.6]), max_size=40))
def test_every_metric_is_finite_or_absent(returns):
    assert all(v is None or math.isfinite(v) for v in all_metrics(weekly(returns)).values())


def test_monthly_returns_compound_to_the_whole():
    growth = weekly(YEAR)["growth"]
    months = monthly_returns(growth)
    assert months[pd.Period("2021-01")] == pytest.approx(1.03 * 0.99 * 0.99 * 1.025 * 1.03 - 1)
    assert (1 + months).prod() == pytest.approx(growth.iloc[-1])
