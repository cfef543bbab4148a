from datetime import date

import numpy as np
import pytest
import torch

from config.errors import PolicyError
from config.settings import Settings
from market.store import Dataset
from models.rotation_policy import RotationPolicy
from portfolio.backtest import decide_days
from portfolio.policy import Blocked, market_for
from portfolio.rules import Rule
from tests.kit.market import write_market
from tests.kit.rotation import BACKBONES, FUNDS, decisions_after, fit_small, small_preset
from training.pipeline import spec_of

START, END = date(2021, 6, 1), date(2021, 12, 31)
RICH = {"market.features": "return_21_days", "forecast": False}
RICH |= {"rotation.members": 2, "rotation.hold_bonus": 0.1}


@pytest.fixture(autouse=True)
def prices(store):
    write_market(store, (*FUNDS, "SPY"), date(2019, 1, 2), END)


def random_policy(store, preset, order=FUNDS):
    """Random heads, where untrained ones are zero and would hide the backbone."""
    spec = spec_of(preset, "random").model_copy(update={"universe": order})
    torch.manual_seed(0)
    policy = RotationPolicy(spec, preset)
    for member in policy.network.members:
        member.head.reset_parameters()
    return policy, market_for(spec, store, Settings())


def drop_days(store, symbol, first, last):
    data = store.read(symbol)
    kept = (data.days < np.datetime64(first)) | (data.days > np.datetime64(last))
    columns = {name: values[kept] for name, values in data.columns.items()}
    store.write(Dataset(data.info, data.days[kept], columns))


@pytest.mark.parametrize("backbone", BACKBONES)
def test_reordering_the_universe_changes_no_score(store, backbone):
    preset = small_preset(backbone=backbone, **RICH)
    usual, shuffled = (
        decisions_after(*random_policy(store, preset, order), START)
        for order in (FUNDS, FUNDS[3:] + FUNDS[2::-1])
    )
    for one, other in zip(usual, shuffled, strict=True):
        assert (one.weights, one.state) == (other.weights, other.state)
        assert one.reasons.scores == pytest.approx(other.reasons.scores, abs=1e-12)


@pytest.mark.parametrize("preset", ["sectors", "paper-ppo"])
def test_one_day_at_a_time_on_the_data_so_far_equals_many_at_once(store, preset):
    settings = RICH | {"ppo.actor_rate": 0.05} if preset == "sectors" else {}
    fitted, market = fit_small(store, preset, until=START, **settings)
    state = {}
    for expected in decisions_after(fitted.policy, market, START):
        seen = fitted.policy.observe(market.until(expected.day), [expected.day])
        (decision,) = fitted.policy.decide(seen, state)
        assert (decision.weights, decision.state) == (expected.weights, expected.state)
        assert decision.reasons.scores == pytest.approx(expected.reasons.scores, abs=1e-9)
        state = decision.state


def test_before_training_it_is_the_rule_in_its_prior(store):
    momentum = "return_252_to_21_days_ago"
    preset = small_preset(**{"rotation.features": momentum, f"rotation.prior.{momentum}": 1})
    spec = spec_of(preset, "momentum")
    market = market_for(spec, store, Settings())
    ours, rule = (
        [decision.weights for decision in decisions_after(policy, market, START)]
        for policy in (RotationPolicy(spec, preset), Rule(spec))
    )
    assert ours == rule


def test_a_hold_bonus_keeps_what_is_held(store):
    def n_baskets(bonus):
        preset = small_preset(**{"rotation.hold_bonus": bonus})
        decisions = decisions_after(*random_policy(store, preset), START)
        return len({tuple(decision.weights) for decision in decisions})

    assert n_baskets(0) > 10
    assert n_baskets(10) == 1


def test_funds_that_start_late_stop_or_miss_the_day_are_masked(store):
    late, stopped, absent = FUNDS[:3]
    drop_days(store, late, date(2000, 1, 1), date(2021, 7, 15))
    drop_days(store, stopped, date(2021, 10, 1), END)
    drop_days(store, absent, date(2021, 9, 10), date(2021, 9, 10))
    fitted, market = fit_small(store, until=END)
    decisions = {one.day: one for one in decisions_after(fitted.policy, market, START)}

    def masked(day):
        assert np.isfinite(list(decisions[day].reasons.scores.values())).all()
        return set(FUNDS) - set(decisions[day].reasons.scores)

    assert masked(date(2021, 6, 4)) == masked(date(2021, 7, 30)) == {late}
    assert masked(date(2021, 9, 10)) == {absent}
    assert masked(date(2021, 9, 17)) == set()
    assert masked(date(2021, 10, 1)) == masked(END) == {stopped}
    assert all(set(one.weights) <= set(one.reasons.scores) for one in decisions.values())


@pytest.mark.parametrize(
    ("missing", "reason"), [(FUNDS[:3], "3 of 8 funds have no close"), (["SPY"], "SPY is stale")]
)
def test_an_outage_blocks_the_decision(store, missing, reason):
    for symbol in missing:
        drop_days(store, symbol, END, END)
    (blocked,) = decide_days(*random_policy(store, small_preset(**RICH)), [END])
    assert isinstance(blocked, Blocked)
    assert reason in blocked.reason


def test_a_broken_network_is_an_error_and_not_an_empty_basket(store):
    policy, market = random_policy(store, small_preset(**RICH))
    torch.nn.init.constant_(policy.network.members[1].head.bias, np.nan)
    with pytest.raises(PolicyError, match="not numbers"):
        decide_days(policy, market, [END])


def test_attributions_add_up_to_the_lead_of_the_picks(store):
    policy, market = random_policy(store, small_preset(**RICH))
    seen = policy.observe(market, [date(2021, 12, 23), END])
    before, decision = policy.decide(seen, {})
    shares = policy.attribute(seen[1], before.state)
    scores = list(decision.reasons.scores.values())
    assert list(shares) == [*policy.features, "already_held"]
    assert sum(shares.values()) == pytest.approx(np.mean(scores[:3]) - np.mean(scores[3:]))
    assert all(shares.values())


def test_a_joint_scorer_credits_nothing_to_holdings_that_it_cannot_see(store):
    fitted, market = fit_small(store, "paper-ppo", until=START)
    seen = fitted.policy.observe(market, [date(2021, 12, 30), END])
    shares = fitted.policy.attribute(seen[1], fitted.policy.decide(seen, {})[0].state)
    assert shares.pop("already_held") == 0
    assert list(shares) == list(fitted.policy.features) and all(shares.values())
