"""Policies that only look as if they decide."""

from collections import Counter
from collections.abc import Mapping, Sequence

NEARLY_ALWAYS = 0.95

ALWAYS_IN_CASH = "always in cash"
BUY_AND_HOLD = "buy-and-hold in disguise"
CONSTANT = "constant"


def degeneracy(targets: Sequence[Mapping[str, float]]) -> str | None:
    """What a run of target weights amounts to, if it is no real choice."""
    if len(targets) < 2:
        return None
    invested = sum(sum(weights.values()) for weights in targets) / len(targets)
    if invested <= 1 - NEARLY_ALWAYS:
        return ALWAYS_IN_CASH
    if invested >= NEARLY_ALWAYS and len({symbol for one in targets for symbol in one}) == 1:
        return BUY_AND_HOLD
    rounded = Counter(
        frozenset((symbol, round(weight, 2)) for symbol, weight in weights.items())
        for weights in targets
    )
    return CONSTANT if max(rounded.values()) >= NEARLY_ALWAYS * len(targets) else None
