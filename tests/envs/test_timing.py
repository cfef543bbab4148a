from datetime import date

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from hypothesis import given
from hypothesis import strategies as st

from config.settings import Settings
from config.timing import RewardSettings
from envs.timing import IN_CASH, TimingGame, Weeks, weeks_of
from market.calendar import Calendar
from market.loading import load_market
from portfolio.actions import Action
from portfolio.backtest import trade_decisions
from portfolio.policy import Decision, PolicySpec, Reasons
from tests.kit.market import write_market

HOLD, BUY, SELL = Action
PRICES = np.array([100.0, 110.0, 99.0, 120.0, 90.0])
RETURNS = np.array([0.1, -0.1, 0.2, -0.25, 0.0])


def game(**reward):
    weeks = Weeks(np.arange(5), PRICES, RETURNS, np.full(5, 0.001))
    return TimingGame(RETURNS[:, None], weeks, RewardSettings(**reward), cost_rate=0.01)


def test_the_papers_reward_is_the_profit_on_a_sale_and_nothing_else():
    position, rewards = game(name="profit").step(0, IN_CASH, [SELL, BUY, BUY, SELL, BUY])
    assert (position, rewards) == (4, pytest.approx([0, 0, 0, 120 - 110 - 1.2, 0]))


def test_the_default_reward_is_percent_earned_less_costs_and_risk():
    actions = [BUY, HOLD, SELL, HOLD, SELL]
    assert game().step(0, IN_CASH, actions)[1] == pytest.approx([9, -10, -1, 0, 0])
    averse = game(risk_aversion=4).step(0, IN_CASH, actions)[1]
    assert averse == pytest.approx([8.8, -10.2, -1, 0, 0])


@given(st.lists(st.integers(0, 2), min_size=5, max_size=5), st.sampled_from(["return", "profit"]))
def test_gymnasium_steps_equal_one_batched_step(actions, reward):
    env = gymnasium.make("envs.timing_gym:IndexTiming-v0", game=game(name=reward))
    env.reset()
    seen, rewards, ended, _, _ = zip(*map(env.step, actions), strict=True)
    position, expected = game(name=reward).step(0, IN_CASH, actions)
    assert (list(rewards), ended) == (expected, (False, False, False, False, True))
    assert seen[-1][-1] == (-1 if position == IN_CASH else 1)


def test_it_passes_check_env_and_stable_baselines_learns_on_it():
    from stable_baselines3 import A2C
    from stable_baselines3.common.evaluation import evaluate_policy

    signs = np.random.default_rng(0).choice([-1.0, 1.0], 100)
    weeks = Weeks(np.arange(100), np.ones(100), signs / 100, np.zeros(100))
    told = TimingGame(signs[:, None], weeks, RewardSettings(), cost_rate=0.0)
    env = gymnasium.make("envs.timing_gym:IndexTiming-v0", game=told)
    check_env(env.unwrapped)
    model = A2C("MlpPolicy", env, gamma=0.0, seed=0).learn(1000)
    assert evaluate_policy(model, model.get_env(), 1)[0] > 0.9 * (signs > 0).sum()


@pytest.mark.parametrize("looks_ahead", [False, True])
def test_rewards_compound_to_what_the_backtest_earns(store, looks_ahead):
    write_market(store, last=date(2011, 6, 30))
    settings = Settings.model_validate({"costs": {"trade_bps": 0}, "market": {"cash_rate": ""}})
    market = load_market(store, settings, Calendar(), ["SPY"])
    days = market.calendar.week_ends(market.day(0), market.day(-1))
    weeks = weeks_of(market, "SPY", market.rows(days), looks_ahead)
    held = np.random.default_rng(0).random(len(weeks)) < 0.5
    decisions = [
        Decision(day, {"SPY": 1.0} if invested else {}, Reasons(""))
        for day, invested in zip(days, [*held, False], strict=True)
    ]
    spec = PolicySpec(name="made", universe=("SPY",), looks_ahead=looks_ahead)
    earned = trade_decisions(spec, decisions, market, settings).daily["growth"].iloc[-1]
    assert np.prod(1 + held * weeks.excess_return) == pytest.approx(earned, abs=5e-4)
