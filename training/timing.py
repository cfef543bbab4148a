"""Training a policy that times an index."""

from contextlib import ExitStack
from typing import cast

import numpy as np
from torch import nn

from config.timing import TimingPreset
from config.trading import Costs
from market.index_features import IndexFeatures
from market.view import Market
from models.card import Record
from models.timing_network import build_tower
from models.timing_policy import TimingPolicy
from portfolio.policy import PolicySpec
from reports.performance import sharpe_ratios
from training.a3c.crew import hire
from training.a3c.imitation import imitate
from training.a3c.learner import A3c
from training.a3c.worker import Job, Worker
from training.adam import FlatAdam
from training.forecasting import Forecasts
from training.loop import Run, count_parameters, train
from training.timing_course import Course, set_course


def spec_of(preset: TimingPreset, name: str) -> PolicySpec:
    return PolicySpec(
        name=name,
        universe=(preset.market.index,),
        series=IndexFeatures(preset.market).series,
        calendar=preset.calendar,
        looks_ahead=preset.looks_ahead,
    )


def fit(
    preset: TimingPreset,
    spec: PolicySpec,
    market: Market,
    forecasts: Forecasts | None,
    costs: Costs,
    seed: int,
    run: Run,
) -> tuple[TimingPolicy, Record]:
    """The random policy plays the same episodes, for its curve, and learns nothing from them."""
    policy, settings = TimingPolicy(spec, preset), preset.a3c
    network, learns = policy.network, preset.network.name != "random"
    course = set_course(preset, network.state, market, forecasts)
    policy.spec = spec.model_copy(update={"trained_from": market.day(course.training.rows[0])})
    validates = learns and len(course.validation) > 0
    learners = []
    with ExitStack() as stack:
        for member, actor in enumerate(network.actors):
            critic = build_tower(preset, network.n_inputs, 1)
            game = course.game(course.training, costs, member)
            worker = Worker(Job(cast(nn.Sequential, actor), critic, game, settings, (seed, member)))
            if learns:
                imitate(worker, course.rule_invests(member), preset.prior.imitation_steps)
            adam = FlatAdam.over(worker.weights, settings.learning_rate if learns else 0.0)
            held_out = course.game(course.validation, costs, member) if validates else None
            learners.append(A3c(worker, *stack.enter_context(hire(worker, adam)), held_out))
        n_rounds = -(-settings.episodes // settings.round_episodes)
        record = train(learners, n_rounds, settings.patience, run)
    validation = _validation(learners, course, costs) if validates else {}
    network.zero_grad()
    facts = {"validation": validation, "parameters": count_parameters(network.actors)}
    return policy, record.model_copy(update=facts)


def _validation(learners: list[A3c], course: Course, costs: Costs) -> dict[str, float]:
    """On real returns. These weeks chose when to stop, so the figure flatters the policy."""
    game, index = course.game(course.validation, costs), course.validation.excess_return
    exposure = np.mean([learner.act(game)[1] for learner in learners], axis=0)
    earned = exposure[1:] * index - costs.rate * np.abs(np.diff(exposure))
    return {
        "weeks": len(index),
        "sharpe": float(sharpe_ratios(earned)),
        "baseline_sharpe": float(sharpe_ratios(index)),
        "exposure": float(exposure[1:].mean()),
    }
