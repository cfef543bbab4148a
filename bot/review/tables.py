"""Decisions and orders as tables, the same in pages and in the terminal."""

from collections.abc import Sequence
from datetime import date

from bot.review.queries import ListedDecision, ListedOrder
from reports.document import Cell, Table, Text, Tone
from reports.wording import holdings, number, quantity

_EXECUTIONS: dict[str, tuple[str, Tone]] = {
    "pending": ("to be traded", "note"),
    "working": ("orders out", "note"),
    "traded": ("traded", "good"),
    "unchanged": ("no change", "quiet"),
    "not_traded": ("not traded", "bad"),
}
_ORDER_TONES: dict[str, Tone] = {"filled": "plain", "pending": "note", "open": "note"}


def book_link(book: str, label: str = "") -> Text:
    return Text(label or book, link=f"/books/{book}")


def policy_link(policy: str, label: str = "") -> Text:
    return Text(label or policy, link=f"/policies/{policy}")


def decision_link(book: str, day: date, label: object = None) -> Text:
    return Text(str(label or day), link=f"/decisions/{book}/{day}")


def outcome(decision: ListedDecision) -> Text:
    """What came of a decision, in a word or two."""
    if decision.status != "decided":
        return Text(decision.status, "bad")
    return Text(*_EXECUTIONS[decision.execution])


def record_kind(row: ListedDecision) -> str:
    """What sort of evidence a week is."""
    if row.trained_on:
        return "training"
    return "history" if row.is_history else "live"


def decisions_table(rows: Sequence[ListedDecision]) -> Table:
    cells: list[list[Cell]] = [
        [
            decision_link(row.book, row.date),
            book_link(row.book),
            Text(record_kind(row), "quiet"),
            outcome(row),
            holdings(row.weights, most=3) if row.status == "decided" else Text("none", "quiet"),
            "; ".join(filter(None, [row.summary, *row.limits_applied, _hindrance(row)])),
        ]
        for row in rows
    ]
    return Table(["Close", "Book", "Week", "Outcome", "Target", "Why"], cells, prose=[5])


def orders_table(rows: Sequence[ListedOrder]) -> Table:
    """Slippage is the fill against the close that the order was sized at; above zero is worse."""
    header = ["Date", "Book", "Week", "Side", "Symbol", "Status"]
    header += ["Asked", "Filled", "Expected", "Fill price", "Slippage", "Cost", "Note"]
    return Table(header, [_order_cells(row) for row in rows], right=6, prose=[12]).without()


def _order_cells(row: ListedOrder) -> list[Cell]:
    filled = row.fill_price is not None
    return [
        decision_link(row.book, row.decided_on, row.date),
        book_link(row.book),
        Text("history" if row.is_history else "live", "quiet"),
        row.side,
        row.symbol,
        Text(row.status, _ORDER_TONES.get(row.status, "bad")),
        f"{quantity(row.qty)} sh" if row.qty is not None else number(row.notional),
        f"{quantity(row.filled_qty)} sh" if filled else "",
        number(row.expected_price) if row.expected_price else "",
        number(row.fill_price) if filled else "",
        "" if row.slippage is None else f"{number(row.slippage * 10_000, 0, '+')} bp",
        number(row.cost) if filled else "",
        row.reason,
    ]


def _hindrance(row: ListedDecision) -> str:
    """Why a decision has not been traded, where there was something to trade."""
    return row.execution_note if row.status == "decided" and row.execution != "unchanged" else ""
