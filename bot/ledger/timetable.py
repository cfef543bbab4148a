"""Which phase is due, when the next one is, and whether the last one finished.

The cycle rewrites a book's rows after every phase, so reading them needs no calendar.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from sqlalchemy import Connection, delete, insert, select

from bot.ledger.books import book_named, live_books
from bot.ledger.decisions import blocked_in_a_row
from bot.ledger.events import record_event
from bot.ledger.tables import books, timetable

Phase = Literal["settle", "decide", "execute"]
PHASES: tuple[Phase, ...] = ("settle", "decide", "execute")  # the order to run them in

# A run that should have started this long ago means that nothing is running.
GRACE = timedelta(minutes=45)
SHORTEST_PAUSE, LONGEST_PAUSE = timedelta(minutes=5), timedelta(hours=1)
# One blocked week is an outage. The next is a book that has stopped trading.
BLOCKED_WEEKS = 2


class Task(NamedTuple):
    """A phase that a book has ahead of it."""

    book: str
    phase: Phase
    due_at: datetime
    run_at: datetime  # later than `due_at` while it waits for another try
    late_at: datetime  # unfinished by then, it makes the service unhealthy
    zone: str
    failed: bool = False
    problem: str = ""  # why the last try did not finish


class Setback(NamedTuple):
    """Why a phase did not finish for a book. Waiting, for data or for fills, is not failing."""

    problem: str
    failed: bool = False
    retry_at: datetime | None = None  # in place of the usual pause
    retry_by: datetime | None = None


class Health(NamedTuple):
    """Healthy means that the last due cycle finished, and that no book stays blocked."""

    problems: list[str]

    @property
    def ok(self) -> bool:
        return not self.problems


def tasks(db: Connection) -> list[Task]:
    """Soonest first."""
    query = select(books.c.name, *timetable.c[Task._fields[1:]]).join_from(timetable, books)
    found = [Task(*row) for row in db.execute(query)]
    return sorted(found, key=lambda task: (task.run_at, PHASES.index(task.phase)))


def next_run(db: Connection) -> Task | None:
    """None when no book is live."""
    return next(iter(tasks(db)), None)


def due_phases(db: Connection, now: datetime, *, wait_to_retry: bool = True) -> list[Phase]:
    """The phases to run now, in order. Without `wait_to_retry`, every unfinished one."""
    due = {t.phase for t in tasks(db) if (t.run_at if wait_to_retry else t.due_at) <= now}
    return [phase for phase in PHASES if phase in due]


def health(db: Connection, now: datetime) -> Health:
    problems = []
    for task in tasks(db):
        what = f"{task.book}: {task.phase}, due {task.due_at:%Y-%m-%d %H:%M} UTC,"
        if task.failed:
            problems.append(f"{what} failed: {task.problem}")
        elif task.problem and now > task.late_at:
            problems.append(f"{what} has not finished: {task.problem}")
        elif now > task.run_at + GRACE:
            problems.append(f"{what} has not run. Is `ketfolio run` running?")
    for book in live_books(db):
        if last := blocked_in_a_row(db, book.id, BLOCKED_WEEKS):
            problems.append(
                f"{book.name}: blocked for {BLOCKED_WEEKS} weeks or more, "
                f"last on {last.day}: {last.summary}."
            )
    return Health(problems)


def set_back(db: Connection, task: Task, setback: Setback, now: datetime) -> Task:
    """The task, to be tried again. It is urgent once it has failed twice in a row, or is late."""
    if (setback.failed and task.failed) or now > task.late_at:
        message = f"{task.phase} has not finished: {setback.problem}"
        key = f"{task.phase}/{task.due_at:%Y-%m-%d}"
        record_event(db, now, task.book, "failed", message, key=key, urgent=True)
    pause = min(max((now - task.due_at) / 2, SHORTEST_PAUSE), LONGEST_PAUSE)
    run_at = setback.retry_at or min(now + pause, setback.retry_by or now + pause)
    return task._replace(run_at=run_at, failed=setback.failed, problem=setback.problem)


def record_failure(db: Connection, phase: Phase, now: datetime, problem: str) -> None:
    """For a phase that died or hung, and so could not say so itself. That is urgent at once."""
    for task in tasks(db):
        if task.phase == phase and task.due_at <= now:
            failed = set_back(db, task._replace(failed=True), Setback(problem, True), now)
            row = {"book_id": book_named(db, task.book).id, **failed._asdict()}
            db.execute(insert(timetable).prefix_with("OR REPLACE"), row)


def set_tasks(db: Connection, book_id: int, ahead: Sequence[Task]) -> None:
    db.execute(delete(timetable).where(timetable.c.book_id == book_id))
    if ahead:
        db.execute(insert(timetable), [{"book_id": book_id, **task._asdict()} for task in ahead])
