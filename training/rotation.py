"""Training a rotation policy: each member of its ensemble is a PPO learner in the shared loop."""

from datetime import date
from typing import Any

import numpy as np
import torch
from torch import nn

from config.rotation import RotationPreset
from config.settings import Settings
from config.trading import Costs
from envs.rotation import RotationTape, pick_rewards
from market.index_features import IndexFeatures
from market.view import Market
from models.card import Record
from models.rotation_networks import Critic
from models.rotation_policy import RotationPolicy
from portfolio.backtest import decide_days, trade_decisions
from portfolio.baskets import best_options, holdings_along
from portfolio.policy import PolicySpec
from portfolio.rules import Rule, require_choice
from portfolio.sector_inputs import Indices, has_prices
from reports.performance import headline
from training.forecasting import Forecasts
from training.loop import Round, Run, count_parameters, train
from training.ppo.learner import Ppo
from training.rotation_tape import fit_tapes


def spec_of(preset: RotationPreset, name: str) -> PolicySpec:
    """The universe is sorted, so the order in which it was named changes nothing."""
    state = IndexFeatures(preset.market)
    return PolicySpec(
        name=name,
        universe=tuple(sorted(preset.universe)),
        context=(state.index,) if state.names else (),
        series=state.series,
        top=preset.top,
        calendar=preset.calendar,
        step=preset.rotation.step,
        looks_ahead=preset.looks_ahead,
    )


def fit(
    preset: RotationPreset,
    spec: PolicySpec,
    market: Market,
    forecasts: Forecasts | None,
    costs: Costs,
    seed: int,
    run: Run,
) -> tuple[RotationPolicy, Record]:
    require_choice(spec.universe, preset.top)
    policy = RotationPolicy(spec, preset)
    training, validation = fit_tapes(policy, preset, market, forecasts, costs)
    policy.spec = spec.model_copy(update={"trained_from": training.days[0].item()})
    learners = [
        _Member(actor.float(), preset, training, validation, (seed, number))
        for number, actor in enumerate(policy.network.members)
    ]
    record = train(learners, preset.ppo.epochs, preset.ppo.patience, run)
    policy.network.double().eval()
    facts: dict[str, Any] = {"parameters": count_parameters(policy.network.members)}
    if preset.rotation.reward == "leaders":
        facts["baseline_rewards"] = baseline_rewards(training)
    if len(validation) > 1 and has_prices(market, spec.universe):
        facts["validation"] = _validation_figures(policy, market, validation.days.tolist(), costs)
    policy.network.zero_grad()
    return policy, record.model_copy(update=facts)


def constant_basket(tape: RotationTape, count: int) -> Indices:
    """The options that earned most over the whole tape, best first."""
    return best_options(tape.payoffs.sum(axis=0), count)


def baseline_rewards(tape: RotationTape) -> dict[str, float]:
    """What an epoch pays for choices that read no features, and the most that it can pay."""
    return {
        "constant choice": float(tape.payoffs[:, constant_basket(tape, tape.draws)].mean(1).sum()),
        "random choice": float(tape.payoffs.mean(axis=1, where=tape.eligible).sum()),
        "perfect foresight": float(np.sort(tape.payoffs)[:, -tape.draws :].mean(axis=1).sum()),
    }


def _validation_figures(
    policy: RotationPolicy, market: Market, days: list[date], costs: Costs
) -> dict[str, float]:
    """The ensemble's backtest beside equal weights. These days chose when to stop."""
    rule = Rule(policy.spec.model_copy(update={"name": "equal-weight"}))
    own, baseline = (
        trade_decisions(one.spec, decide_days(one, market, days), market, Settings(costs=costs))
        for one in (policy, rule)
    )
    return {
        "weeks": round((days[-1] - days[0]).days / 7) + 1,
        "sharpe": headline(own.daily).sharpe or 0.0,
        "baseline_sharpe": headline(baseline.daily).sharpe or 0.0,
        "turnover": own.turnover or 0.0,
    }


class _Member:
    """One actor with its own critic. A round is an epoch."""

    def __init__(
        self,
        actor: nn.Module,
        preset: RotationPreset,
        training: RotationTape,
        validation: RotationTape,
        seeds: tuple[int, int],
    ) -> None:
        critic = Critic(preset, training.table.shape[1], training.state.shape[1])
        # The qnn has no large products, so converting costs it more than it saves.
        bfloat16 = preset.ppo.bfloat16 and preset.backbone.name != "qnn"
        self._ppo = Ppo(actor, critic, training, preset.ppo, bfloat16)
        self._parts: dict[str, Any] = {
            "actor": actor,
            "critic": critic,
            "actor_adam": self._ppo.actor_descent,
            "critic_adam": self._ppo.critic_descent,
        }
        self._validation, self._seeds = validation, seeds

    def train_round(self, number: int) -> Round:
        reward = self._ppo.run_epoch(np.random.default_rng([*self._seeds, number]))
        return Round(len(self._ppo.tape) * self._ppo.settings.baskets, [reward])

    @torch.no_grad()
    def validate(self) -> float | None:
        """The reward of always taking the best, as trading does, summed over validation steps."""
        tape = self._validation
        if not len(tape):
            return None
        inputs = (torch.from_numpy(part).float() for part in (tape.table[tape.windows], tape.state))
        plain, bonus = (part.numpy() for part in self._ppo.actor.eval()(*inputs))
        held = holdings_along(np.where(tape.eligible, plain, -np.inf), bonus, tape.draws)
        picks = held[1:].nonzero()[1].reshape(len(tape), 1, tape.draws)
        return float(pick_rewards(tape, np.arange(len(tape)), held[:-1], picks).mean(axis=2).sum())

    def state_dict(self) -> dict[str, Any]:
        return {name: part.state_dict() for name, part in self._parts.items()}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        for name, part in self._parts.items():
            part.load_state_dict(state[name])
