"""`ketfolio decisions`."""

from datetime import date
from typing import Annotated

import typer

from cli.listing import AsCsv, Last, Since, SymbolFilter, Until, print_listing
from cli.options import AsJson, BookFilter, home_of, parse_day
from cli.output import print_json, printable
from cli.pages import print_page

app = typer.Typer(name="decisions", help="What each book chose, and why.", no_args_is_help=True)

Day = Annotated[
    date | None,
    typer.Argument(
        parser=parse_day,
        metavar="[DATE]",
        help="The decision of this day, or else the last before it. Default: the latest.",
    ),
]


@app.command("list")
def list_(
    ctx: typer.Context,
    book: BookFilter = None,
    since: Since = None,
    until: Until = None,
    symbol: SymbolFilter = None,
    last: Last = None,
    as_json: AsJson = False,
    as_csv: AsCsv = False,
) -> None:
    """List decisions, oldest first. Each is dated by the close that it was made on."""
    from bot.ledger.database import open_ledger
    from bot.review.queries import Filter, ListedDecision, list_decisions
    from bot.review.tables import decisions_table

    with open_ledger(home_of(ctx), create=False) as ledger, ledger.read() as db:
        print_listing(
            lambda n: list_decisions(db, Filter(book, since, until, symbol, n)),
            decisions_table,
            ListedDecision._fields,
            last=last,
            since=since,
            as_json=as_json,
            as_csv=as_csv,
        )


@app.command()
def show(
    ctx: typer.Context, day: Day = None, book: BookFilter = None, as_json: AsJson = False
) -> None:
    """Explain a decision. It gives what the policy saw, what moved it, and what was traded."""
    from bot.ledger.database import open_ledger
    from bot.review.analysis import analyse
    from bot.review.explanation import case_of, decision_page
    from bot.review.queries import decisions_in_force
    from config.settings import load_settings
    from reports.wording import listed

    home = home_of(ctx)
    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        *others, decision = decisions_in_force(db, book, day)
        case = case_of(db, decision)
    settings = load_settings(home)
    analysis = analyse(home, settings, case)
    if as_json:
        seen = {**case.details.reasons, "dated": case.details.dated} if case.details else {}
        orders = [{**order._asdict(), "slippage": order.slippage} for order in case.orders]
        print_json({**seen, **decision._asdict(), "orders": orders, **analysis._asdict()})
        return
    print_page(decision_page(case, analysis.sections(), settings.label))
    if others:
        print(f"\nFor {listed([other.book for other in others])}, use --book.")


@app.command()
def replay(
    ctx: typer.Context,
    day: Day = None,
    book: BookFilter = None,
    every: Annotated[bool, typer.Option("--all", help="Every decision up to DATE.")] = False,
    as_json: AsJson = False,
) -> None:
    """Recompute each book's decision from its stored inputs. Exits with 1 unless all agree."""
    from bot.ledger.database import open_ledger
    from bot.ledger.decisions import details_of
    from bot.review.queries import Filter, decisions_in_force, list_decisions
    from bot.review.replay import replay_decisions, tally
    from config.settings import load_settings

    home = home_of(ctx)
    with open_ledger(home, create=False) as ledger, ledger.read() as db:
        rows = decisions_in_force(db, book, day)
        if every:
            rows = list_decisions(db, Filter(book, until=day))
        stored = ((row, details_of(db, row.id)) for row in rows)
        replays = replay_decisions(home, load_settings(home), stored)
    if as_json:
        print_json(replays)
    else:
        for one in replays:
            if not every or not one.ok or one.data == "revised":
                said = f"{one.book}, {one.date}: {one.result}. {one.remark} {one.data_remark}"
                print(printable(said.strip()))
        if len(replays) > 1 or every:
            print(tally(replays))
    raise typer.Exit(0 if all(one.ok for one in replays) else 1)
