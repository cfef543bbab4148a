"""The circuits of a trained policy: drawings, and what changes when they are run another way."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from torch import nn

from config.errors import PolicyError
from config.progress import OnProgress
from market.view import Market
from models.circuits.tools import circuit_layers, draw, run_on
from portfolio.backtest import require_a_decision
from portfolio.policy import Decision, Observation, Policy, State, Weights

_DAYS_AT_ONCE = 8  # a device can take seconds for each day, so progress is told often
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Change:
    """A decision that came out differently."""

    day: date
    exact: Weights
    rerun: Weights
    follows_a_change: bool  # the two runs came to this day with different targets

    @property
    def moved(self) -> float:
        """The fraction of equity that is held differently, cash included."""
        gaps = [self.rerun.get(s, 0.0) - self.exact.get(s, 0.0) for s in self.exact | self.rerun]
        return (sum(map(abs, gaps)) + abs(sum(gaps))) / 2


@dataclass(frozen=True)
class Rerun:
    """`n_blocked` days had no decision for want of data, and are not among `n_decisions`."""

    n_decisions: int
    n_blocked: int
    changes: list[Change]

    @property
    def n_partings(self) -> int:
        """How often the runs came to a day with the same targets and left with different ones."""
        return sum(not change.follows_a_change for change in self.changes)


def drawings(policy: Policy) -> dict[str, str]:
    """A text drawing of each circuit, by its name. Rules and classical policies have none."""
    return draw(_network(policy))


def quantum_network(policy: Policy) -> nn.Module:
    """The policy's network, or a PolicyError if it holds no circuit."""
    if not circuit_layers(network := _network(policy)):
        raise PolicyError(
            f"{policy.spec.name} has no quantum circuit.",
            "Choose a policy that was trained with one, as the presets' defaults are.",
        )
    return network


def rerun(
    policy: Policy,
    market: Market,
    days: Sequence[date],
    device: str | None = None,
    shots: int | None = None,
    noise: float = 0.0,
    seed: int = 0,
    on_progress: OnProgress = lambda *_: None,
) -> Rerun:
    """Decide on `days` exactly, and again with the circuits run as `run_on` describes.

    Both runs start from cash and see their own earlier targets, so one change can bring others.
    """
    network = quantum_network(policy)
    seen = policy.observe(market, days)
    usable = [one for one in seen if isinstance(one, Observation)]
    require_a_decision(policy.spec.name, seen)
    exact = policy.decide(usable, {})
    again: list[Decision] = []
    run_on(network, device, shots, noise, seed)
    try:
        for start in range(0, len(usable), _DAYS_AT_ONCE):
            state: State = again[-1].state if again else {}
            again += policy.decide(usable[start : start + _DAYS_AT_ONCE], state)
            on_progress("Deciding", len(again), len(usable))
    finally:
        run_on(network)
    changes, differed = [], False
    for one, other in zip(exact, again, strict=True):
        change = Change(one.day, one.weights, other.weights, differed)
        if differed := change.moved > _ROUNDING:
            changes.append(change)
    return Rerun(len(usable), len(seen) - len(usable), changes)


def _network(policy: Policy) -> nn.Module:
    return getattr(policy, "network", nn.Identity())
