"""`ketfolio simulate`."""

from dataclasses import asdict
from decimal import Decimal
from typing import Annotated

import typer

from cli.money import cash_option
from cli.options import AsJson, FirstFill, LastFill, PolicyName, home_of
from cli.output import print_json
from cli.pages import print_blocks

app = typer.Typer()


@app.command()
def simulate(
    ctx: typer.Context,
    policy: PolicyName,
    first_fill: FirstFill,
    last_fill: LastFill,
    book_name: Annotated[str, typer.Option("--book", help="The book to make, or to go on with.")],
    cash: Annotated[Decimal, cash_option("What a new book starts with.")] = Decimal(100_000),
    as_json: AsJson = False,
) -> None:
    """Run the real weekly cycle over stored history, into a book that is marked as history."""
    from bot import simulate as history
    from bot.ledger.database import open_ledger
    from bot.review.book_record import Comparer
    from cli.progress import progress_bar
    from config.settings import load_settings
    from market.store import Store
    from reports.performance import headline
    from reports.record_page import result_blocks

    home = home_of(ctx)
    settings = load_settings(home)
    with progress_bar() as on_progress:
        dates = (first_fill, last_fill)
        book = history.simulate(home, settings, policy, *dates, book_name, cash, on_progress)
    with open_ledger(home) as ledger, ledger.read() as db:
        compared = Comparer(Store(home.data), settings).compare(db, book)
    comparison, notes = compared.comparison, compared.notes
    if (last_fill - compared.last.day).days > 4:
        notes.append(f"The data ends on {compared.last.day}.")
    if as_json:
        figures = {**comparison.as_json(), **asdict(headline(comparison.daily))}
        named = {"book": book.name, "policy": book.policy}
        print_json({**named, **figures, "equity": compared.last.equity, "notes": notes})
        return
    print_blocks(result_blocks(comparison, None, notes))
    print(f"\nSee `ketfolio report --book {book.name}` and `decisions list --book {book.name}`.")
