"""Sector rotation as one batched step function, and the Gymnasium environment that wraps it.

The market does not react to the agent, so everything but its holdings is laid out beforehand.
"""

from dataclasses import dataclass, replace
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from market.calendar import Days
from market.store import Floats
from portfolio.baskets import best_options
from portfolio.sector_inputs import Indices, Mask


@dataclass(frozen=True)
class RotationTape:
    """A stretch of history, by step. The options are the sectors, then the dummy class if any."""

    days: Days  # (steps,): the closes at which decisions are made
    table: Floats  # (days, sectors, features), scaled, and 0 where unknown
    windows: Indices  # (steps, window): rows of the table
    state: Floats  # (steps, market features), scaled
    eligible: Mask  # (steps, options)
    payoffs: Floats  # (steps, options): the reward of each pick, before costs
    cost: float  # of trading one pick in or out, in the units of the payoffs
    draws: int  # picks in an action

    def __len__(self) -> int:
        return len(self.days)

    def part(self, steps: Indices) -> "RotationTape":
        by_step = ("days", "windows", "state", "eligible", "payoffs")
        return replace(self, **{name: getattr(self, name)[steps] for name in by_step})


def pick_rewards(tape: RotationTape, steps: Indices, held: Mask, picks: Indices) -> Floats:
    """The step function: each pick's reward after costs. A basket earns the mean of its picks.

    Args:
        steps: `(n,)`.
        held: `(n, options)`, the basket before each step.
        picks: `(n, baskets, draws)`, any number of alternative baskets at each step.
    """
    # A newcomer pays for its own purchase and, unless it is bought with cash, for one sale.
    charges = tape.cost * ~held * (1 + held.any(axis=1, keepdims=True))
    return np.take_along_axis((tape.payoffs[steps] - charges)[:, None], picks, axis=2)


class RotationEnv(gymnasium.Env[dict[str, Any], Any]):
    """One pass over a tape.

    With one draw, the action is an option's number, and a masked one gives way to the first that
    is eligible. With more it is a score for each option, and the best eligible ones are held.
    """

    def __init__(self, tape: RotationTape) -> None:
        self.tape = tape
        n_options = tape.eligible.shape[1]
        self.action_space = (
            spaces.Discrete(n_options) if tape.draws == 1 else spaces.Box(-1, 1, (n_options,))
        )
        parts: dict[str, spaces.Space[Any]] = {
            "sectors": spaces.Box(-np.inf, np.inf, tape.table[tape.windows[0]].shape),
            "eligible": spaces.MultiBinary(n_options),
            "held": spaces.MultiBinary(n_options),
        }
        if tape.state.size:
            parts["market"] = spaces.Box(-np.inf, np.inf, tape.state.shape[1:])
        self.observation_space = spaces.Dict(parts)
        self._step = 0
        self._held = np.zeros(n_options, dtype=bool)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        super().reset(seed=seed)
        self._step = 0
        self._held[:] = False
        return self._observation(), {}

    def step(self, action: Any) -> tuple[dict[str, Any], float, bool, bool, dict[str, Any]]:
        tape, step = self.tape, self._step
        if step == len(tape):
            raise gymnasium.error.ResetNeeded("The last step has been played.")
        if tape.draws == 1:
            eligible = tape.eligible[step]
            picks = np.array([int(action) if eligible[int(action)] else eligible.argmax()])
        else:
            picks = best_options(np.where(tape.eligible[step], action, -np.inf), tape.draws)
        rewards = pick_rewards(tape, np.array([step]), self._held[None], picks[None, None])
        self._held[:] = False
        self._held[picks] = True
        self._step += 1
        info = {"day": tape.days[step].item(), "picks": picks}
        return self._observation(), float(rewards.mean()), False, self._step == len(tape), info

    def _observation(self) -> dict[str, Any]:
        tape, step = self.tape, min(self._step, len(self.tape) - 1)
        seen = {
            "sectors": tape.table[tape.windows[step]].astype(np.float32),
            "eligible": tape.eligible[step].astype(np.int8),
            "held": self._held.astype(np.int8),
        }
        if tape.state.size:
            seen["market"] = tape.state[step].astype(np.float32)
        return seen


gymnasium.register("SectorRotation-v0", entry_point=f"{__name__}:RotationEnv")
