"""Decisions, as rows of the ledger: one for each book and week, made or not."""

from datetime import date, datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from bot.ledger.tables import decision_details, decisions

Execution = Literal["pending", "working", "traded", "unchanged", "not_traded"]


class DecisionRow(NamedTuple):
    """The fields are the columns of `tables.decisions`."""

    book_id: int
    day: date
    made_at: datetime
    policy: str
    status: Literal["decided", "blocked", "missed"]
    summary: str
    weights: dict[str, float]
    policy_weights: dict[str, float]
    limits_applied: list[str]
    trained_on: bool
    data_notes: list[str]
    execution: Execution
    execution_note: str
    symbol_notes: dict[str, str]
    paused_until: date | None
    id: int | None = None  # until it is saved


class Details(NamedTuple):
    """What replays a decision. `observations.unpack(day, dated, arrays)` is what it read."""

    spec: dict[str, Any]
    prior_state: dict[str, Any]
    state: dict[str, Any]
    reasons: dict[str, Any]
    dated: dict[str, str]
    arrays: bytes


DECISION_COLUMNS = decisions.c[DecisionRow._fields]

_OF_BOOK = decisions.c.book_id == bindparam("book_id")
_NEWEST_FIRST = select(*DECISION_COLUMNS).where(_OF_BOOK).order_by(decisions.c.day.desc())
_LATEST = _NEWEST_FIRST.limit(1)
_ON_DAY = _NEWEST_FIRST.where(decisions.c.day == bindparam("day"))
_TRIED = _NEWEST_FIRST.where(decisions.c.status != "missed").limit(bindparam("weeks"))
_LATEST_STATE = (
    select(decisions.c.policy, decision_details.c.state)
    .join_from(decisions, decision_details)
    .where(_OF_BOOK)
    .order_by(decisions.c.day.desc())
    .limit(1)
)
_UPDATE = update(decisions).where(decisions.c.id == bindparam("decision_id"))


def latest_decision(db: Connection, book_id: int) -> DecisionRow | None:
    row = db.execute(_LATEST, {"book_id": book_id}).first()
    return DecisionRow(*row) if row else None


def blocked_in_a_row(db: Connection, book_id: int, weeks: int) -> DecisionRow | None:
    """The latest of so many weeks, if all were blocked. Missed weeks in between are passed over."""
    rows = [DecisionRow(*row) for row in db.execute(_TRIED, {"book_id": book_id, "weeks": weeks})]
    return rows[0] if [row.status for row in rows] == ["blocked"] * weeks else None


def decision_on(db: Connection, book_id: int, day: date) -> DecisionRow | None:
    row = db.execute(_ON_DAY, {"book_id": book_id, "day": day}).first()
    return DecisionRow(*row) if row else None


def decisions_of(db: Connection, book_id: int) -> list[DecisionRow]:
    """Oldest first."""
    return [DecisionRow(*row) for row in db.execute(_NEWEST_FIRST, {"book_id": book_id})][::-1]


def details_of(db: Connection, decision_id: int) -> Details | None:
    """None for a week that was blocked or missed."""
    wanted = select(*decision_details.c[Details._fields])
    row = db.execute(wanted.where(decision_details.c.decision_id == decision_id)).first()
    return Details(*row) if row else None


def policy_state(db: Connection, book_id: int, policy: str) -> dict[str, Any]:
    """What the policy carried out of its last decision. One that takes over starts afresh."""
    row = db.execute(_LATEST_STATE, {"book_id": book_id}).first()
    return dict(row.state) if row and row.policy == policy else {}


def save_decision(db: Connection, decision: DecisionRow, details: Details | None = None) -> None:
    saved = db.execute(insert(decisions), decision._asdict()).lastrowid
    if details:
        db.execute(insert(decision_details), {"decision_id": saved, **details._asdict()})


def drop_blocked(db: Connection, decision: DecisionRow) -> None:
    """Make way for a decision that could be made after all. A made one is never dropped."""
    blocked = decisions.c.status == "blocked"
    db.execute(delete(decisions).where(decisions.c.id == decision.id, blocked))


def set_execution(
    db: Connection, decision: DecisionRow, execution: Execution, note: str = "", **values: Any
) -> None:
    """Say how far trading has come, which is all that ever changes on a decision."""
    changes = {"execution": execution, "execution_note": note, **values}
    db.execute(_UPDATE, {"decision_id": decision.id, **changes})
