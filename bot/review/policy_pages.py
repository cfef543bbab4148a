"""The policies of a home, and the card of each."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime
from typing import Any, NamedTuple

from bot.ledger.books import all_books
from bot.ledger.database import open_ledger
from bot.review.tables import policy_link
from config.errors import PolicyError
from config.home import Home
from config.settings import Settings
from models.card import Card, read_card, trained_names
from models.catalog import find_spec, load_policy
from portfolio.backtest import LOOK_AHEAD_NOTE
from portfolio.policy import PolicySpec
from portfolio.rules import RULE_NAMES, rule_description
from reports import charts
from reports.document import Block, Cell, Chart, Code, Facts, Section, Table, Text, notes
from reports.wording import count, listed, number, percent, significant


class ListedPolicy(NamedTuple):
    name: str
    kind: str  # rule, trained or damaged
    description: str
    books: list[str]  # those that trade it and are not closed
    trained_from: date | None = None
    trained_until: date | None = None
    saved_at: datetime | None = None


def list_policies(home: Home) -> list[ListedPolicy]:
    """Trained policies by name, then the rules."""
    users = _books_by_policy(home)
    found = []
    for name in trained_names(home):
        try:
            card = read_card(home, name)
        except PolicyError as error:
            found.append(ListedPolicy(name, "damaged", error.cause, users.get(name, [])))
            continue
        dates = (card.spec.trained_from, card.spec.trained_until, card.saved_at)
        found.append(ListedPolicy(name, "trained", _describe(card), users.get(name, []), *dates))
    rules = [ListedPolicy(n, "rule", rule_description(n), users.get(n, [])) for n in RULE_NAMES]
    return found + rules


def policies_table(policies: list[ListedPolicy]) -> Table:
    rows: list[list[Cell]] = [
        [
            policy_link(one.name),
            Text(one.kind, "bad" if one.kind == "damaged" else "quiet"),
            str(one.trained_until or ""),
            listed(one.books, 2) if one.books else "",
            one.description,
        ]
        for one in policies
    ]
    return Table(["Policy", "Kind", "Trained until", "Books", "What it is"], rows, prose=[4])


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
        opening = [Text(f"{_describe(self.card)}.", "lead"), Facts(facts | _provenance(self.card))]
        drawn = [part for name, text in self.circuits.items() for part in (Text(name), Code(text))]
        settings = dict(_flat(self.card.preset.model_dump(mode="json")))
        sections = [
            Section("", [*notes([LOOK_AHEAD_NOTE] * self.spec.looks_ahead), *opening]),
            Section("Validation", _validation(self.card)),
            Section("Training", _training(self.card)),
            Section("Forecast quality", _forecast(self.card)),
            Section("Circuit", drawn),
            Section("Settings", [Facts(settings)]),
        ]
        return [section for section in sections if section.blocks]


def policy_card(home: Home, settings: Settings, name: str) -> PolicyCard:
    spec = find_spec(home, settings, name)
    books = _books_by_policy(home).get(name, [])
    if name in RULE_NAMES:
        return PolicyCard(spec, None, books, {})
    from models.circuits.trained import drawings  # imports torch and PennyLane

    return PolicyCard(spec, read_card(home, name), books, drawings(load_policy(home, spec)))


def _books_by_policy(home: Home) -> dict[str, list[str]]:
    users: dict[str, list[str]] = {}
    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        for book in all_books(db):
            if book.status != "closed":
                users.setdefault(book.policy, []).append(book.name)
    return users


def _describe(card: Card) -> str:
    spec = card.spec
    kind = "quantum" if card.record.parameters.get("circuit") else "classical"
    job = f"picks {spec.top} of {len(spec.universe)}" if spec.top else f"times {spec.universe[0]}"
    return f"A {kind} policy that {job}, from the {card.preset.name} preset"


def _provenance(card: Card) -> dict[str, Cell]:
    spec, weights = card.spec, card.record.parameters
    return {
        "Trained on": f"{spec.trained_from} to {spec.trained_until}, validation weeks included",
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
    curves = {name: curve for name, curve in card.record.curves.items() if curve}
    unit = "episode" if card.spec.top is None else "epoch"
    blocks: list[Block] = [Text(f"It took {count(card.record.steps, 'environment step')}.")]
    rows = []
    for name, curve in curves.items():
        values = list(curve.values())
        rows.append([name, *map(significant, (values[0], max(values), values[-1]))])
        figure = charts.lines({name: curve}, ",.3f", x_title=unit, height=220)
        blocks.append(Chart(figure, name.capitalize()))
    return (
        [*blocks, Table(["Curve", "First", "Highest", "Last"], rows, right=1)] if rows else blocks
    )


def _forecast(card: Card) -> list[Block]:
    rows = [
        [name, f"{s.weeks:,}", number(s.rmse), number(s.correlation, 3), percent(s.direction)]
        for name, s in card.forecast_scores.items()
    ]
    header = ["Next week's return", "Weeks", "RMSE, points", "Correlation", "Right direction"]
    remark = Text("On weeks that the forecaster had not seen.", "quiet")
    return [Table(header, rows, right=1), remark] if rows else []


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Dotted keys, as `train --set` takes them."""
    for key, value in values.items():
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        elif isinstance(value, list):
            yield prefix + key, ", ".join(map(str, value))
        elif value is not None:
            yield prefix + key, str(value).lower() if isinstance(value, bool) else str(value)
