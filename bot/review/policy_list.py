"""The policies of a home, and the books that trade each."""

from datetime import date, datetime
from typing import NamedTuple

from bot.ledger.books import all_books
from bot.ledger.database import open_ledger
from bot.review.tables import policy_link
from config.errors import PolicyError
from config.home import Home
from models.card import Card, read_card, trained_names
from portfolio.rules import RULE_NAMES, rule_description
from reports.document import Cell, Table, Text
from reports.wording import listed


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
    users = books_by_policy(home)
    found = []
    for name in trained_names(home):
        try:
            card = read_card(home, name)
        except PolicyError as error:
            found.append(ListedPolicy(name, "damaged", error.cause, users.get(name, [])))
            continue
        dates = (card.spec.trained_from, card.spec.trained_until, card.saved_at)
        found.append(ListedPolicy(name, "trained", describe(card), users.get(name, []), *dates))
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


def books_by_policy(home: Home) -> dict[str, list[str]]:
    users: dict[str, list[str]] = {}
    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        for book in all_books(db):
            if book.status != "closed":
                users.setdefault(book.policy, []).append(book.name)
    return users


def describe(card: Card) -> str:
    spec = card.spec
    kind = "quantum" if card.record.parameters.get("circuit") else "classical"
    if card.preset.task == "timing" and card.preset.network.name == "random":
        kind = "random"
    job = f"picks {spec.top} of {len(spec.universe)}" if spec.top else f"times {spec.universe[0]}"
    return f"A {kind} policy that {job}, from the {card.preset.name} preset"
