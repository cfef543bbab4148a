"""The two loops of a rollout that cannot be vectorised.

Logits have a row for each week and position, in cash first: row `2 * week + invested`.
"""

import math

import numpy as np
from numpy.typing import NDArray

from market.store import Floats
from models.circuits.jit import kernel

Ints = NDArray[np.int64]


@kernel()
def sample_path(
    logits: Floats, draws: Floats, invested: int, invested_after: Ints, rows: Ints, actions: Ints
) -> None:
    """Sample an action for each draw. `rows` gets each row visited, and then the one reached.

    The logits of visited rows become log-probabilities.
    """
    for week in range(len(draws)):
        row = logits[2 * week + invested]
        top = max(row[0], row[1], row[2])
        total = top + math.log(
            math.exp(row[0] - top) + math.exp(row[1] - top) + math.exp(row[2] - top)
        )
        below, action = 0.0, 0
        for choice in range(3):
            row[choice] -= total
            if draws[week] >= below:
                action = choice
            below += math.exp(row[choice])
        rows[week], actions[week] = 2 * week + invested, action
        invested = invested_after[invested, action]
    rows[len(draws)] = 2 * len(draws) + invested


@kernel()
def loss_gradients(
    log_chances: Floats,
    values: Floats,
    rows: Ints,
    actions: Ints,
    rewards: Floats,
    discount: float,
    entropy_bonus: float,
    for_logits: Floats,
    for_values: Floats,
) -> None:
    """Write the gradients of the mean of `A^2 / 2 - A log p(action) - entropy_bonus x entropy`.

    A is the n-step return less the value, and is a constant in the second term. `values` has a row
    for each step, and one more to bootstrap from unless the data has ended.
    """
    steps = len(actions)
    ahead = values[steps, 0] if len(values) > steps else 0.0
    for step in range(steps - 1, -1, -1):
        ahead = rewards[step] + discount * ahead
        advantage = ahead - values[step, 0]
        for_values[step, 0] = -advantage / steps
        logs, entropy = log_chances[rows[step]], 0.0
        for choice in range(3):
            entropy -= math.exp(logs[choice]) * logs[choice]
        for choice in range(3):
            chance = math.exp(logs[choice])
            slope = advantage * (chance - (choice == actions[step]))
            slope += entropy_bonus * chance * (logs[choice] + entropy)
            for_logits[rows[step], choice] = slope / steps
