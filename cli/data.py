"""`ketfolio data`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson, home_of
from cli.output import print_json, print_table, printable
from config.errors import SettingsError, SourceError
from market.files.options import Contents, DateOrder, DecimalMark, Duplicates, ImportOptions, Jumps

if TYPE_CHECKING:
    from market.files.importing import ImportReport

app = typer.Typer()
data = typer.Typer(no_args_is_help=True, help="Download, import and inspect market data.")
app.add_typer(data, name="data")

Replace = Annotated[
    bool, typer.Option("--replace", help="Discard what is stored for these symbols.")
]
JumpsOption = Annotated[
    Jumps | None, typer.Option(help="What a price that halves or doubles overnight is.")
]


@data.command()
def fetch(
    ctx: typer.Context,
    symbols: Annotated[
        list[str] | None,
        typer.Argument(metavar="[SYMBOL]...", help="Only these. @twse is Taiwan's sectors."),
    ] = None,
    series: Annotated[
        list[str] | None, typer.Option(metavar="ID", help="Only this series from FRED.")
    ] = None,
    jumps: JumpsOption = None,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Download what the presets, the saved policies and the books need. No keys are needed."""
    from bot.data_needs import home_needs, named_needs
    from cli.progress import progress_bar
    from config.settings import load_settings
    from market.calendar import Calendar
    from market.clock import SystemClock
    from market.refresh import Refresher

    home = home_of(ctx)
    settings = load_settings(home)
    if settings.data.offline:
        raise SettingsError(
            "This home is offline.",
            "Remove data.offline from ketfolio.toml and unset KETFOLIO_OFFLINE, or import files.",
        )
    if symbols or series:
        needs = [named_needs(home, settings, symbols or [], series or [])]
    elif replace:
        raise SettingsError("--replace discards stored history.", "Name the symbols to replace.")
    else:
        needs = home_needs(home, settings)
    with progress_bar() as on_progress:
        refresher = Refresher(home, settings, SystemClock(), True, replace, jumps, on_progress)
        results = [
            result
            for need in needs
            for result in refresher.run(need.symbols, need.series, Calendar(need.calendar))
        ]
    if as_json:
        print_json(results)
    else:
        rows = [(one.symbol, one.status, one.source, one.last_day) for one in results]
        print_table(["Symbol", "Status", "Source", "Latest"], rows)
        _print_notes([(one.symbol, note) for one in results for note in one.failures + one.notes])
    if failed := sum(one.status == "failed" for one in results):
        raise SourceError(
            f"{failed} of {len(results)} could not be fetched. Nothing stored was lost.",
            "Try again later, or use `ketfolio data import` on files of your own.",
        )


@data.command("import")
def import_(
    ctx: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Files or folders.")],
    symbol: Annotated[
        str | None, typer.Option(help="The name to store it under, or one symbol of a table.")
    ] = None,
    kind: Annotated[Contents | None, typer.Option(help="What the numbers are.")] = None,
    close_column: Annotated[str | None, typer.Option(help="The column with the close.")] = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2024.")] = None,
    decimal: Annotated[DecimalMark | None, typer.Option(help="The decimal mark.")] = None,
    duplicates: Annotated[
        Duplicates | None, typer.Option(help="Which of two values for one date counts.")
    ] = None,
    jumps: JumpsOption = None,
    calendar: Annotated[str | None, typer.Option(help="The exchange, such as XTAI.")] = None,
    lag_days: Annotated[
        int | None,
        typer.Option(min=0, max=400, help="Business days until a series' value is published."),
    ] = None,
    replace: Replace = False,
    as_json: AsJson = False,
) -> None:
    """Store prices and series from CSV, xlsx, Parquet or JSON files.

    No option is needed unless a file is ambiguous, and then the refusal names the one to use.
    """
    from config.settings import load_settings
    from market.clock import SystemClock
    from market.files.importing import import_files
    from market.store import Store

    home = home_of(ctx)
    options = ImportOptions(
        *(symbol, kind, close_column, date_order, decimal),
        *(duplicates, jumps, calendar, lag_days, replace),
    )
    report = import_files(
        Store(home.data), load_settings(home), paths, options, SystemClock().now()
    )
    if as_json:
        print_json(report)
    else:
        _print_import(report)


def _print_import(report: "ImportReport") -> None:
    rows = [
        (
            *(one.symbol, one.kind, one.first_day, one.last_day, one.close_column),
            one.adjusted.replace("unknown", "not stated") if one.kind == "prices" else "",
            *(one.status, one.rows),
        )
        for one in report.symbols
    ]
    if rows:
        header = ["Symbol", "Kind", "From", "To", "Close column", "Adjusted for", "Status", "Rows"]
        print_table(header, rows, right=7)
    _print_notes([(one.symbol, note) for one in report.symbols for note in one.notes])
    for note in report.notes:
        print(printable(note))
    for name, members in report.groups.items():
        print(f"As a universe, @{name} stands for {len(members)} symbols.")


def _print_notes(notes: list[tuple[str, str]]) -> None:
    """Each note once, after the symbols that it is about."""
    symbols_by_note: dict[str, list[str]] = {}
    for symbol, note in notes:
        symbols_by_note.setdefault(note, []).append(symbol)
    for note, symbols in symbols_by_note.items():
        more = f" and {len(symbols) - 5} more" if len(symbols) > 5 else ""
        print(printable(f"{', '.join(symbols[:5])}{more}: {note}"))


@data.command("list")
def list_(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Show each symbol's range, gaps, source and freshness."""
    from config.settings import load_settings
    from market.clock import SystemClock
    from market.coverage import coverage
    from market.store import HOW_TO_GET_DATA, Store

    home = home_of(ctx)
    stored = coverage(Store(home.data), load_settings(home), SystemClock().now())
    if as_json:
        print_json(stored)
        return
    if not stored:
        print(f"There is no data yet. {HOW_TO_GET_DATA}")
        return
    rows = [
        (
            *(one.symbol, one.kind, one.source, " ".join(f"@{name}" for name in one.groups)),
            f"stale: {one.remark}" if one.stale else one.remark or "fresh",
            *(one.first_day, one.last_day, one.rows, one.gaps),
        )
        for one in stored
    ]
    header = ["Symbol", "Kind", "Source", "Groups", "State", "From", "To", "Rows", "Gaps"]
    print_table(header, rows, right=7)


@data.command()
def show(
    ctx: typer.Context,
    symbol: Annotated[str, typer.Argument(metavar="SYMBOL")],
    as_json: AsJson = False,
) -> None:
    """Print a symbol's rows, oldest first. A series' value is its close."""
    from market.store import Store

    stored = Store(home_of(ctx).data).read(symbol)
    names = ["date", *stored.columns]
    columns = [values.tolist() for values in stored.columns.values()]
    rows = [
        [day, *(value if value == value else None for value in values)]
        for day, *values in zip(stored.days.tolist(), *columns, strict=True)
    ]
    if as_json:
        print_json([dict(zip(names, row, strict=True)) for row in rows])
    else:
        shown = (
            [day, *("" if v is None else f"{v:.12g}" for v in values)] for day, *values in rows
        )
        print_table(names, shown, right=1)
