"""Index timing as a Gymnasium environment: `gymnasium.make("envs.timing_gym:IndexTiming-v0")`."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from envs.timing import IN_CASH, TimingGame
from portfolio.actions import Action

Inputs = NDArray[np.float32]


class IndexTimingEnv(gymnasium.Env[Inputs, np.int64]):
    """An episode starts in cash and covers every week of `game`. Actions: hold, buy, sell."""

    def __init__(self, game: TimingGame) -> None:
        self._game = game
        self._observations = game.observations.astype(np.float32)
        limit = float(np.abs(self._observations).max())
        self.observation_space = spaces.Box(-limit, limit, self._observations.shape[2:], np.float32)
        self.action_space = spaces.Discrete(len(Action))
        self._week, self._position = 0, IN_CASH

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Inputs, dict[str, Any]]:
        super().reset(seed=seed)
        self._week, self._position = 0, IN_CASH
        return self._observe(), {}

    def step(self, action: np.int64) -> tuple[Inputs, float, bool, bool, dict[str, Any]]:
        if self._week == len(self._game):
            raise gymnasium.error.ResetNeeded("The last week has been played.")
        actions = [Action(int(action))]
        self._position, (reward,) = self._game.step(self._week, self._position, actions)
        self._week += 1
        return self._observe(), reward, self._week == len(self._game), False, {}

    def _observe(self) -> Inputs:
        week = min(self._week, len(self._game) - 1)
        return np.array(self._observations[week, int(self._position != IN_CASH)])


gymnasium.register("IndexTiming-v0", entry_point=f"{__name__}:IndexTimingEnv")
