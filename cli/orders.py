"""`ketfolio orders`."""

import typer

from cli.listing import AsCsv, Last, Since, SymbolFilter, Until, print_listing
from cli.options import AsJson, BookFilter, home_of

app = typer.Typer(name="orders", help="What was ordered, and how it filled.", no_args_is_help=True)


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
    """List orders, oldest first. Each fill is set against its expected price."""
    from bot.ledger.database import open_ledger
    from bot.review.queries import Filter, ListedOrder, list_orders
    from bot.review.tables import orders_table

    with open_ledger(home_of(ctx), create=False) as ledger, ledger.read() as db:
        print_listing(
            lambda n: list_orders(db, Filter(book, since, until, symbol, n)),
            orders_table,
            (*ListedOrder._fields, "slippage"),
            last=last,
            since=since,
            as_json=as_json,
            as_csv=as_csv,
        )
