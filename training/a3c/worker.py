"""A worker: pull the shared weights, play a few weeks, push the gradient."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from torch import nn

from config.timing import A3cSettings
from envs.timing import IN_CASH, TimingGame
from market.store import Floats
from portfolio.actions import INVESTED_AFTER
from training.a3c.kernels import loss_gradients, sample_path
from training.a3c.tower import Tower
from training.adam import FlatAdam, flatten


@dataclass(frozen=True)
class Job:
    """All that a worker needs but the shared weights. It can be pickled."""

    actor: nn.Sequential
    critic: nn.Sequential
    game: TimingGame
    settings: A3cSettings
    seed: tuple[int, int]  # the policy's seed, and the member's number

    @property
    def episode_weeks(self) -> int:
        return min(self.settings.episode_weeks or len(self.game), len(self.game))


class Worker:
    """The local actor and critic. Several runs of `play` can take turns on one."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.weights, self.gradient = flatten(nn.ModuleList([job.actor, job.critic]))
        self.actor, self._critic = Tower(job.actor), Tower(job.critic)
        self._inputs = job.game.observations.reshape(2 * len(job.game), -1)

    def play(
        self, shared: FlatAdam, episodes: Sequence[int], totals: dict[int, float]
    ) -> Iterator[None]:
        """Play the numbered episodes into `totals`, pausing between each pull and the next push."""
        job, pulled = self.job, shared.weights.copy()
        length, stride = job.episode_weeks, job.settings.update_weeks
        for episode in episodes:
            rng = np.random.default_rng([*job.seed, episode])
            first, position = 0, IN_CASH
            if job.settings.episode_weeks:
                first = int(rng.integers(len(job.game) - length + 1))
                position = first if rng.random() < 0.5 else IN_CASH
            draws, total = rng.random(length), 0.0
            for done in range(0, length, stride):
                yield
                self.weights[:] = pulled
                position, rewards = self.roll_out(first + done, position, draws[done:][:stride])
                shared.step(self.gradient)
                pulled[:] = shared.weights
                total += sum(rewards)
            totals[episode] = total

    def roll_out(self, first: int, position: int, draws: Floats) -> tuple[int, list[float]]:
        """Play a week for each uniform draw, and leave the loss's gradient in `gradient`."""
        game, settings, steps = self.job.game, self.job.settings, len(draws)
        inputs = self._inputs[2 * first : 2 * (first + steps + 1)]
        logits = self.actor.forward(inputs[: 2 * steps])
        rows, actions = np.empty(steps + 1, np.int64), np.empty(steps, np.int64)
        sample_path(logits, draws, int(position != IN_CASH), INVESTED_AFTER, rows, actions)
        position, rewards = game.step(first, position, actions.tolist())
        values = self._critic.forward(inputs.take(rows[: len(inputs) // 2], axis=0))
        for_logits, for_values = np.zeros(logits.shape), np.zeros(values.shape)
        loss_gradients(
            *(logits, values, rows, actions, np.array(rewards)),
            *(settings.discount, settings.entropy_bonus, for_logits, for_values),
        )
        self.actor.backward(for_logits)
        self._critic.backward(for_values)
        return position, rewards
