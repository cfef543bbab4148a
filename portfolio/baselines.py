"""Which rules a home offers by name, and which ones a policy is measured against."""

from config.settings import Settings
from market.store import Store
from portfolio.policy import PolicySpec
from portfolio.rules import RULE_NAMES, rule_rotates


def rule_spec(name: str, settings: Settings, store: Store) -> PolicySpec:
    """A rule on the index or the universe of the [market] settings."""
    market = settings.market
    if not rule_rotates(name):
        index = store.expand([market.index])[0]  # in its stored letter case
        return PolicySpec(name=name, universe=(index,), calendar=market.calendar)
    universe = store.expand(market.universe)
    return PolicySpec(name=name, universe=universe, top=market.top, calendar=market.calendar)


def baseline_specs(spec: PolicySpec, settings: Settings, store: Store) -> list[PolicySpec]:
    """The rules of the policy's own kind, on its universe and with its fills, the main one first.

    Rotation is also set beside holding the index, where that is stored.
    """
    rotates = spec.top is not None
    like = spec.model_dump(include={"universe", "top", "calendar", "step", "looks_ahead"})
    specs = [PolicySpec(name=name, **like) for name in RULE_NAMES if rule_rotates(name) == rotates]
    if rotates and len(spec.universe) <= (spec.top or 0):
        specs = [rule for rule in specs if rule.name != "momentum"]
    if rotates and spec.calendar == settings.market.calendar and store.has(settings.market.index):
        specs.append(rule_spec("buy-and-hold", settings, store))
    return [rule for rule in specs if rule.name != spec.name]
