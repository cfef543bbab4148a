"""The one decision path: a policy observes the market, then decides from that alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Any, Literal, Protocol

from config.base import Frozen
from config.settings import Settings
from market.calendar import Calendar
from market.loading import load_market
from market.store import Floats, Store
from market.view import Market

Weights = dict[str, float]  # fractions of equity, all above zero; what is left is cash
State = dict[str, Any]  # JSON that a policy carries between decisions; empty at the start


class PolicySpec(Frozen):
    """What a policy needs and how it must be run. It can be read without torch."""

    name: str
    universe: tuple[str, ...]  # what it may hold
    context: tuple[str, ...] = ()  # further prices that it reads
    series: tuple[str, ...] = ()
    top: int | None = None  # how many it holds, if it rotates
    calendar: str = "XNYS"
    step: Literal["week", "day"] = "week"
    trained_from: date | None = None
    trained_until: date | None = None  # validation weeks included
    # As the papers have it: no publication lags, and fills at the close just seen.
    looks_ahead: bool = False

    @property
    def symbols(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.universe + self.context))

    def trained_on(self, day: date) -> bool:
        """Whether the outcome of a decision on `day` may have shaped the policy."""
        return self.trained_until is not None and day < self.trained_until


@dataclass(frozen=True)
class Observation:
    """All that a policy reads at one close. Stored, it is enough to replay the decision."""

    day: date
    arrays: dict[str, Floats]
    dated: dict[str, date]  # the date of the newest value used from each symbol or series


@dataclass(frozen=True)
class Blocked:
    """Why no decision can be made at a close. Holdings stay as they are."""

    day: date
    reason: str


@dataclass(frozen=True)
class Reasons:
    """Why a policy chose as it did, as plain JSON values."""

    summary: str
    inputs: dict[str, float] = field(default_factory=dict)  # by feature name, before scaling
    forecast: dict[str, float] = field(default_factory=dict)
    probabilities: dict[str, float] = field(default_factory=dict)  # by action
    scores: dict[str, float] = field(default_factory=dict)  # by symbol, best first


@dataclass(frozen=True)
class Decision:
    """Target weights before limits, and the state for the next decision."""

    day: date
    weights: Weights
    reasons: Reasons
    state: State = field(default_factory=dict)


class Policy(Protocol):
    """Both steps take many days at once, and give the same answers as one day at a time."""

    @property
    def spec(self) -> PolicySpec: ...

    def observe(self, market: Market, days: Sequence[date]) -> list[Observation | Blocked]:
        """What was known at the close of each of `days`, in order."""

    def decide(self, observations: Sequence[Observation], state: State) -> list[Decision]:
        """One decision for each observation, starting from `state` and carrying it along."""

    def attribute(self, observation: Observation, state: State) -> dict[str, float]:
        """How far each named input moved the policy toward the choice that it made."""


def market_for(
    spec: PolicySpec,
    store: Store,
    settings: Settings,
    *,
    until: date | None = None,
    also: Sequence[str] = (),
) -> Market:
    """The market that a policy reads, with the prices of `also` beside it."""
    symbols = tuple(dict.fromkeys((*spec.symbols, *also)))
    calendar = Calendar(spec.calendar)
    return load_market(
        store, settings, calendar, symbols, spec.series, until=until, lagged=not spec.looks_ahead
    )
