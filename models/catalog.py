"""Policies by name: the rules, and the trained ones in the home folder."""

from config.home import Home
from config.settings import Settings
from market.store import Store
from portfolio.baselines import rule_spec
from portfolio.policy import Policy, PolicySpec
from portfolio.rules import RULE_NAMES, Rule


def find_spec(home: Home, settings: Settings, name: str) -> PolicySpec:
    """What the named policy needs. This never imports torch."""
    if name in RULE_NAMES:
        return rule_spec(name, settings, Store(home.data))
    from models.card import read_card

    return read_card(home, name).spec


def load_policy(home: Home, spec: PolicySpec) -> Policy:
    """The policy that `find_spec` described, ready to decide."""
    if spec.name in RULE_NAMES:
        return Rule(spec)
    from models.saved import load_trained

    return load_trained(home, spec.name)
