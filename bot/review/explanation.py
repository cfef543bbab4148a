"""Why a book did what it did in one week, or why it did not trade. This imports nothing heavy."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from bot.ledger.decisions import Details, details_of
from bot.review.queries import (
    Filter,
    ListedDecision,
    ListedOrder,
    list_decisions,
    orders_for,
)
from bot.review.tables import orders_table, outcome, record_kind
from reports.document import Block, Cell, Facts, Page, Section, Table, Text, notes
from reports.wording import change, count, listed, number, percent, sentence, significant

_KINDS = {"training": "training week", "history": "simulated history", "live": "live"}
_RANKS_BEYOND_THE_CUT = 5


class Case(NamedTuple):
    """All that the ledger holds on one decision."""

    decision: ListedDecision
    previous: ListedDecision | None
    details: Details | None
    orders: list[ListedOrder]


def case_of(db: Connection, decision: ListedDecision) -> Case:
    before = list_decisions(db, Filter(decision.book, until=decision.date - timedelta(1), last=1))
    previous = before[0] if before else None
    return Case(decision, previous, details_of(db, decision.id), orders_for(db, decision))


def decision_page(case: Case, analysis: Sequence[Section], label: str) -> Page:
    """`analysis` is what takes the policy itself to find out, and `label` is the home's."""
    decision, details = case.decision, case.details
    decided = decision.status == "decided"
    lead = decision.summary if decided else f"No decision: {decision.summary}"
    remarks = [*filter(None, [label]), *decision.data_notes]
    if decision.trained_on:
        remarks.append("The policy trained on this week, so its choice says nothing about skill.")
    made = "" if decision.is_history else f", recorded {decision.made_at:%Y-%m-%d %H:%M} UTC"
    sections = [
        Section("", [Text(sentence(lead), "lead"), Text(_what_followed(case)), *notes(remarks)]),
        Section("Target", _target(case) if decided else []),
        Section("Orders", _orders(case)),
        Section("How it chose", _choice(details, decision) if details else []),
        *analysis,
        Section("What it saw", _seen(details, decision.date) if details else []),
    ]
    return Page(
        f"{decision.book}, {decision.date}",
        [section for section in sections if section.blocks],
        f"Policy {decision.policy}{made}",
        [Text(_KINDS[record_kind(decision)], "quiet"), outcome(decision)],
    )


def _what_followed(case: Case) -> str:
    decision = case.decision
    if decision.status != "decided" and not case.orders:  # a restore or a closing may have some
        return "Nothing was traded, and the book kept what it held."
    statuses = Counter(order.status for order in case.orders)
    tally = ", ".join(f"{count(n, 'order')} {status}" for status, n in statuses.items())
    said = {
        "pending": "It has not traded yet: orders go out after the next open",
        "working": f"Orders are out: {tally}",
        "traded": f"It traded: {tally}",
        "unchanged": "There was nothing to trade",
        "not_traded": "It did not trade",
    }[decision.execution]
    return f"{sentence(said)} {sentence(note)}" if (note := decision.execution_note) else f"{said}."


def _target(case: Case) -> list[Block]:
    decision = case.decision
    columns = {"Week before": case.previous.weights} if case.previous else {}
    if decision.limits_applied:
        columns["Policy's choice"] = decision.policy_weights
    columns["Target"] = decision.weights
    symbols = {symbol for weights in columns.values() for symbol in weights}
    symbols |= set(decision.symbol_notes) | {order.symbol for order in case.orders}
    done = {order.symbol: f"{order.side}, {order.status}" for order in case.orders}
    done |= decision.symbol_notes
    rows: list[list[Cell]] = [
        [symbol, *(_weight(one.get(symbol, 0)) for one in columns.values()), done.get(symbol, "")]
        for symbol in sorted(symbols, key=lambda s: (-round(decision.weights.get(s, 0), 6), s))
    ]
    rows.append(["Cash", *(_weight(1 - sum(one.values())) for one in columns.values()), ""])
    header = ["", *columns, "Order"]
    limits = [
        Text(f"Risk rule applied: {sentence(rule)}", "note") for rule in decision.limits_applied
    ]
    return [
        Table(header, rows, right=1, prose=[len(header) - 1]).without(),
        *(limits or [Text("No risk rule changed the policy's choice.", "quiet")]),
    ]


def _orders(case: Case) -> list[Block]:
    if not case.orders:
        return []
    remark = (
        "The expected price is the close that the order was sized at. Slippage above 0 is worse."
    )
    return [orders_table(case.orders).without("Book", "Week"), Text(remark, "quiet")]


def _choice(details: Details, decision: ListedDecision) -> list[Block]:
    if scores := details.reasons["scores"]:
        return _ranks(scores, decision.policy_weights)
    chances = details.reasons["probabilities"].items()
    rows = [[action, Text(percent(chance), bar=chance)] for action, chance in chances]
    return [Table(["Action", "Probability"], rows, right=1)] if rows else []


def _seen(details: Details, day: date) -> list[Block]:
    forecast = [
        [name, change(value, 2) if name.endswith("_return") else significant(value)]
        for name, value in details.reasons["forecast"].items()
    ]
    inputs = [[name, significant(value)] for name, value in details.reasons["inputs"].items()]
    tables = {"Forecast": forecast, "Input": inputs}
    shown = [Table([title, "Value"], rows, right=1) for title, rows in tables.items() if rows]
    return [*shown, *_dates(details.dated, day)]


def _ranks(scores: Mapping[str, float], chosen: Mapping[str, float]) -> list[Block]:
    ranked = list(scores.items())
    last_chosen = max((rank for rank, (s, _) in enumerate(ranked, 1) if s in chosen), default=0)
    shown = ranked[: last_chosen + _RANKS_BEYOND_THE_CUT]
    widest = max(abs(score) for _, score in shown) or 1
    rows: list[list[Cell]] = [
        [
            *(str(rank), symbol, Text("chosen" * (symbol in chosen), "good")),
            Text(number(score, 3), bar=score / widest),
        ]
        for rank, (symbol, score) in enumerate(shown, 1)
    ]
    rest = [symbol for symbol, _ in ranked[len(shown) :]]
    after = [Text(f"Then, in order: {listed(rest, 60)}.", "quiet")] if rest else []
    return [Table(["Rank", "Symbol", "", "Score"], rows, right=3), *after]


def _dates(dated: Mapping[str, str], day: date) -> list[Block]:
    names: defaultdict[str, list[str]] = defaultdict(list)
    for name, text in dated.items():
        names[text].append(name)
    facts = {}
    for text in sorted(names, reverse=True):
        age = (day - date.fromisoformat(text)).days
        facts[f"Dated {text}" + f", {count(age, 'day')} old" * bool(age)] = listed(names[text], 12)
    return [Facts(facts)] if facts else []


def _weight(value: float) -> Text:
    return Text(percent(value), "plain" if value > 1e-9 else "quiet")
