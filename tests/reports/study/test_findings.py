from datetime import date

import numpy as np
import pandas as pd
import pytest

from reports.degeneracy import ALWAYS_IN_CASH, BUY_AND_HOLD, CONSTANT, degeneracy
from reports.html import write_page
from reports.study.findings import contrasts_of, deflated_sharpe, findings_of
from reports.study.outcomes import FoldOutcome, Outcomes, Run, Variant
from reports.study.page import study_page
from reports.study.sentences import quantum_verdicts, result_sentence
from reports.uncertainty import paired_interval

WEEKS = 400


def frame(returns):
    days = pd.date_range("2010-01-01", periods=len(returns) + 1, freq="W-FRI")
    growth = np.cumprod(np.append(1.0, 1 + returns))
    return pd.DataFrame({"growth": growth, "cash_growth": 1.0, "exposure": 1.0}, index=days)


def variant(name, returns, control_for=None):
    runs = [
        Run(seed, frame(row), 1.0, [FoldOutcome(date(2009, 12, 31), seed, row.mean() * 52, None)])
        for seed, row in enumerate(returns)
    ]
    return Variant(name, runs, control_for)


def made_up_study(seed, edge=0.0, n_seeds=5):
    """Runs share the market; each variant and each seed has luck of its own."""
    rng = np.random.default_rng(seed)
    market = rng.standard_t(4, WEEKS) * 0.015 + 0.002

    def runs(extra=0.0):
        shared, own = rng.normal(0, 0.004, WEEKS), rng.normal(0, 0.005, (n_seeds, WEEKS))
        return market + shared + own + rng.normal(0, 0.0003, (n_seeds, 1)) + extra

    variants = [variant("quantum", runs(edge))]
    variants += [variant(name, runs(), "quantum") for name in ("classical", "frozen")]
    return Outcomes("made-up", variants, {"buy-and-hold": frame(market)})


def test_the_verdict_finds_a_planted_difference_and_its_direction():
    for edge, word in ((0.002, "better"), (-0.002, "worse")):
        findings = findings_of(made_up_study(1, edge), [0.5])
        (verdict,) = quantum_verdicts(findings)
        assert f"quantum did {word} than classical and {word} than frozen" in verdict
        assert ("beat" if edge > 0 else "did worse than") in result_sentence(findings)


def test_the_verdict_rarely_finds_a_difference_in_noise():
    alarms = sum(
        any(one.difference.excludes_zero for one in contrasts_of(made_up_study(seed).variants))
        for seed in range(30)
    )
    assert alarms <= 2
    (verdict,) = quantum_verdicts(findings_of(made_up_study(0), [0.5]))
    assert "no detectable difference" in verdict


def test_the_first_variant_is_paired_with_every_baseline():
    outcomes = made_up_study(1)
    outcomes.baselines["poor"] = frame(outcomes.variants[0].excess.mean(axis=0) - 0.003)
    main, poor = findings_of(outcomes, [0.5]).baselines
    assert not main.lead_over_it.excludes_zero
    assert poor.lead_over_it.low > 0


def test_one_lucky_seed_does_not_carry_a_result():
    market = np.random.default_rng(0).normal(0.002, 0.02, WEEKS)
    ours = np.tile(market, (5, 1)) + np.array([[0.01], [-1e-4], [-1e-4], [-1e-4], [-1e-4]])
    interval = paired_interval(ours, market)
    assert interval.estimate > 0.5
    assert not interval.excludes_zero


def test_two_seeds_are_too_few_for_a_verdict():
    (verdict,) = quantum_verdicts(findings_of(made_up_study(1, 0.002, n_seeds=2), [0.5]))
    assert "no verdict" in verdict


def test_deflation_agrees_with_the_formula_in_annual_units():
    from scipy.stats import norm

    returns = np.random.default_rng(3).normal(size=5000)
    returns = 0.02 * ((returns - returns.mean()) / returns.std(ddof=1) + 0.09)
    trials = np.linspace(-0.4, 0.4, 20)
    euler = 0.5772156649
    best = (1 - euler) * norm.ppf(1 - 1 / 20) + euler * norm.ppf(1 - 1 / (20 * np.e))
    threshold = best * trials.std(ddof=1) / 52**0.5
    expected = norm.cdf((0.09 - threshold) * 4999**0.5 / (1 + 0.09**2 / 2) ** 0.5)
    assert deflated_sharpe(returns[None], trials) == pytest.approx(expected, abs=0.002)
    assert deflated_sharpe(returns[None], [0.65]) > expected + 0.02


def test_a_variant_that_never_left_cash_still_gets_a_page(tmp_path):
    market = np.random.default_rng(0).normal(0.002, 0.02, WEEKS)
    outcomes = Outcomes("<b>", [variant("idle", np.zeros((3, WEEKS)))], {"hold": frame(market)})
    findings = findings_of(outcomes, [0.0])
    assert findings.variants[0].deflated_sharpe is None
    html = write_page(study_page(outcomes, findings), tmp_path / "page.html").read_text()
    assert "Study &lt;b&gt;" in html


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        ([{}] + [{"SPY": 1.0}] * 50, BUY_AND_HOLD),
        ([{"SPY": 1.0}] + [{}] * 50, ALWAYS_IN_CASH),
        ([{"SPY": 0.6}] * 50, CONSTANT),
        ([{"A": 0.5, "B": 0.5}] * 50, CONSTANT),
        ([{"SPY": 1.0}] * 40 + [{}] * 10, None),
        ([{"A": 0.5, "B": 0.5}, {"A": 0.5, "C": 0.5}] * 25, None),
    ],
)
def test_degenerate_policies_are_named(targets, expected):
    assert degeneracy(targets) == expected
