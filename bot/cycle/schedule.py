"""Writing the timetable: when each phase is next due for a book, from what the ledger holds."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.cycle.times import calendar_of, next_trading_moment, open_after, reported_at, trades_at
from bot.cycle.undecided import SECOND_CHANCE, is_provisional
from bot.ledger.books import Book, all_books
from bot.ledger.decisions import latest_decision
from bot.ledger.journal import last_closes
from bot.ledger.orders import unfinished_orders
from bot.ledger.timetable import GRACE, Phase, Setback, Task, set_back, set_tasks, tasks

TRADING_TAKES = timedelta(hours=2)  # sells and buys, each canceled once and sent again


def reschedule(
    db: Connection,
    now: datetime,
    ran: Phase | None = None,
    setbacks: Mapping[int, Setback] | None = None,
) -> None:
    """Rewrite every book's tasks. Phases other than the one that `ran` keep their problems."""
    before = {(task.book, task.phase): task for task in tasks(db)}
    scheduled = {name for name, _ in before}
    for book in all_books(db):
        if not book.is_live and book.name not in scheduled:
            continue
        ahead = []
        for task in _ahead(db, book, now, before.get((book.name, "execute"))):
            old = before.get((book.name, task.phase))
            if old and old.due_at == task.due_at and task.phase != ran:
                task = old
            elif task.phase == ran and (setback := (setbacks or {}).get(book.id)):
                task = task._replace(due_at=min(task.due_at, now), failed=bool(old and old.failed))
                task = set_back(db, task, setback, now)
            ahead.append(task)
        set_tasks(db, book.id, ahead)


def _ahead(db: Connection, book: Book, now: datetime, executing: Task | None) -> list[Task]:
    if not book.is_live:
        return []
    calendar = calendar_of(book)

    def task(phase: Phase, due_at: datetime, late_at: datetime) -> Task:
        due_at = max(due_at, book.created_at)
        return Task(book.name, phase, due_at, due_at, max(late_at, due_at), calendar.zone.key)

    unvalued = calendar.next_trading_day(last_closes(db, book.id, 1)[0].day)
    found = [task("settle", reported_at(calendar, unvalued), open_after(calendar, unvalued))]
    latest = latest_decision(db, book.id)
    if latest and is_provisional(book, latest, now):
        found.append(task("decide", latest.made_at, latest.made_at + SECOND_CHANCE + GRACE))
    else:
        day = calendar.next_week_end(latest.day) if latest else book.first_decision
        found.append(task("decide", reported_at(calendar, day), open_after(calendar, day) + GRACE))

    is_remote, has_orders = book.broker != "sim", bool(unfinished_orders(db, book.id))
    # Orders that are out at the simulated broker are for `settle` to finish.
    if latest and (is_remote if has_orders else latest.execution == "pending"):
        due_at = max(trades_at(calendar, latest.day), now)
        if executing and executing.due_at >= latest.made_at:
            due_at = executing.due_at  # it stays due until it is done
        elif is_remote:
            due_at = next_trading_moment(calendar, due_at)
        found.append(task("execute", due_at, due_at + TRADING_TAKES))
    return found
