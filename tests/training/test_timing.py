"""What every index network must do, and what a trained policy may never know."""

import pickle
from datetime import date

import numpy as np
import pytest

from config.errors import DataError
from config.settings import Settings
from market.store import Store
from portfolio.backtest import decide_days, run_backtest
from portfolio.policy import Blocked, PolicySpec
from portfolio.rules import Rule
from reports.performance import headline
from tests.kit.market import LAST, scramble_after, write_market, write_series
from tests.kit.timing import SIGNAL_SETTINGS, UNTIL, fit, weights_of, write_signal
from training.checkpoint import Checkpoint

# A3C with no help from a rule.
PLAIN = {
    "market.features": "SIGNAL,return_21_days",
    "forecast": False,
    "network.members": 1,
    "prior.imitation_steps": 0,
    "prior.shrinkage": 0,
    "reward.risk_aversion": 0,
    "a3c.discount": 0.5,
    "a3c.episodes": 600,
    "a3c.round_episodes": 200,
}
NETWORKS = [
    {"network": network, "forecast": forecast}
    for network in ("quantum", "classical")
    for forecast in (False, True)
]
NETWORKS += [{"circuit": kind} for kind in ("classical", "unentangled", "frozen")]


def later_days(market):
    return market.calendar.week_ends(UNTIL, LAST)


def exposures(policy, market):
    return np.array(
        [sum(d.weights.values()) for d in decide_days(policy, market, later_days(market))]
    )


def agreement(policy, market):
    signal = market.series["SIGNAL"].values[market.rows(later_days(market))]
    return np.mean((exposures(policy, market) > 0.5) == (signal > 0))


@pytest.fixture(scope="module")
def ordinary(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("data"))
    write_market(store)
    return store


@pytest.mark.parametrize("network", NETWORKS, ids=str)
def test_it_learns_a_planted_signal_and_finds_nothing_in_noise(store, network):
    sharpes = []
    for strength in (0.0, 0.004):
        write_signal(store, strength)
        fitted, market = fit(store, PLAIN | network, settings=SIGNAL_SETTINGS)
        result = run_backtest(fitted.policy, market, SIGNAL_SETTINGS, UNTIL, LAST)
        sharpes.append(headline(result.daily).sharpe or 0.0)
    assert agreement(fitted.policy, market) > 0.9
    assert abs(sharpes[0]) < 0.9 < 2.5 < sharpes[1]  # five years: a standard error of 0.45


@pytest.mark.parametrize("network", [*NETWORKS, {"network": "random"}], ids=str)
def test_a_seed_repeats_and_another_does_not(ordinary, network):
    small = {"network.members": 2, "prior.imitation_steps": 10, "a3c.episodes": 20}
    first, again, other = (fit(ordinary, small | network, seed=seed)[0] for seed in (1, 1, 2))
    assert weights_of(first.policy) == weights_of(again.policy) != weights_of(other.policy)
    assert first.card == again.card


def test_the_random_policy_ignores_a_signal_and_trades_about_every_third_week(store):
    write_signal(store, 0.004)
    fitted, market = fit(store, PLAIN | {"network": "random"}, settings=SIGNAL_SETTINGS)
    assert agreement(fitted.policy, market) == pytest.approx(0.5, abs=0.1)
    assert np.abs(np.diff(exposures(fitted.policy, market))).mean() == pytest.approx(1 / 3, abs=0.1)


def test_imitation_starts_the_ensemble_at_its_rule(ordinary):
    fitted, market = fit(ordinary, {"prior.imitation_steps": 400, "a3c.episodes": 1})
    rule = exposures(Rule(PolicySpec(name="trend", universe=("SPY",))), market)
    assert 0.2 < rule.mean() < 0.9
    assert np.abs(exposures(fitted.policy, market) - rule).mean() < 0.1


def test_scrambling_the_future_changes_no_policy_and_no_earlier_decision(store):
    write_market(store)
    later = date(2022, 6, 17)
    before, market = fit(store)
    days = later_days(market)
    decided = decide_days(before.policy, market, days)

    scramble_after(store, later)
    redecided = decide_days(before.policy, fit(store)[1], days)
    known = days.index(later) + 1
    assert decided[:known] == redecided[:known]
    assert decided[known].reasons.inputs != redecided[known].reasons.inputs

    scramble_after(store, UNTIL)
    after, _ = fit(store)
    assert (weights_of(after.policy), after.card) == (weights_of(before.policy), before.card)


@pytest.mark.parametrize("network", ["quantum", "random"])
def test_one_day_at_a_time_equals_many_at_once_after_pickling(ordinary, network):
    fitted, market = fit(ordinary, {"network": network})
    days, state = later_days(market)[:60], {}
    policy = pickle.loads(pickle.dumps(fitted)).policy
    together = decide_days(fitted.policy, market, days)
    for day, expected in zip(days, together, strict=True):
        (alone,) = policy.decide(policy.observe(market.until(day), [day]), state)
        state = alone.state
        assert (alone.weights, state) == (expected.weights, expected.state)
        assert alone.reasons.forecast == pytest.approx(expected.reasons.forecast, abs=1e-10)
        assert alone.reasons.probabilities == pytest.approx(expected.reasons.probabilities)
    assert len({str(decision.weights) for decision in together}) > 1


def test_attribution_credits_the_planted_signal_for_either_choice(store):
    write_signal(store, 0.004)
    fitted, market = fit(store, PLAIN, settings=SIGNAL_SETTINGS)
    for seen in fitted.policy.observe(market, later_days(market)[:8]):
        for state in ({}, {"invested": [1]}):
            shares = fitted.policy.attribute(seen, state)
            assert shares["SIGNAL"] > abs(shares["return_21_days"])


def test_stale_series_and_short_history_block_a_decision(store):
    write_market(store)
    write_series(store, last=date(2023, 1, 31))
    fitted, market = fit(store)
    early, late = fitted.policy.observe(market, [date(2010, 6, 4), date(2023, 6, 2)])
    assert isinstance(early, Blocked)
    assert "above_200_day_mean is too short" in early.reason
    assert "VIXCLS is stale (its newest value is from 2023-01-31)" in late.reason


def test_an_interrupted_run_resumes_to_the_same_policy(ordinary, tmp_path):
    longer = {"a3c.episodes": 250, "network.members": 2}
    checkpoint, rounds = Checkpoint(tmp_path / "run", every_seconds=0), []

    def interrupt(what, done, total):
        if done == 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit(ordinary, longer, on_progress=interrupt, checkpoint=checkpoint)
    resumed, _ = fit(
        ordinary, longer, on_progress=lambda *told: rounds.append(told[1]), checkpoint=checkpoint
    )
    unbroken, _ = fit(ordinary, longer)
    assert rounds == [3, 4, 5]
    assert (weights_of(resumed.policy), resumed.card) == (
        weights_of(unbroken.policy),
        unbroken.card,
    )


@pytest.mark.parametrize("forecast", [False, True])
@pytest.mark.parametrize("until", [date(2009, 1, 1), date(2010, 1, 5), date(2011, 1, 31)])
def test_too_little_history_is_refused(ordinary, until, forecast):
    with pytest.raises(DataError, match="later"):
        fit(ordinary, {"forecast": forecast}, until=until, settings=Settings())
