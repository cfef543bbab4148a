"""What to tell the user: urgent events at once, and all the others in one digest a week."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from bot.ledger.books import Book, live_books
from bot.ledger.events import Event
from bot.ledger.halts import halt_on
from bot.ledger.journal import last_closes
from bot.ledger.timetable import Task, tasks
from bot.service.delivery import Message

_PATIENCE = timedelta(hours=8)
_MAX_LINES = 40  # to a part of a message, which chat services would otherwise cut anywhere


def due_messages(
    db: Connection, untold: Sequence[Event], now: datetime
) -> list[tuple[Message, list[Event]]]:
    """Each message to send now, with the events that it tells of."""
    messages = []
    if urgent := [event for event in untold if event.urgent]:
        messages.append((alarm(map(_sentence, urgent)), urgent))
    routine = [event for event in untold if not event.urgent]
    decided_at = next((event.at for event in routine if event.kind == "decided"), None)
    if decided_at and not _more_to_come(tasks(db), decided_at, now):
        messages.append((_digest(db, routine), routine))
    return messages


def alarm(problems: Iterable[str]) -> Message:
    return Message("ketfolio needs attention", _lines(list(problems)), urgent=True)


def _more_to_come(ahead: list[Task], decided_at: datetime, now: datetime) -> bool:
    """The digest waits for a book that is slow to decide, while there is still time for a veto."""
    trades = [task.due_at - _PATIENCE for task in ahead if task.phase == "execute"]
    is_patient = now < min([decided_at + _PATIENCE, *trades])
    deciding = (task for task in ahead if task.phase == "decide" and task.due_at <= now)
    return any(is_patient or not task.problem for task in deciding)


def _digest(db: Connection, events: list[Event]) -> Message:
    parts = {
        "Decided": [_sentence(event) for event in events if event.kind == "decided"],
        "Books": [_standing(db, book) for book in live_books(db)],
        "Since the last digest": [_sentence(e) for e in events if e.kind != "decided"],
    }
    paragraphs = [f"{title}\n{_lines(lines)}" for title, lines in parts.items() if lines]
    paragraphs.append("For results beside baselines: ketfolio report")
    return Message("ketfolio: the week", "\n\n".join(paragraphs))


def _standing(db: Connection, book: Book) -> str:
    *earlier, last = last_closes(db, book.id, 8)
    sunday = last.day - timedelta(last.day.weekday() + 1)
    start = next((close for close in reversed(earlier) if close.day <= sunday), None)
    week = f"{last.growth / start.growth - 1:+.2%} in the week, " if start else ""
    halt = halt_on(db, book)
    return (
        f"{book.name}: {last.equity:,.2f} at the close of {last.day}, "
        f"{week}{last.growth - 1:+.2%} since it began" + (f"; {halt.describe()}" if halt else "")
    )


def _sentence(event: Event) -> str:
    return f"{event.book}: {event.message}" if event.book else event.message


def _lines(lines: list[str]) -> str:
    if len(lines) > _MAX_LINES:
        lines = [*lines[-_MAX_LINES:], f"And {len(lines) - _MAX_LINES} more: see the log."]
    return "\n".join(f"- {line}" for line in lines)
