"""The trained policy that times an index."""

from collections.abc import Sequence
from datetime import date

import numpy as np
import torch
from numpy.typing import NDArray

from config.timing import TimingPreset
from market.store import Floats
from market.view import Market
from models.attribution import integrated_gradients
from models.timing_network import TimingNetwork, follow, likelier_actions
from portfolio.actions import INVESTED_AFTER, Action, with_both_positions
from portfolio.policy import Blocked, Decision, Observation, PolicySpec, Reasons, State


class TimingPolicy:
    """Each member holds the index or cash, and the target is the share of members that hold it."""

    def __init__(self, spec: PolicySpec, preset: TimingPreset) -> None:
        self.spec = spec
        self.network = TimingNetwork(preset)
        self.features = (*self.network.state.names, "invested")
        self._is_random = preset.network.name == "random"

    def observe(self, market: Market, days: Sequence[date]) -> list[Observation | Blocked]:
        state, rows = self.network.state, market.rows(list(days))
        return [
            Blocked(day, problem)
            if (problem := state.problem(market, row, window))
            else Observation(day, {"window": window}, state.dated(market, row))
            for day, row, window in zip(days, rows, state.windows(market, rows), strict=True)
        ]

    def decide(self, observations: Sequence[Observation], state: State) -> list[Decision]:
        if not observations:
            return []
        values, inputs = self._inputs(observations)
        with torch.no_grad():
            probabilities = self.network(torch.from_numpy(inputs)).numpy()
        actions = self._draws(observations) if self._is_random else likelier_actions(probabilities)
        paths = np.array([follow(*pair) for pair in zip(actions, self._held(state), strict=True)])
        members = np.arange(len(paths))
        decisions = []
        for week, observation in enumerate(observations):
            before, after = paths[:, week], paths[:, week + 1]
            chances = probabilities[members, week, before].mean(axis=0).tolist()
            reasons = Reasons(
                self._summary(before, after),
                *self.network.state.named(values[week]),
                probabilities={action.name.lower(): chances[action] for action in Action},
            )
            weights = {self.spec.universe[0]: float(after.mean())} if after.any() else {}
            state = {"invested": after.tolist()}
            decisions.append(Decision(observation.day, weights, reasons, state))
        return decisions

    def attribute(self, observation: Observation, state: State) -> dict[str, float]:
        """In the members' mean probability of the position that most of them took."""
        held = self._held(state)
        leads_in = torch.from_numpy(INVESTED_AFTER[held])[:, None]

        def chance_invested(scaled: torch.Tensor) -> torch.Tensor:
            position = scaled.new_tensor([-1, 1]).view(2, 1, 1).expand(2, len(scaled), 1)
            both = self.network(torch.cat([scaled.expand(2, -1, -1), position], dim=2))
            chance: torch.Tensor = (both[range(len(held)), held] * leads_in).sum(-1).mean(0)
            return chance

        shares = integrated_gradients(chance_invested, self._inputs([observation])[1][0, 0, :-1])
        target = sum(self.decide([observation], state)[0].weights.values())
        toward_choice = shares if target >= 0.5 else -shares
        return dict(zip(self.network.state.names, toward_choice.tolist(), strict=True))

    def _inputs(self, observations: Sequence[Observation]) -> tuple[Floats, Floats]:
        """The market's state before scaling, and as the actors take it."""
        state = self.network.state
        values = state.values(np.stack([one.arrays["window"] for one in observations]))
        return values, with_both_positions(state.scaler.scale(values))

    def _held(self, state: State) -> list[int]:
        held: list[int] = state.get("invested", [0] * len(self.network.actors))
        return held

    def _draws(self, observations: Sequence[Observation]) -> NDArray[np.int64]:
        """Random actions that depend on the day alone, so that a replay draws them again."""
        seed, shape = int(self.network.seed), (len(self.network.actors), 2)
        dice = [np.random.default_rng([seed, one.day.toordinal()]) for one in observations]
        return np.stack([die.integers(len(Action), size=shape) for die in dice], axis=1)

    def _summary(self, before: NDArray[np.int64], after: NDArray[np.int64]) -> str:
        symbol, change = self.spec.universe[0], after.sum() - before.sum()
        if len(after) == 1:
            held = symbol if after[0] else "cash"
            return f"{'Buy' if change > 0 else 'Sell'} {symbol}" if change else f"Hold {held}"
        verb = "Buy up to" if change > 0 else "Sell down to" if change else "Hold"
        return f"{verb} {after.mean():.0%} {symbol}: {after.sum()} of {len(after)} members are in"
