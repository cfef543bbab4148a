"""The first page: health, the next run, and every book."""

from collections.abc import Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Connection, select

from bot.ledger.books import HOW_TO_ADD_A_BOOK, Book, all_books
from bot.ledger.halts import halt_on
from bot.ledger.journal import last_closes
from bot.ledger.mismatches import mismatches_of
from bot.ledger.tables import events
from bot.ledger.timetable import Task, health, next_run
from bot.review.queries import Filter, list_decisions
from bot.review.tables import book_link, decision_link, outcome, policy_link
from config.settings import Settings
from reports.document import Block, Cell, Facts, Page, Section, Table, Text, Tiles, notes
from reports.pnl import signed
from reports.wording import change, count, holdings, number

_EVENTS_SHOWN = 8
_PROBLEMS_SHOWN = 6
_CLOSES_A_WEEK = 5


def overview_page(db: Connection, settings: Settings, now: datetime, running: bool) -> Page:
    books = all_books(db)
    if not books:
        welcome = [Text("There are no books yet.", "lead"), Text(HOW_TO_ADD_A_BOOK)]
        return Page("Overview", [Section("", welcome)])
    live = [book for book in books if book.is_live]
    problems = health(db, now).problems
    alerts = [*stoppages(db, live), *problems]
    if len(alerts) > _PROBLEMS_SHOWN:
        alerts[_PROBLEMS_SHOWN:] = ["There are more: see `ketfolio status`."]
    tiles: dict[str, tuple[Cell, str]] = {
        "Health": (Text("Needs a look", "bad"), count(len(problems), "problem"))
        if problems
        else (Text("Healthy", "good"), "no run is overdue"),
        "Next run": _next_run(next_run(db), now),
        "Service": ("Running", "") if running else ("Not running", "start it with `ketfolio run`"),
    }
    groups = {
        "Live books": live,
        "Simulated history": [book for book in books if book.is_history],
        "Closed books": [book for book in books if not (book.is_live or book.is_history)],
    }
    sections = [
        Section("", [Tiles(tiles), *notes(alerts)]),
        *(Section(title, [_books(db, group)]) for title, group in groups.items() if group),
        Section("Lately", _events(db)),
    ]
    return Page("Overview", [section for section in sections if section.blocks], settings.label)


def stoppages(db: Connection, books: Sequence[Book]) -> list[str]:
    """What keeps these books from trading."""
    said = []
    for book in books:
        if halt := halt_on(db, book):
            said.append(f"{halt.book or 'Every book'} is {halt.describe()}.")
        said += [f"{book.name}: {reason}" for reason in mismatches_of(db, book.id).values()]
    return list(dict.fromkeys(said))


def _next_run(task: Task | None, now: datetime) -> tuple[Cell, str]:
    if task is None:
        return "None", "no book is live"
    local = task.run_at.astimezone(ZoneInfo(task.zone))
    city = task.zone.rpartition("/")[2].replace("_", " ")
    if task.run_at < now:
        return "Due now", f"{task.phase}, since {local:%Y-%m-%d %H:%M} in {city}"
    return f"{local:%a %d %b, %H:%M}", f"{task.phase}, {city} time"


def _books(db: Connection, books: Sequence[Book]) -> Table:
    rows: list[list[Cell]] = []
    for book in books:
        closes = last_closes(db, book.id, _CLOSES_A_WEEK + 1)
        last = closes[-1]
        decision = next(iter(list_decisions(db, Filter(book.name, last=1))), None)
        week = last.growth / closes[0].growth - 1 if closes[0].growth else None
        rows.append(
            [
                *(book_link(book.name), number(last.equity), signed(last.equity - last.deposited)),
                *(change(week), policy_link(book.policy)),
                "Alpaca" if book.broker == "alpaca" else "simulated",
                decision_link(book.name, decision.date) if decision else "none yet",
                outcome(decision) if decision else "",
                holdings(decision.weights, most=2) if decision else "",
            ]
        )
    header = [
        "Book",
        "Equity",
        "Profit",
        "Week",
        "Policy",
        "Broker",
        "Decided",
        "Outcome",
        "Target",
    ]
    return Table(header, rows, right=1)


def _events(db: Connection) -> list[Block]:
    latest = select(events).order_by(events.c.id.desc()).limit(_EVENTS_SHOWN)
    facts: dict[str, list[str]] = {}
    for one in db.execute(latest):
        facts.setdefault(f"{one.at:%Y-%m-%d} {one.book}", []).insert(0, one.message)
    return [Facts({when: Text(" ".join(said)) for when, said in facts.items()})] if facts else []
