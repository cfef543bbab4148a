"""How a decision ended, and how that is put into words."""

from collections.abc import Sequence
from datetime import date, datetime

from sqlalchemy import Connection

from bot.cycle.times import calendar_of, trades_at, week_is_over
from bot.ledger.books import Book
from bot.ledger.decisions import DecisionRow, decision_on, latest_decision, set_execution
from bot.ledger.events import tell
from bot.ledger.orders import Order, orders_of_decision, save_orders
from reports.wording import holdings, listed

WEEK_OVER = "the week ended before it could be traded"
STOPPED = "stopped: "  # starts the note on a symbol in which broker and ledger disagree


def conclude(db: Connection, book: Book, decided_on: date, now: datetime) -> None:
    """Once all of a decision's orders have finished, say what came of them."""
    decision = decision_on(db, book.id, decided_on)
    if decision is None or decision.execution != "working":
        return
    orders = orders_of_decision(db, book.id, decided_on)
    if not all(order.is_finished for order in orders):
        return
    key = f"{decided_on}/{len(orders)}"
    last_tries = {order.symbol: order for order in sorted(orders, key=lambda o: o.attempt)}
    short = [
        f"{order.side} {symbol} {order.status}: {order.reason}"
        for symbol, order in last_tries.items()
        if order.status != "filled"
    ]
    short += [note for note in decision.symbol_notes.values() if note.startswith(STOPPED)]
    if any(order.filled_qty for order in orders):
        set_execution(db, decision, "traded")
        tell(db, now, book, "traded", _describe_fills(orders), key)
        if short:
            tell(db, now, book, "shortfall", "; ".join(short), key)
    elif short:
        give_up(db, book, decision, "; ".join(short), now)
    else:
        set_execution(db, decision, "unchanged", "the holdings were already at their targets")


def give_up(db: Connection, book: Book, decision: DecisionRow, why: str, now: datetime) -> None:
    """Trade no more of this decision. Whatever has filled stands."""
    traded = any(order.filled_qty for order in orders_of_decision(db, book.id, decision.day))
    set_execution(db, decision, "traded" if traded else "not_traded", why)
    what = "traded only in part" if traded else "not traded"
    message = f"The decision of {decision.day} was {what}: {why}"
    tell(db, now, book, "missed" if why == WEEK_OVER else "not_traded", message, decision.day)


def close_week(db: Connection, book: Book, decision: DecisionRow, now: datetime) -> None:
    """What was never sent is not sent in a later week."""
    if decision.execution == "pending":
        give_up(db, book, decision, WEEK_OVER, now)
    elif decision.execution == "working":
        orders = orders_of_decision(db, book.id, decision.day)
        save_orders(db, [o.skipped(WEEK_OVER) for o in orders if o.status == "pending"], now)
        conclude(db, book, decision.day, now)


def reopen(db: Connection, book: Book, symbols: set[str], now: datetime) -> None:
    """Plan this week's decision again, if it was kept from trading one of these symbols."""
    decision = latest_decision(db, book.id)
    if decision is None or week_is_over(calendar_of(book), decision.day, now):
        return
    notes = decision.symbol_notes
    freed = {symbol for symbol in symbols if notes.get(symbol, "").startswith(STOPPED)}
    if freed:
        kept = {symbol: note for symbol, note in notes.items() if symbol not in freed}
        set_execution(db, decision, "pending", symbol_notes=kept)


def describe_decision(book: Book, decision: DecisionRow, previous: DecisionRow | None) -> str:
    """What it will hold, what changed, why, and until when it can be vetoed."""
    weights, before = decision.weights, previous.weights if previous else {}
    sentences = [f"{decision.policy} on {decision.day}: {decision.summary}"]
    sentences.append(f"Target: {holdings(weights)}")
    for word, symbols in (("In", weights.keys() - before), ("Out", before.keys() - weights)):
        if symbols:
            sentences.append(f"{word}: {listed(sorted(symbols))}")
    if previous and weights == before:
        sentences.append("No change from last week")
    calendar = calendar_of(book)
    due = trades_at(calendar, decision.day)
    if decision.made_at < due:
        sentences.append(
            f"It trades on {due.astimezone(calendar.zone):%a %Y-%m-%d at %H:%M %Z}, unless you "
            "run `ketfolio halt` first"
        )
    sentences += [*decision.limits_applied, *decision.data_notes]
    return " ".join(f"{sentence.rstrip('.')}." for sentence in sentences)


def _describe_fills(orders: Sequence[Order]) -> str:
    parts = []
    for side, verb in (("sell", "Sold"), ("buy", "Bought")):
        if fills := [order for order in orders if order.side == side and order.filled_qty]:
            symbols = listed(sorted({order.symbol for order in fills}))
            parts.append(f"{verb} {symbols} for {sum(o.filled_value for o in fills):,.2f}.")
    return " ".join(parts)
