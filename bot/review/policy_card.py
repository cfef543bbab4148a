"""A policy's card, as a page."""

import math
from collections.abc import Iterator, Mapping
from statistics import fmean
from typing import Any, NamedTuple

from bot.review.policy_list import books_by_policy, describe
from config.home import Home
from config.settings import Settings
from models.card import Card, read_card
from models.catalog import find_spec, load_policy
from portfolio.backtest import LOOK_AHEAD_NOTE
from portfolio.policy import PolicySpec
from portfolio.rules import RULE_NAMES, rule_description
from reports import charts
from reports.document import Block, Cell, Chart, Code, Facts, Section, Table, Text, notes
from reports.wording import listed, number, percent, significant, sparkline

_POINTS = 24


class PolicyCard(NamedTuple):
    """`card` is None for a rule."""

    spec: PolicySpec
    card: Card | None
    books: list[str]
    circuits: dict[str, str]

    def sections(self) -> list[Section]:
        facts: dict[str, Cell] = {
            "Holds": f"{self.spec.top} of " * bool(self.spec.top and self.card)
            + listed(self.spec.universe, 60),
            "Decides": f"each {self.spec.step}, on the {self.spec.calendar} calendar",
            "Traded by": listed(self.books) if self.books else "no book",
        }
        if self.card is None:
            return [
                Section("", [Text(f"{rule_description(self.spec.name)}.", "lead"), Facts(facts)])
            ]
        opening: list[Block] = [
            Text(f"{describe(self.card)}.", "lead"),
            Facts(facts | _provenance(self.card)),
        ]
        sections = [
            Section("", [*notes([LOOK_AHEAD_NOTE] * self.spec.looks_ahead), *opening]),
            Section("Validation", _validation(self.card)),
            Section("Training", _training(self.card)),
            Section("Forecast quality", _forecast(self.card)),
            Section("Circuit", self._circuit()),
            Section("Settings", _settings(self.card)),
        ]
        return [section for section in sections if section.blocks]

    def _circuit(self) -> list[Block]:
        if not self.circuits:
            return []
        first, *others = self.circuits
        more = f"This is {first}. `ketfolio circuits draw {self.spec.name}` has {len(others)} more."
        return [Code(self.circuits[first]), *([Text(more, "quiet")] if others else [])]


def policy_card(home: Home, settings: Settings, name: str) -> PolicyCard:
    spec = find_spec(home, settings, name)
    books = books_by_policy(home).get(name, [])
    if name in RULE_NAMES:
        return PolicyCard(spec, None, books, {})
    from models.circuits.trained import drawings  # imports torch and PennyLane

    return PolicyCard(spec, read_card(home, name), books, drawings(load_policy(home, spec)))


def _provenance(card: Card) -> dict[str, Cell]:
    spec, weights = card.spec, card.record.parameters
    validated = ", validation weeks included" if card.record.validation else ""
    return {
        "Trained on": f"{spec.trained_from} to {spec.trained_until}{validated}",
        "Also reads": listed((*spec.context, *spec.series) or ("nothing",)),
        "Inputs": listed(card.features, 40),
        "Weights": ", ".join(f"{n:,} {kind}" for kind, n in weights.items()) or "none",
        "Seed": str(card.seed),
        "Data hash": card.data_hash[:16],
        "Saved": f"{card.saved_at:%Y-%m-%d %H:%M} UTC",
    }


def _validation(card: Card) -> list[Block]:
    test = f"`ketfolio backtest {card.spec.name}` on dates after {card.spec.trained_until}"
    figures = card.record.validation
    if not figures:
        return [Text(f"No weeks were held back. To judge it, run {test}.")]
    facts = {
        name.replace("_", " ").capitalize().replace("sharpe", "Sharpe"): number(
            value, 0 if name == "weeks" else 2
        )
        for name, value in figures.items()
    }
    remark = f"These weeks chose when to stop, so they flatter it. For a fair test, run {test}."
    return [Facts(facts), Text(remark, "quiet")]


def _training(card: Card) -> list[Block]:
    record = card.record
    curves = {name.capitalize(): curve for name, curve in record.curves.items() if curve}
    facts: dict[str, Cell] = {"Environment steps": f"{record.steps:,}"}
    unit = "episode" if card.spec.top is None else "epoch"
    drawn = []
    for name, curve in curves.items():
        means = _means(curve)
        shape = list(means.values())
        course = f"{significant(shape[0])} to {significant(shape[-1])}"
        facts[name] = Text(f"{sparkline(shape)} {course}", "quiet")
        lines = {"mean": means, f"each {unit}": curve} if means != curve else {name: curve}
        drawn.append(Chart(charts.lines(lines, ",.3f", x_title=unit, height=240), name))
    if record.final_reward is not None:
        facts["Reward of the round kept"] = significant(record.final_reward)
    facts |= {f"Reward of {name}": significant(r) for name, r in record.baseline_rewards.items()}
    return [Facts(facts), *drawn]


def _means(curve: dict[int, float]) -> dict[int, float]:
    """At most _POINTS, each the mean of the stretch that ends there."""
    steps, values = list(curve), list(curve.values())
    size = math.ceil(len(curve) / _POINTS)
    ends = range(len(curve), 0, -size)[::-1]
    return {steps[end - 1]: fmean(values[max(end - size, 0) : end]) for end in ends}


def _forecast(card: Card) -> list[Block]:
    rows = [
        [name, f"{s.weeks:,}", number(s.rmse), number(s.correlation, 3), percent(s.direction)]
        for name, s in card.forecast_scores.items()
    ]
    header = ["Next week's return", "Weeks", "RMSE, points", "Correlation", "Right direction"]
    remark = Text("On weeks that the forecaster had not seen.", "quiet")
    return [Table(header, rows, right=1), remark] if rows else []


def _settings(card: Card) -> list[Block]:
    """A line for each section. `train --set` takes them as SECTION.KEY=VALUE."""
    sections: dict[str, list[str]] = {}
    for key, value in _flat(card.preset.model_dump(mode="json")):
        section, _, name = key.partition(".") if "." in key else ("preset", "", key)
        sections.setdefault(section, []).append(f"{name}={value}")
    return [Facts({section: "; ".join(values) for section, values in sections.items()})]


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, ", ".join(map(str, value))
        elif value is not None:
            yield prefix + key, str(value).lower() if isinstance(value, bool) else str(value)
