"""`ketfolio run` and `ketfolio health`."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson, home_of
from cli.output import print_json, printable
from cli.status import next_runs
from config.errors import SettingsError
from config.home import Home
from market.clock import SystemClock
from reports.wording import listed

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
    from bot.service import loop
    from bot.service.lock import only_instance
    from bot.service.service import Service
    from config.logs import configure_logging
    from config.secrets import load_secrets

    home = home_of(ctx)
    if dry_run:
        from cli.dry_run import print_preview

        print_preview(home, as_json)
        return
    configure_logging(redact=load_secrets(home).redact)
    settings = loop.settings_to_start_with(home, SystemClock())
    service = Service(home, settings.service, SystemClock())
    with only_instance(home), loop.stopping_on_signals(service.stop), ExitStack() as stack:
        if once:
            raise typer.Exit(_report(home, as_json, loop.run_once(service)))
        url = _serve_dashboard(stack, home, settings) if settings.dashboard.enabled else None
        loop.run_until_stopped(service, on_started=lambda: _greet(home, url, as_json))


@app.command()
def health(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Exit with 0 if no run is overdue and no book stays blocked, or say why and exit with 1."""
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
    _, ahead = _standing(home)
    if as_json:
        print_json({"home": home.root, "dashboard": url, "next_run": _first(ahead)})
    else:
        lines = [f"Running in {home.root}. Ctrl-C stops it."]
        lines += [f"Dashboard: {url}"] if url else []
        print(*map(printable, lines + _what_is_next(ahead)), sep="\n")
    sys.stdout.flush()


def _report(home: Home, as_json: bool, ran: "Sequence[Ran] | None" = None) -> int:
    """Print the health, after what `ran` if anything could, and return the exit status."""
    problems, ahead = _standing(home)
    if as_json:
        phases = {} if ran is None else {"ran": [one._asdict() for one in ran]}
        state = {"healthy": not problems, "problems": problems, "next_run": _first(ahead)}
        print_json({**phases, **state})
    else:
        lines = [f"Unhealthy: {problem}" for problem in problems] or ["Healthy."]
        if ran is not None and ahead:
            names = [one.phase for one in ran]
            lines.insert(0, f"Ran {listed(names)}." if names else "Nothing is due.")
        print(*map(printable, lines + _what_is_next(ahead)), sep="\n")
    return 1 if problems else 0


def _standing(home: Home) -> "tuple[list[str], list[Task]]":
    from bot.ledger import timetable
    from bot.ledger.database import open_ledger

    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        return timetable.health(db, SystemClock().now()).problems, timetable.tasks(db)


def _first(ahead: "list[Task]") -> dict[str, object] | None:
    return ahead[0]._asdict() if ahead else None


def _what_is_next(ahead: "list[Task]") -> list[str]:
    from bot.ledger.books import HOW_TO_ADD_A_BOOK

    no_book = f"There is no book to trade. {HOW_TO_ADD_A_BOOK}"
    return next_runs(ahead, SystemClock().now()) or [no_book]
