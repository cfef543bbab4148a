"""After the week's last close: refresh the data, run each policy, and record one decision."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import date, datetime

from sqlalchemy import Connection

from bot.cycle.desk import Desk
from bot.cycle.needs import spec_of
from bot.cycle.outcomes import close_week, describe_decision
from bot.cycle.planning import CLOSING
from bot.cycle.setbacks import Setbacks
from bot.cycle.times import STRAGGLER_WAIT, calendar_of, decision_day, open_after
from bot.cycle.undecided import is_provisional, record_blocked, record_missed
from bot.ledger.books import Book
from bot.ledger.decisions import (
    DecisionRow,
    Details,
    drop_blocked,
    latest_decision,
    policy_state,
    save_decision,
)
from bot.ledger.events import messages_since, tell
from bot.ledger.journal import last_closes
from bot.ledger.observations import pack
from bot.ledger.timetable import Setback
from config.errors import DataError, PolicyError
from market.view import Market
from portfolio.limits import Growth, apply_limits
from portfolio.policy import Blocked, Decision, Observation, PolicySpec

MOST_DATA_NOTES = 5


def decide(desk: Desk, books: Sequence[Book]) -> Setbacks:
    setbacks = Setbacks()
    now = desk.clock.now()
    with desk.ledger.write() as db:
        due = {book.id: day for book in books if (day := _open_week(db, book, now))}
    books = [book for book in books if book.id in due]
    notes = desk.refresh_data(books) if books else {}
    for book in books:
        with setbacks.guard(book):
            setbacks.note(book, _decide_book(desk, book, due[book.id], notes.get(book.id, [])))
    return setbacks


def _open_week(db: Connection, book: Book, now: datetime) -> date | None:
    """The day to decide on, if one is due. The weeks before it are over, traded or not."""
    day = decision_day(calendar_of(book), now)
    latest = latest_decision(db, book.id)
    if day < book.first_decision:
        return None
    if latest and latest.day >= day:
        return day if latest.day == day and is_provisional(book, latest, now) else None
    if latest:
        close_week(db, book, latest, now)
    record_missed(db, book, latest, day, now)
    return day


def _decide_book(desk: Desk, book: Book, day: date, data_notes: list[str]) -> Setback | None:
    calendar, spec, now = calendar_of(book), spec_of(book), desk.clock.now()
    seen = _observe(desk, book, spec, day)
    with desk.ledger.read() as db:
        prior_state = policy_state(db, book.id, spec.name)
        # `settle` has usually fetched this close already, perhaps from a fallback source.
        fetched = (
            [] if book.is_history else messages_since(db, book, "data", calendar.close_at(day))
        )
    data_notes = list(dict.fromkeys([*fetched, *data_notes]))[-MOST_DATA_NOTES:]
    deadline = open_after(calendar, day)
    if isinstance(seen, Blocked):
        if now < deadline and not book.is_history:
            return Setback(" ".join([f"{seen.reason}.", *data_notes]), retry_by=deadline)
        with desk.ledger.write() as db:
            return record_blocked(db, book, seen, data_notes, now)
    patience = calendar.close_at(day) + STRAGGLER_WAIT
    if now < patience and not book.is_history and (late := _stragglers(desk.market(book), spec)):
        return Setback(f"waiting for the close of {', '.join(late)}", retry_by=patience)

    (decision,) = desk.policy(spec).decide([seen], dict(prior_state))
    _require_tradable(decision, spec)
    details = Details(
        book.spec, prior_state, decision.state, asdict(decision.reasons), **pack(seen)
    )
    with desk.ledger.write() as db:
        _record(db, desk, book, decision, details, data_notes)
    return None


def _observe(desk: Desk, book: Book, spec: PolicySpec, day: date) -> Observation | Blocked:
    """The cut-off is the close of `day`, however late it is now."""
    policy = desk.policy(spec)
    try:
        (seen,) = policy.observe(desk.market(book).until(day), [day])
    except DataError as error:
        return Blocked(day, error.cause.rstrip("."))
    if isinstance(seen, Observation) and desk.settings.limits.drawdown_stop is not None:
        with desk.ledger.read() as db:
            (last,) = last_closes(db, book.id, 1)
        if last.day < day:
            return Blocked(
                day, f"the drawdown stop needs a valuation, and the last is of {last.day}"
            )
    return seen


def _stragglers(market: Market, spec: PolicySpec) -> list[str]:
    """Funds that had a bar the day before. Masking one now would sell it for a late download."""
    ages = market.price_age[-1, market.columns(spec.universe)].tolist()
    return [symbol for symbol, age in zip(spec.universe, ages, strict=True) if age == 1]


def _require_tradable(decision: Decision, spec: PolicySpec) -> None:
    weights = decision.weights
    in_range = all(weight > 0 for weight in weights.values()) and sum(weights.values()) < 1 + 1e-6
    if not in_range or not set(weights) <= set(spec.universe):
        raise PolicyError(f"{spec.name} gave weights that cannot be traded: {weights}.")


def _record(
    db: Connection, desk: Desk, book: Book, decision: Decision, details: Details, notes: list[str]
) -> None:
    day, limits, now = decision.day, desk.settings.limits, desk.clock.now()
    previous = latest_decision(db, book.id)
    if previous and previous.day == day:
        drop_blocked(db, previous)
    growth = Growth() if limits.drawdown_stop is None else desk.growth(db, book, day)
    paused_until = previous.paused_until if previous else None
    limited = apply_limits(decision.weights, day, limits, growth, paused_until)
    closing = book.status == "closing"
    row = DecisionRow(
        book_id=book.id,
        day=day,
        made_at=now,
        policy=book.policy,
        status="decided",
        summary=decision.reasons.summary,
        weights={} if closing else limited.weights,
        policy_weights=decision.weights,
        limits_applied=[CLOSING] if closing else list(limited.applied),
        trained_on=spec_of(book).trained_on(day),
        data_notes=notes,
        execution="pending",
        execution_note="",
        symbol_notes={},
        paused_until=limited.paused_until,
    )
    save_decision(db, row, details)
    tell(db, now, book, "decided", describe_decision(book, row, previous), day)
