"""Running a phase for every live book, and whatever is due."""

from collections.abc import Callable, Sequence

from bot.cycle.decide import decide
from bot.cycle.desk import Desk
from bot.cycle.execute import execute
from bot.cycle.lock import cycle_lock
from bot.cycle.schedule import reschedule
from bot.cycle.setbacks import Setbacks
from bot.cycle.settle import settle
from bot.ledger.books import Book, live_books
from bot.ledger.timetable import PHASES, Phase, Task, due_phases, tasks
from config.logs import get_logger

_RUN: dict[Phase, Callable[[Desk, Sequence[Book]], Setbacks]] = {
    "settle": settle,
    "decide": decide,
    "execute": execute,
}


def run_phase(desk: Desk, phase: Phase) -> list[Task]:
    """Safe at any time, and any number of times. Returns the tasks that it left unfinished."""
    with cycle_lock(desk.home):
        desk.forget()
        with desk.ledger.read() as db:
            books = live_books(db)
        setbacks = _RUN[phase](desk, books)
        with desk.ledger.write() as db:
            reschedule(db, desk.clock.now(), phase, setbacks)
            unfinished = [task for task in tasks(db) if task.phase == phase and task.problem]
    get_logger().info(phase, books=len(books), unfinished=len(unfinished))
    return unfinished


def run_due(desk: Desk, *, wait_to_retry: bool = True) -> list[Task]:
    """Run each phase that is due, in order. One can make the next due."""
    unfinished = []
    for phase in PHASES:
        with desk.ledger.read() as db:
            due = due_phases(db, desk.clock.now(), wait_to_retry=wait_to_retry)
        if phase in due:
            unfinished += run_phase(desk, phase)
    return unfinished
