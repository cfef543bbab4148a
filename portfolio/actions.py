"""From a policy's choice to target weights."""

from collections.abc import Sequence
from enum import IntEnum

import numpy as np

from market.store import Floats
from portfolio.policy import Weights


class Action(IntEnum):
    """The index actions, numbered as in the A3C paper."""

    HOLD = 0
    BUY = 1
    SELL = 2


# INVESTED_AFTER[invested, action]: hold repeats the previous target.
INVESTED_AFTER = np.array([[0, 1, 0], [1, 1, 0]])


def with_both_positions(inputs: Floats) -> Floats:
    """Weeks by position (cash, invested) by inputs, the last of which is -1 or 1 for the position.

    The market does not depend on the agent, so a whole rollout is one pass over these.
    """
    position = np.broadcast_to([[-1.0], [1.0]], (len(inputs), 2, 1))
    return np.concatenate([np.repeat(inputs[:, None], 2, axis=1), position], axis=2)


def ranked(symbols: Sequence[str], scores: Floats) -> dict[str, float]:
    """Scores by symbol, best first, without NaNs. Ties go by name, not by place in the universe."""
    scored = [pair for pair in zip(symbols, scores.tolist(), strict=True) if pair[1] == pair[1]]
    return dict(sorted(scored, key=lambda pair: (-pair[1], pair[0])))


def equal_weights(symbols: Sequence[str]) -> Weights:
    return {symbol: 1 / len(symbols) for symbol in sorted(symbols)}
