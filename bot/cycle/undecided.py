"""Weeks without a decision. They are recorded too, and holdings stay as they are."""

from datetime import date, datetime, timedelta
from typing import Literal

from sqlalchemy import Connection

from bot.cycle.needs import spec_of
from bot.cycle.outcomes import conclude
from bot.cycle.times import calendar_of, open_after
from bot.ledger.books import Book
from bot.ledger.decisions import DecisionRow, latest_decision, save_decision
from bot.ledger.events import tell
from bot.ledger.orders import orders_of_decision
from bot.ledger.timetable import GRACE, Setback, tasks
from portfolio.policy import Blocked

SECOND_CHANCE = timedelta(hours=1)


def is_provisional(book: Book, decision: DecisionRow, now: datetime) -> bool:
    """Whether a blocked decision is still tried.

    One first tried after downtime gets an hour, since a machine can wake before its network.
    """
    if decision.status != "blocked" or decision.execution != "not_traded":
        return False
    after_downtime = decision.made_at > open_after(calendar_of(book), decision.day) + GRACE
    return after_downtime and now < decision.made_at + SECOND_CHANCE


def record_blocked(
    db: Connection, book: Book, blocked: Blocked, data_notes: list[str], now: datetime
) -> Setback | None:
    latest = latest_decision(db, book.id)
    if latest is None or latest.day < blocked.day:
        row = _undecided(book, blocked.day, "blocked", blocked.reason, latest, now)
        save_decision(db, latest := row._replace(data_notes=data_notes))
        message = f"No decision on {blocked.day}, so holdings stay: {blocked.reason}."
        tell(db, now, book, "blocked", " ".join([message, *data_notes]), blocked.day)
    return Setback(blocked.reason) if is_provisional(book, latest, now) else None


def record_missed(
    db: Connection, book: Book, latest: DecisionRow | None, before: date, now: datetime
) -> None:
    """Every week that passed without a row. None is ever replayed."""
    first = latest.day + timedelta(1) if latest else book.first_decision
    missed = calendar_of(book).week_ends(first, before)[:-1]
    if not missed:
        return
    problems = [t.problem for t in tasks(db) if (t.book, t.phase) == (book.name, "decide")]
    reason = "".join(problems) or "the bot was not running"
    for day in missed:
        row = _undecided(book, day, "missed", reason, latest, now)
        if orders_of_decision(db, book.id, day):
            summary = "this ledger was restored from before the decision; its orders were recovered"
            row = row._replace(summary=summary, execution="working", execution_note="")
        save_decision(db, row)
        conclude(db, book, day, now)
    span = f"{len(missed)} decisions, {missed[0]} to " if len(missed) > 1 else "the decision of "
    tell(db, now, book, "missed", f"Missed {span}{missed[-1]}: {reason}", missed[-1])


def _undecided(
    book: Book,
    day: date,
    status: Literal["blocked", "missed"],
    reason: str,
    previous: DecisionRow | None,
    now: datetime,
) -> DecisionRow:
    return DecisionRow(
        book_id=book.id,
        day=day,
        made_at=now,
        policy=book.policy,
        status=status,
        summary=reason,
        weights=previous.weights if previous else {},
        policy_weights={},
        limits_applied=[],
        trained_on=spec_of(book).trained_on(day),
        data_notes=[],
        execution="not_traded",
        execution_note="there was no decision",
        symbol_notes={},
        paused_until=previous.paused_until if previous else None,
    )
