"""Baseline rules. They are policies too, and run wherever a trained one does."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from config.errors import PolicyError
from market.rolling import lagged, rolling_mean, volatility
from market.store import Floats
from market.view import Market
from portfolio.actions import equal_weights, ranked
from portfolio.policy import Blocked, Decision, Observation, PolicySpec, Reasons, State, Weights
from portfolio.readiness import input_dates, is_priced, stale_input, thin_universe

TARGET_VOLATILITY = 0.12


@dataclass(frozen=True)
class _Recipe:
    """One number for each symbol, from its last `look_back_days` levels, and what to do with it."""

    description: str
    signal_name: str
    look_back_days: int
    signal: Callable[[Floats], Floats]
    choose: Callable[[dict[str, float], int], tuple[Weights, str]]
    rotates: bool = False


def _has_price(level: Floats) -> Floats:
    return level / level


def _hold_all(signals: dict[str, float], top: int) -> tuple[Weights, str]:
    held = next(iter(signals)) if len(signals) == 1 else f"all {len(signals)} funds equally"
    return equal_weights(list(signals)), f"Hold {held}"


def _follow_trend(signals: dict[str, float], top: int) -> tuple[Weights, str]:
    ((symbol, gap),) = signals.items()
    if gap > 0:
        return {symbol: 1.0}, f"Hold {symbol}: {gap:.1%} above its 200-day mean"
    return {}, f"Hold cash: {symbol} is {-gap:.1%} below its 200-day mean"


def _target_volatility(signals: dict[str, float], top: int) -> tuple[Weights, str]:
    ((symbol, annual),) = signals.items()
    weight = round(TARGET_VOLATILITY / max(annual, TARGET_VOLATILITY), 6)
    return {symbol: weight}, f"Hold {weight:.0%} {symbol}: its 20-day volatility is {annual:.1%}"


def _hold_best(signals: dict[str, float], top: int) -> tuple[Weights, str]:
    return equal_weights(list(signals)[:top]), f"Hold the {top} funds with the best momentum"


_RECIPES = {
    "buy-and-hold": _Recipe("Holds the index", "priced", 0, _has_price, _hold_all),
    "trend": _Recipe(
        "Holds the index while it is above its 200-day mean, and cash otherwise",
        "above_200_day_mean",
        199,
        lambda level: level / rolling_mean(level, 200) - 1,
        _follow_trend,
    ),
    "volatility-target": _Recipe(
        f"Holds less of the index when its 20-day volatility is above {TARGET_VOLATILITY:.0%}",
        "volatility_20_days",
        20,
        lambda level: volatility(level, 20),
        _target_volatility,
    ),
    "equal-weight": _Recipe(
        "Holds every fund of the universe equally", "priced", 0, _has_price, _hold_all, rotates=True
    ),
    "momentum": _Recipe(
        "Holds the funds that rose most over the last year, leaving out its last month",
        "return_252_to_21_days_ago",
        252,
        lambda level: lagged(level, 21) / lagged(level, 252) - 1,
        _hold_best,
        rotates=True,
    ),
}
RULE_NAMES = tuple(_RECIPES)


def rule_description(name: str) -> str:
    return _RECIPES[name].description


def rule_rotates(name: str) -> bool:
    """Whether a rule picks from a universe, rather than timing the index."""
    return _RECIPES[name].rotates


def require_choice(universe: Sequence[str], top: int) -> None:
    """Refuse a universe from which picking `top` would be no choice at all."""
    if len(universe) <= top:
        raise PolicyError(
            f"The top {top} of {len(universe)} symbols is all of them, which leaves no choice.",
            "Name a larger universe or a smaller `top`.",
        )


class Rule:
    """The rule that `spec.name` names, on `spec.universe`."""

    def __init__(self, spec: PolicySpec) -> None:
        self.spec = spec
        self._recipe = _RECIPES[spec.name]
        self._picks = (spec.top or 0) if self._recipe.choose is _hold_best else 0
        require_choice(spec.universe, self._picks)

    def observe(self, market: Market, days: Sequence[date]) -> list[Observation | Blocked]:
        rows = market.rows(list(days))
        start = max(int(rows[0]) - self._recipe.look_back_days, 0)
        level = market.level[start : rows[-1] + 1, market.columns(self.spec.universe)]
        signals = self._recipe.signal(level)
        return [self._observe_row(market, row, signals[row - start]) for row in rows.tolist()]

    def decide(self, observations: Sequence[Observation], state: State) -> list[Decision]:
        return [self._decide_one(observation) for observation in observations]

    def attribute(self, observation: Observation, state: State) -> dict[str, float]:
        return {}  # a rule has one input, which its summary states

    def _observe_row(self, market: Market, row: int, signal: Floats) -> Observation | Blocked:
        universe = self.spec.universe
        signal = np.where(is_priced(market, row, universe), signal, np.nan)
        n_eligible = int(np.isfinite(signal).sum())
        if self._recipe.rotates:
            problem = thin_universe(market, row, universe, n_eligible, max(self._picks, 1))
        else:
            problem = stale_input(market, row, universe)
            if not problem and not n_eligible:
                problem = f"{universe[0]} needs {self._recipe.look_back_days + 1} days of history"
        if problem:
            return Blocked(market.day(row), problem)
        return Observation(market.day(row), {"signal": signal}, input_dates(market, row, universe))

    def _decide_one(self, observation: Observation) -> Decision:
        signals = ranked(self.spec.universe, observation.arrays["signal"])
        weights, summary = self._recipe.choose(signals, self._picks)
        if self._picks:
            reasons = Reasons(summary, scores=signals)
        elif self._recipe.look_back_days:
            reasons = Reasons(summary, inputs={self._recipe.signal_name: max(signals.values())})
        else:
            reasons = Reasons(summary)
        return Decision(observation.day, weights, reasons)
