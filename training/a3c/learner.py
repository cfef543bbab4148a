"""One member's A3C, as the shared loop drives it."""

from typing import Any

import numpy as np
import torch

from envs.timing import IN_CASH, TimingGame
from models.timing_network import follow, likelier_actions
from training.a3c.crew import Crew
from training.a3c.worker import Worker
from training.adam import FlatAdam
from training.loop import Round


class A3c:
    """After each round, `worker` and so its job's actor hold the shared weights."""

    def __init__(
        self, worker: Worker, shared: FlatAdam, crew: Crew, validation: TimingGame | None
    ) -> None:
        self._worker, self._shared, self._crew = worker, shared, crew
        self._validation = validation

    def train_round(self, number: int) -> Round:
        job = self._worker.job
        first = number * job.settings.round_episodes
        episodes = range(job.settings.episodes)[first : first + job.settings.round_episodes]
        totals = self._crew(episodes)
        self._worker.weights[:] = self._shared.weights
        return Round(len(episodes) * job.episode_weeks, [totals[episode] for episode in episodes])

    def validate(self) -> float | None:
        """The mean weekly reward of acting as the deployed policy would."""
        if self._validation is None:
            return None
        return float(np.mean(self._validation.step(0, IN_CASH, self.act(self._validation)[0])[1]))

    def act(self, game: TimingGame) -> tuple[list[int], list[int]]:
        """From cash, each week's action, and the position before each week and after the last."""
        logits = self._worker.actor.forward(game.observations.reshape(2 * len(game), -1))
        chances = torch.from_numpy(logits).softmax(-1).view(len(game), 2, -1).numpy()
        actions = likelier_actions(chances)
        path = follow(actions, 0)
        return actions[np.arange(len(game)), path[:-1]].tolist(), path

    def state_dict(self) -> dict[str, Any]:
        return self._shared.state_dict()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._shared.load_state_dict(state)
        self._worker.weights[:] = self._shared.weights
