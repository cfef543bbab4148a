"""Training a policy that times an index."""

from contextlib import ExitStack
from dataclasses import dataclass, replace

import numpy as np

from config.errors import DataError, SettingsError
from config.timing import RewardSettings, TimingPreset
from config.trading import Costs
from envs.timing import TimingGame, Weeks, weeks_of
from market.index_features import IndexFeatures
from market.store import Floats
from market.view import Market
from models.card import Record
from models.market_state import MarketState
from models.timing_network import build_tower
from models.timing_policy import TimingPolicy
from portfolio.policy import PolicySpec
from reports.performance import sharpe_ratios
from training.a3c.crew import hire
from training.a3c.learner import A3c
from training.a3c.worker import Job, Worker
from training.adam import FlatAdam
from training.forecasting import Forecasts, fit_state, week_end_rows
from training.loop import Run, count_parameters, train

_MIN_WEEKS = 25


@dataclass(frozen=True)
class Course:
    """The weeks that a policy learns from, the later ones that validate it, and its inputs."""

    inputs: Floats  # scaled, for each row of the market
    training: Weeks
    validation: Weeks

    def game(self, weeks: Weeks, reward: RewardSettings, costs: Costs) -> TimingGame:
        usual, actual = self.training.excess_return.mean(), weeks.excess_return
        shrunk = replace(weeks, excess_return=actual + reward.shrinkage * (usual - actual))
        return TimingGame(self.inputs[weeks.rows], shrunk, reward, costs.rate)


def spec_of(preset: TimingPreset, name: str) -> PolicySpec:
    return PolicySpec(
        name=name,
        universe=(preset.market.index,),
        series=IndexFeatures(preset.market).series,
        calendar=preset.calendar,
        looks_ahead=preset.looks_ahead,
    )


def set_course(
    preset: TimingPreset, state: MarketState, market: Market, forecasts: Forecasts | None
) -> Course:
    """Split the usable weeks, and fit `state` on the first part."""
    rows = week_end_rows(market, preset.history_weeks)
    weeks = weeks_of(market, preset.market.index, rows, preset.looks_ahead)
    features = state.features.daily(market)[weeks.rows]
    weeks = weeks.take(np.isfinite(features).all(axis=1))
    if len(weeks) < _MIN_WEEKS:
        raise DataError(
            f"Only {len(weeks)} weeks up to {market.day(-1)} have a price and every feature, "
            f"and training needs {_MIN_WEEKS}.",
            "Import a longer history, or choose a later --until.",
        )
    n_validation = round(preset.a3c.validation_share * len(weeks))
    cut = len(weeks) - (n_validation if n_validation > 1 else 0)
    inputs = fit_state(state, market, forecasts, weeks.rows[:cut])
    return Course(inputs, weeks.take(slice(cut)), weeks.take(slice(cut, None)))


def fit(
    preset: TimingPreset,
    spec: PolicySpec,
    market: Market,
    forecasts: Forecasts | None,
    costs: Costs,
    seed: int,
    run: Run,
) -> tuple[TimingPolicy, Record]:
    settings = preset.a3c
    if preset.network.members > 1 and not settings.deterministic:
        raise SettingsError(
            "Each member of an ensemble would start its own worker processes.",
            "Set a3c.deterministic=true, or network.members=1.",
        )
    policy = TimingPolicy(spec, preset)
    network = policy.network
    course = set_course(preset, network.state, market, forecasts)
    policy.spec = spec.model_copy(update={"trained_from": market.day(course.training.rows[0])})
    rate = 0.0 if preset.network.name == "random" else settings.learning_rate
    learners = []
    with ExitStack() as stack:
        for member, reward in enumerate(_member_rewards(preset)):
            actor, critic = network.actors[member], build_tower(preset, network.n_inputs, 1)
            game = course.game(course.training, reward, costs)
            worker = Worker(Job(actor, critic, game, settings, (seed, member)))
            adam = FlatAdam.over(worker.weights, rate, settings.weight_decay)
            later = course.game(course.validation, reward, costs) if rate else None
            learners.append(A3c(worker, *stack.enter_context(hire(worker, adam)), later or None))
        n_rounds = -(-settings.episodes // settings.round_episodes)
        record = train(learners, n_rounds, settings.patience, run)
        validation = _validation(learners, course, later, costs) if later else {}
    network.zero_grad()
    facts = {"validation": validation, "parameters": count_parameters(network.actors)}
    return policy, record.model_copy(update=facts)


def _member_rewards(preset: TimingPreset) -> list[RewardSettings]:
    """Members differ in how much risk they shun, so the target falls by steps as risk rises."""
    reward, count = preset.reward, preset.network.members
    powers = np.linspace(-0.5, 0.5, count).tolist() if count > 1 else [0.0]
    aversions = [reward.risk_aversion * reward.aversion_spread**power for power in powers]
    return [reward.model_copy(update={"risk_aversion": aversion}) for aversion in aversions]


def _validation(
    learners: list[A3c], course: Course, game: TimingGame, costs: Costs
) -> dict[str, float]:
    """These weeks chose when to stop, so the ensemble's figure flatters it."""
    exposure = np.mean([learner.act(game)[1] for learner in learners], axis=0)
    index = course.validation.excess_return
    earned = exposure[1:] * index - costs.rate * np.abs(np.diff(exposure))
    return {
        "weeks": len(index),
        "sharpe": float(sharpe_ratios(earned)),
        "baseline_sharpe": float(sharpe_ratios(index)),
        "exposure": float(exposure[1:].mean()),
    }
