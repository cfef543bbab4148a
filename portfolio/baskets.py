"""From scores to baskets, for training and trading alike. A masked option scores minus infinity."""

import numpy as np

from market.store import Floats
from portfolio.sector_inputs import Indices, Mask


def best_options(scores: Floats, count: int) -> Indices:
    """The `count` highest along the last axis, best first."""
    return np.argsort(-scores, axis=-1)[..., :count]


def holdings_along(
    scores: Floats, hold_bonus: Floats, count: int, start: Mask | bool = False
) -> Mask:
    """What is held before each step and after the last, when every step takes the best.

    This is the only part of a rollout that must go step by step.
    """
    held = np.zeros((len(scores) + 1, scores.shape[1]), dtype=bool)
    held[0] = start
    for step, (plain, bonus) in enumerate(zip(scores, hold_bonus, strict=True)):
        held[step + 1, best_options(plain + bonus * held[step], count)] = True
    return held
