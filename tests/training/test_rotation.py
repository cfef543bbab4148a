from datetime import UTC, date, datetime

import numpy as np
import pytest
import torch

from config.errors import DataError, PolicyError, SettingsError, TrainingError
from config.preset import load_preset
from config.settings import Settings
from config.trading import Costs
from market.store import Store
from models.rotation_policy import RotationPolicy
from models.saved import load_trained
from portfolio.backtest import decide_days, trade_decisions
from portfolio.rules import Rule
from reports.performance import weekly_returns
from tests.kit.market import scramble_after, write_market
from tests.kit.rotation import (
    BACKBONES,
    CUT,
    FIRST,
    FUNDS,
    LAST,
    decisions_after,
    fit_small,
    small_preset,
    write_funds,
)
from training import pipeline
from training.checkpoint import Checkpoint
from training.rotation_tape import fit_tapes

EAGER = {"ppo.epochs": 6, "ppo.actor_rate": 0.02, "ppo.validation_share": 0}


def stored(tmp_path_factory, reversal):
    store = Store(tmp_path_factory.mktemp("data"))
    write_funds(store, reversal)
    return store


@pytest.fixture(scope="module")
def planted(tmp_path_factory):
    return stored(tmp_path_factory, reversal=0.6)


@pytest.fixture(scope="module")
def noise(tmp_path_factory):
    return stored(tmp_path_factory, reversal=0.0)


def edge(policy, market):
    """The t-statistic of weekly returns over equal weights, after costs and after training."""
    rule = Rule(policy.spec.model_copy(update={"name": "equal-weight"}))
    own, equal = (
        weekly_returns(
            trade_decisions(one.spec, decisions_after(one, market), market, Settings()).daily
        )["portfolio"]
        for one in (policy, rule)
    )
    return (own - equal).mean() / (own - equal).sem()


def same_weights(first, second):
    ours, theirs = (fitted.policy.network.state_dict() for fitted in (first, second))
    return all(torch.equal(ours[key], theirs[key]) for key in ours)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_each_backbone_finds_a_planted_signal_and_none_in_noise(planted, noise, backbone):
    fitted, market = fit_small(planted, backbone=backbone, **EAGER)
    assert edge(fitted.policy, market) > 3
    fitted, market = fit_small(noise, backbone=backbone, **EAGER)
    assert edge(fitted.policy, market) < 2


@pytest.mark.parametrize("backbone", BACKBONES)
def test_each_backbone_learns_the_papers_reward(store, backbone):
    write_market(store, FUNDS, date(2019, 1, 2), CUT)
    for size, symbol in enumerate(FUNDS):
        data = store.read(symbol)
        data.columns["volume"] = data.columns["volume"] * 2**size
        store.write(data)
    eager = {"ppo.epochs": 6, "ppo.updates": 4, "ppo.actor_rate": 0.02, "ppo.discount": 0.5}
    record = fit_small(store, "paper-ppo", backbone=backbone, **eager)[0].card.record
    baselines = record.baseline_rewards
    assert baselines["random choice"] < 0.3 * baselines["perfect foresight"]
    assert 0.7 * baselines["perfect foresight"] < record.final_reward


@pytest.mark.parametrize("preset", ["sectors", "paper-ppo"])
@pytest.mark.parametrize("backbone", BACKBONES)
def test_a_seed_repeats_and_a_saved_policy_decides_the_same(noise, home, preset, backbone):
    (fitted, market), (again, _), (other, _) = (
        fit_small(noise, preset, backbone=backbone, seed=seed) for seed in (1, 1, 2)
    )
    assert same_weights(fitted, again)
    assert not same_weights(fitted, other)
    pipeline.save(home, fitted, datetime.now(UTC))
    lately = date(2021, 10, 1)
    loaded = decisions_after(load_trained(home, "fitted"), market, lately)
    assert loaded == decisions_after(fitted.policy, market, lately)
    assert all(len(decision.weights) == 3 for decision in loaded)


@pytest.mark.parametrize("kind", ["classical", "unentangled", "frozen"])
def test_the_controls_learn_too(planted, kind):
    fitted, market = fit_small(planted, circuit=kind, **EAGER)
    assert edge(fitted.policy, market) > 3


def test_an_interrupted_run_resumes_to_the_same_weights(planted, tmp_path):
    settings = {"ppo.epochs": 4, "rotation.members": 2, "backbone": "lstm"}
    checkpoint = Checkpoint(tmp_path / "run", every_seconds=0)
    rounds = []

    def interrupt_once(what, done, total):
        rounds.append(done)
        if rounds == [0, 1, 2]:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fit_small(planted, run=(interrupt_once, checkpoint), **settings)
    resumed, _ = fit_small(planted, run=(interrupt_once, checkpoint), **settings)
    unbroken, _ = fit_small(planted, **settings)
    assert rounds == [0, 1, 2, 2, 3, 4]
    assert same_weights(resumed, unbroken)
    assert resumed.card == unbroken.card


def test_validation_stops_training_on_noise_and_reports_turnover(noise):
    fitted, _ = fit_small(noise, **{"ppo.epochs": 40, "ppo.patience": 2})
    record = fitted.card.record
    assert len(record.curves["validation"]) < 40
    assert 0 < record.validation["turnover"] <= 53


def test_the_order_of_the_universe_changes_nothing(noise):
    (fitted, _), (reverse, _) = (fit_small(noise, universe=order) for order in (FUNDS, FUNDS[::-1]))
    assert same_weights(fitted, reverse)


@pytest.mark.parametrize("reward", ["excess_return", "risk_adjusted"])
def test_later_data_changes_neither_training_nor_earlier_decisions(store, reward):
    write_market(store, (*FUNDS, "SPY"), FIRST, LAST)
    settings = {"market.features": "return_21_days,log_VIXCLS", "forecast.epochs": 1}
    settings |= {"rotation.reward": reward, "rotation.features": "beta_126_days,below_252_day_high"}
    fitted, market = fit_small(store, **settings)
    honest = decisions_after(fitted.policy, market)

    scramble_after(store, honest[20].day)
    _, market = fit_small(store, **settings)
    scrambled = decisions_after(fitted.policy, market)
    assert scrambled[:21] == honest[:21]
    assert scrambled[21].reasons != honest[21].reasons

    scramble_after(store, CUT)
    assert same_weights(fitted, fit_small(store, **settings)[0])


def test_the_reward_is_what_the_backtest_pays_over_equal_weights(noise):
    preset = small_preset(**{"rotation.reward": "excess_return", "ppo.validation_share": 0})
    preset, market = pipeline.load_data(preset, noise, Settings())
    spec = pipeline.spec_of(preset, "equal-weight")
    tape, _ = fit_tapes(RotationPolicy(spec, preset), preset, market, None, Costs())
    free = Settings(costs=Costs(trade_bps=0))

    def week_of(universe, step):
        rule = Rule(spec.model_copy(update={"universe": universe}))
        exit_row = market.row(tape.days[step + 1].item()) + 1
        week = market.between(0, exit_row + 1)
        result = trade_decisions(
            spec, decide_days(rule, week, [tape.days[step].item()]), week, free
        )
        since_open = (market.open / market.close)[exit_row, market.columns(universe)]
        values = np.array([result.final_values[symbol] for symbol in universe])
        return 100 * ((result.daily["equity"].iloc[-1] + values @ (since_open - 1)) / 1e5 - 1)

    for step in range(0, 60, 7):
        paid = week_of(FUNDS[:3], step) - week_of(FUNDS, step)
        assert tape.payoffs[step, :3].mean() == pytest.approx(paid, abs=0.02)


@pytest.mark.parametrize(
    ("overrides", "error", "words"),
    [
        ({"top": 8}, PolicyError, "top 8 of 8 symbols is all of them"),
        ({"until": date(2016, 4, 1)}, DataError, "26 are needed"),
        ({"history_weeks": 26}, DataError, "raise history_weeks from 26"),
        ({"rotation.features": "return_6_days"}, SettingsError, "rotation.features"),
        ({"rotation.prior": {"return_63_days": 1}}, SettingsError, "which features leaves out"),
        ({"ppo.actor_rate": 1, "ppo.weight_decay": 1e9}, TrainingError, "diverged"),
        ({"rotation.draws": 4}, SettingsError, "at most top"),
        ({"rotation.reward": "leaders", "rotation.share_of": "market_cap"}, DataError, "lacks"),
    ],
)
def test_what_cannot_be_trained_is_refused_with_the_reason(noise, overrides, error, words):
    with pytest.raises(error, match=words):
        fit_small(noise, **overrides)


def test_the_default_regularisation_lets_a_signal_overturn_the_prior(store):
    write_funds(store, reversal=-0.4, first=date(2008, 1, 2))  # the prior bets on reversal
    overrides = {"universe": FUNDS, "top": 3, "market.features": [], "rotation.members": 1}
    preset, market = pipeline.load_data(
        load_preset("sectors", Settings(), overrides), store, Settings()
    )
    fitted = pipeline.fit(preset, market.until(CUT), None, Costs(), 0, "default")
    assert edge(RotationPolicy(fitted.policy.spec, preset), market) < 1
    assert edge(fitted.policy, market) > 3
