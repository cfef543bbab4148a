"""PPO for sector rotation: a rollout over the whole training period, then clipped updates.

An action is a basket drawn without replacement. Several are drawn at each step, and the first is
the one carried to the next. Each draw is an action of its own to the loss, credited with its own
reward. With one basket of one draw, as in the paper, this is ordinary PPO.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from config.rotation import PpoSettings
from envs.rotation import RotationTape, pick_rewards
from market.store import Floats
from models.backbones.dropout import own_generator
from models.plackett_luce import log_probs_and_entropies
from portfolio.baskets import best_options, holdings_along
from portfolio.sector_inputs import Mask
from training.ppo.descent import Descent
from training.ppo.objective import clipped_loss, generalised_advantages, standardised

# Smaller networks spend their time in Python, where two threads only take turns.
_WEIGHTS_WORTH_A_THREAD = 100_000

Inputs = tuple[Tensor, Tensor]  # the sectors' windows and the market's state, by step


@dataclass(frozen=True)
class Minibatch:
    """Steps that stay together from the rollout to its last update.

    The actor meets them under the same `dropout_seed` each time, and so with the same units
    dropped. Only a change of its weights can then move a probability ratio away from 1.
    """

    steps: Tensor
    inputs: Inputs
    dropout_seed: int
    held: Tensor
    barred: Tensor  # 0 for an eligible option, else minus infinity
    picks: Tensor
    left: Tensor
    old_log_probs: Tensor
    advantages: Tensor
    returns: Tensor


class Ppo:
    """Trains an actor and a critic on a tape. All its chance comes from the generator passed in."""

    def __init__(
        self,
        actor: nn.Module,
        critic: nn.Module,
        tape: RotationTape,
        settings: PpoSettings,
        bfloat16: bool = False,
    ) -> None:
        self.actor, self.critic, self.tape, self.settings = actor, critic, tape, settings
        self.actor_descent = Descent(actor, settings.actor_rate, settings)
        self.critic_descent = Descent(critic, settings.critic_rate, settings)
        self._actor_dice, self._critic_dice = own_generator(actor), own_generator(critic)
        self._table, self._state = _floats(tape.table), _floats(tape.state)
        self._windows = torch.from_numpy(tape.windows)
        self._in_bfloat16 = bfloat16 and torch.cpu.get_capabilities().get("avx512_bf16", False)

    def run_epoch(self, rng: np.random.Generator) -> float:
        """Roll out once and learn from it. Returns the mean basket's reward, summed over steps."""
        batches, reward = self.roll_out(rng)
        # The networks share no weights and their targets are fixed, so they can learn side by side.
        side_by_side = len(self.critic_descent.gradient) > _WEIGHTS_WORTH_A_THREAD
        with ThreadPoolExecutor(1, initializer=torch.set_num_threads, initargs=(1,)) as other_core:
            for _ in range(self.settings.updates):
                shuffled = [batches[index] for index in rng.permutation(len(batches))]
                critic = other_core.submit(self.critic_descent.run, self.value_loss, shuffled)
                if not side_by_side:
                    critic.result()
                self.actor_descent.run(self.policy_loss, shuffled)
                critic.result()
        return reward

    @torch.no_grad()
    def roll_out(self, rng: np.random.Generator) -> tuple[list[Minibatch], float]:
        tape, settings = self.tape, self.settings
        order = torch.from_numpy(rng.permutation(len(tape)))
        groups = order.tensor_split(-(-len(tape) // settings.batch_size))
        seeds = rng.integers(2**62, size=len(groups)).tolist()
        inputs = [self._inputs(steps) for steps in groups]
        in_time_order = order.argsort()

        self.actor.train()
        outputs = [self._scores(seen, seed) for seen, seed in zip(inputs, seeds, strict=True)]
        plain, bonus = (torch.cat(part)[in_time_order] for part in zip(*outputs, strict=True))
        barred = _floats(np.where(tape.eligible, 0.0, -np.inf))
        # The best options under Gumbel noise are a sample of the Plackett-Luce distribution.
        noise = rng.gumbel(size=(len(tape), settings.baskets, barred.shape[1]))
        followed = holdings_along((plain + barred).numpy() + noise[:, 0], bonus.numpy(), tape.draws)
        held = _floats(followed[:-1])
        scores = plain + bonus * held + barred
        picks = torch.from_numpy(best_options(scores.numpy()[:, None] + noise, tape.draws).copy())
        left = _floats(tape.eligible)[:, None].repeat(1, settings.baskets, 1).scatter_(2, picks, 0)
        old_log_probs, _ = log_probs_and_entropies(scores, picks, left)

        self.critic.eval()
        by_group = zip(inputs, groups, strict=True)
        values = torch.cat([self._values(seen, held[at]) for seen, at in by_group])[in_time_order]
        self.critic.train()
        self._critic_dice.manual_seed(seeds[0] + 1)
        rewards = pick_rewards(tape, np.arange(len(tape)), followed[:-1], picks.numpy())
        advantages, returns = self._credit(rewards, values.double().numpy())
        batches = [
            Minibatch(
                steps,
                seen,
                seed,
                held[steps],
                barred[steps],
                picks[steps],
                left[steps],
                old_log_probs[steps],
                standardised(advantages[steps]),
                returns[steps],
            )
            for steps, seen, seed in zip(groups, inputs, seeds, strict=True)
        ]
        return batches, float(rewards.mean(axis=(1, 2)).sum())

    def log_ratios(self, batch: Minibatch) -> tuple[Tensor, Tensor]:
        """How much likelier each draw is now than in the rollout, and its entropy."""
        plain, bonus = self._scores(batch.inputs, batch.dropout_seed)
        scores = plain + bonus * batch.held + batch.barred
        log_probs, entropies = log_probs_and_entropies(scores, batch.picks, batch.left)
        return log_probs - batch.old_log_probs, entropies

    def policy_loss(self, batch: Minibatch) -> Tensor:
        log_ratios, entropies = self.log_ratios(batch)
        clipped = clipped_loss(log_ratios, batch.advantages, self.settings.clip)
        return clipped - self.settings.entropy_bonus * entropies.mean()

    def value_loss(self, batch: Minibatch) -> Tensor:
        return nn.functional.mse_loss(self._values(batch.inputs, batch.held), batch.returns)

    def _credit(self, rewards: Floats, values: Floats) -> tuple[Tensor, Tensor]:
        """Each draw's advantage, and the critic's target at each step."""
        followed = rewards[:, 0].mean(axis=1)
        # History is cut off rather than over, so the step after it is worth about the last one.
        along = generalised_advantages(
            followed, values, values[-1], self.settings.discount, self.settings.gae_lambda
        )
        # A draw's own reward takes the place of the followed basket's.
        return _floats(rewards + (along - followed)[:, None, None]), _floats(along + values)

    def _scores(self, inputs: Inputs, dropout_seed: int) -> tuple[Tensor, Tensor]:
        self._actor_dice.manual_seed(dropout_seed)
        with self._precision():
            plain, bonus = self.actor(*inputs)
        return plain.float(), bonus.float()

    def _values(self, inputs: Inputs, held: Tensor) -> Tensor:
        with self._precision():
            values: Tensor = self.critic(*inputs, held)
        return values.float()

    def _precision(self) -> AbstractContextManager[object]:
        return torch.autocast("cpu") if self._in_bfloat16 else nullcontext()

    def _inputs(self, steps: Tensor) -> Inputs:
        windows = self._windows[steps]
        days = self._table.index_select(0, windows.flatten())
        return days.unflatten(0, windows.shape), self._state[steps]


def _floats(values: Floats | Mask) -> Tensor:
    return torch.from_numpy(values).float()
