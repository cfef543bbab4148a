"""`ketfolio run` and `ketfolio health`."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from cli.options import AsJson, home_of
from cli.output import print_json, printable
from config.errors import SettingsError
from config.home import Home
from market.clock import SystemClock

if TYPE_CHECKING:
    from bot.ledger.timetable import Task
    from bot.service.service import Ran
    from config.settings import Settings

app = typer.Typer()


@app.command()
def run(
    ctx: typer.Context,
    once: Annotated[bool, typer.Option("--once", help="Do what is due, then exit.")] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show this week's orders, change nothing, and exit.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Run the service: decide, trade and settle every week, until it is stopped."""
    from bot.service.lock import only_instance
    from bot.service.loop import run_once, run_until_stopped, stopping_on_signals
    from bot.service.service import Service
    from config.logs import configure_logging
    from config.secrets import load_secrets
    from config.settings import load_settings

    home = home_of(ctx)
    if dry_run:
        from cli.dry_run import print_preview

        print_preview(home, as_json)
        return
    settings = load_settings(home)
    configure_logging(redact=load_secrets(home).redact)
    service = Service(home, settings.service, SystemClock())
    with only_instance(home), stopping_on_signals(service.stop), ExitStack() as stack:
        if once:
            raise typer.Exit(_report(home, as_json, run_once(service)))
        url = _serve_dashboard(stack, home, settings) if settings.dashboard.enabled else None
        run_until_stopped(service, on_started=lambda: _greet(home, url, as_json))


@app.command()
def health(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Exit with 0 if the last due cycle finished, and otherwise say why and exit with 1."""
    raise typer.Exit(_report(home_of(ctx), as_json))


def _serve_dashboard(stack: ExitStack, home: Home, settings: "Settings") -> str | None:
    from bot.dashboard.server import serving
    from config.logs import get_logger

    try:
        return stack.enter_context(serving(home, settings))
    except SettingsError as error:  # a busy port is no reason not to trade
        get_logger().warning("no_dashboard", problem=str(error))
        return None


def _greet(home: Home, url: str | None, as_json: bool) -> None:
    _, upcoming = _standing(home)
    if as_json:
        print_json({"home": home.root, "dashboard": url, "next": upcoming and upcoming._asdict()})
    else:
        print(f"Running in {printable(home.root)}. Ctrl-C stops it.")
        print(*([f"Dashboard: {url}"] if url else []), _next_line(upcoming), sep="\n")
    sys.stdout.flush()


def _report(home: Home, as_json: bool, ran: "Sequence[Ran] | None" = None) -> int:
    problems, upcoming = _standing(home)
    if as_json:
        result = {"healthy": not problems, "problems": problems}
        phases = {} if ran is None else {"ran": [one._asdict() for one in ran]}
        print_json({**phases, **result, "next": upcoming and upcoming._asdict()})
        return 1 if problems else 0
    if ran is not None and upcoming:
        print(f"Ran {', '.join(one.phase for one in ran)}." if ran else "Nothing is due.")
    for one in ran or ():
        for problem in () if one.failed else one.problems:
            print(printable(f"{one.phase} will be tried again. {problem}"))
    print(*[printable(f"Unhealthy: {problem}") for problem in problems] or ["Healthy."], sep="\n")
    print(_next_line(upcoming))
    return 1 if problems else 0


def _standing(home: Home) -> "tuple[list[str], Task | None]":
    from bot.ledger import timetable
    from bot.ledger.database import open_ledger

    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        return timetable.health(db, SystemClock().now()).problems, timetable.next_run(db)


def _next_line(task: "Task | None") -> str:
    from bot.ledger.books import HOW_TO_ADD_A_BOOK

    if task is None:
        return f"There is no book to trade. {HOW_TO_ADD_A_BOOK}"
    there, here = task.run_at.astimezone(ZoneInfo(task.zone)), task.run_at.astimezone()
    own = "" if here.utcoffset() == there.utcoffset() else f" ({here:%a %H:%M %Z} here)"
    when = "now" if task.run_at <= SystemClock().now() else f"{there:%a %Y-%m-%d %H:%M %Z}{own}"
    return f"Next: {task.phase}, {when}."
