"""`ketfolio status`, `halt` and `resume`."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from cli.books import print_books
from cli.options import AsJson, BookFilter, home_of
from cli.output import print_json, print_table, printable
from reports.wording import NEEDS_NEWER_DATA, count, number, percent, quantity, sentence

if TYPE_CHECKING:
    from bot.books.summary import Summary
    from bot.ledger.timetable import Task

app = typer.Typer()

_OUTCOMES = {
    "pending": "to be traded",
    "working": "being traded",
    "traded": "traded",
    "unchanged": "needed no trade",
    "not_traded": "not traded",
}


@app.command()
def status(ctx: typer.Context, book: BookFilter = None, as_json: AsJson = False) -> None:
    """Holdings, health and the next run."""
    from bot.books.summary import summary_of
    from bot.ledger.books import all_books, book_named
    from bot.ledger.database import open_ledger
    from bot.ledger.halts import all_halts
    from bot.ledger.timetable import health, tasks
    from bot.service.lock import is_running

    home, now = home_of(ctx), datetime.now(UTC)
    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        chosen = [book_named(db, book)] if book else all_books(db)
        summaries = [summary_of(db, one) for one in chosen]
        ahead = [task for task in tasks(db) if not book or task.book == chosen[0].name]
        problems, halts = health(db, now).problems, all_halts(db)
    running = is_running(home)
    if as_json:
        upcoming = [task._asdict() for task in ahead]
        state = {"healthy": not problems, "problems": problems, "service_running": running}
        times = {"next_run": upcoming[0] if ahead else None, "tasks": upcoming}
        print_json({**state, **times, "halts": [h._asdict() for h in halts], "books": summaries})
        return
    lines = [f"Unhealthy: {problem}" for problem in problems]
    lines += [
        f"{halt.book or 'Trading'} is {halt.describe()}. `ketfolio resume` lifts that."
        for halt in halts
    ]
    if ahead:
        service = "is running" if running else "is not running: start `ketfolio run`, or use cron"
        lines += [("" if problems else "Healthy. ") + f"The service {service}."]
        lines += next_runs(ahead, now)
    if lines:
        print(*map(printable, lines), "", sep="\n")
    print_books(summaries)
    for one, summary in zip(chosen, summaries, strict=True):
        if book or one.is_live or not ahead:
            _print_book(summary)


@app.command()
def halt(
    ctx: typer.Context,
    book: BookFilter = None,
    reason: Annotated[str, typer.Option(help="A remark, kept on each vetoed decision.")] = "",
    reduce_only: Annotated[bool, typer.Option("--reduce-only", help="Let sells go out.")] = False,
    as_json: AsJson = False,
) -> None:
    """Stop trading until `resume`. Decisions and valuations go on, and holdings stay."""
    from bot.ledger.books import live_book_named
    from bot.ledger.database import open_ledger
    from bot.ledger.halts import EVERY_BOOK, Halt, set_halt

    with open_ledger(home_of(ctx)) as ledger, ledger.write() as db:
        name = live_book_named(db, book).name if book else EVERY_BOOK
        set_halt(db, new := Halt(name, datetime.now(UTC), reason[:200], reduce_only))
    if as_json:
        print_json(new._asdict())
        return
    what = "buy" if reduce_only else "order"
    print(f"{name or 'Trading'} is halted: no {what} goes out until `ketfolio resume`.")


@app.command()
def resume(ctx: typer.Context, book: BookFilter = None, as_json: AsJson = False) -> None:
    """Lift a halt. A decision that it has already vetoed stays vetoed."""
    from bot.ledger.books import book_named
    from bot.ledger.database import open_ledger
    from bot.ledger.halts import EVERY_BOOK, all_halts, lift_halts

    with open_ledger(home_of(ctx), create=False) as ledger, ledger.write() as db:
        name = book_named(db, book).name if book else EVERY_BOOK
        n_lifted = lift_halts(db, name)
        still_halted = any(halt.book == EVERY_BOOK for halt in all_halts(db))
    if as_json:
        print_json({"lifted": n_lifted, "still_halted": still_halted})
    elif still_halted:
        print(
            f"{name} stays halted, as every book is. `ketfolio resume` without --book lifts that."
        )
    else:
        print(f"{name or 'Trading'} {'has resumed' if n_lifted else 'was not halted'}.")


def next_runs(ahead: list["Task"], now: datetime) -> list[str]:
    """The soonest run of each phase, in the exchange's time and the machine's."""
    lines = []
    for task in {task.phase: task for task in reversed(ahead)}.values():
        there, here = task.run_at.astimezone(ZoneInfo(task.zone)), task.run_at.astimezone()
        when = f"{there:%a %Y-%m-%d %H:%M %Z}"
        if here.utcoffset() != there.utcoffset():
            when += f" ({here:%a %H:%M %Z} here)"
        line = f"Next {task.phase}: " + (when if task.run_at > now else f"now, due since {when}")
        lines.append((task.run_at, f"{line}. {task.problem and sentence(task.problem)}".strip()))
    return [line for _, line in sorted(lines)]


def _print_book(book: "Summary") -> None:
    lines = [f"The first decision is on {book.first_decision}."] if book.status == "open" else []
    if last := book.last_decision:
        outcome = _OUTCOMES[last.execution] if last.status == "decided" else last.status
        lines = [f"Decision of {last.date}, {outcome}: {last.summary.rstrip('.')}."]
        if last.status == "decided" and last.execution != "unchanged" and last.execution_note:
            lines.append(sentence(last.execution_note))
        if last.status == "blocked" and book.status == "open":
            lines.append(NEEDS_NEWER_DATA)
    if book.unfinished_orders:
        lines.append(f"{count(book.unfinished_orders, 'order')} not finished yet.")
    if book.memo:
        lines.append(f"Equity includes {number(book.memo)} of income that Alpaca does not pay.")
    lines += [f"Stopped: {reason}" for reason in book.mismatches]
    print("", book.name, *map(printable, lines), sep="\n")
    rows = [
        (
            h.symbol,
            h.priced_on,
            quantity(h.qty),
            number(h.price),
            number(h.value),
            percent(h.weight),
        )
        for h in book.holdings
    ]
    if rows:
        print_table(("Symbol", "Priced on", "Shares", "Price", "Value", "Weight"), rows, right=2)
