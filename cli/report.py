"""`ketfolio report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.options import AsJson, BookFilter, home_of
from cli.output import print_json, printable
from cli.pages import print_blocks
from config.errors import SettingsError
from config.home import Home

if TYPE_CHECKING:
    from bot.review.reporting import Written

app = typer.Typer()

AlsoReport = Annotated[bool, typer.Option("--report", help="Also write it as an HTML page.")]
TearSheet = Annotated[bool, typer.Option("--tear-sheet", help="Also write quantstats' tear sheet.")]


@app.command()
def report(
    ctx: typer.Context,
    book: BookFilter = None,
    tear_sheet: TearSheet = False,
    as_json: AsJson = False,
) -> None:
    """Write an HTML report of P&L. It covers one book, or sums them all up."""
    from bot.review.reporting import books_to_report, write_book_report
    from config.settings import load_settings
    from reports.record_page import result_blocks

    home = home_of(ctx)
    if book is None:
        first, *others = books_to_report(home)
        if others and tear_sheet:
            raise SettingsError("A tear sheet is of one book.", "Name it with --book.")
        if others:
            _report_on_all(home, as_json)
            return
        book = first.name
    written = write_book_report(home, load_settings(home), book)
    paths = written_paths(written, tear_sheet)
    if as_json:
        print_json({"book": written.comparison.name, **paths, **_as_json(written)})
        return
    print_blocks(result_blocks(written.comparison, written.interval, written.notes))
    print_paths(paths)


def written_paths(written: "Written", tear_sheet: bool) -> dict[str, Path]:
    """The report's path, and that of a tear sheet written beside it if one is wanted."""
    from reports.tear_sheet import write_tear_sheet

    paths = {"path": written.path}
    if tear_sheet:
        target = written.path.with_name(f"tear-sheet-{written.path.name}")
        paths["tear_sheet"] = write_tear_sheet(written.comparison, written.notes, target)
    return paths


def print_paths(paths: dict[str, Path]) -> None:
    labels = {"path": "\nReport:", "tear_sheet": "Tear sheet:"}
    for key, path in paths.items():
        print(labels[key], printable(path))


def _report_on_all(home: Home, as_json: bool) -> None:
    from bot.review.reporting import profit_json, write_summary
    from config.settings import load_settings
    from reports.document import Text
    from reports.summary_page import CAUTION, standings_table

    path, standings = write_summary(home, load_settings(home))
    if as_json:
        books = [
            {"book": one.comparison.name, "kind": one.kind.text, "equity": one.equity}
            | {"profit": profit_json(one.profit), **one.comparison.as_json()}
            for one in standings
        ]
        print_json({"path": path, "books": books})
        return
    print_blocks([standings_table(standings), Text(CAUTION)])
    print_paths({"path": path})


def _as_json(written: "Written") -> dict[str, Any]:
    from bot.review.reporting import profit_json
    from reports.metrics import all_metrics
    from reports.pnl import total_profit

    record = written.record
    return {
        "kind": record.kind.text,
        "verdict": written.verdict,
        "notes": record.notes,
        **record.comparison.as_json(),
        "sharpe_difference": written.interval,
        "deposited": record.deposited,
        "equity": record.equity,
        "profit": profit_json(total_profit(record.profits.values())),
        "profit_by_symbol": {
            symbol or "cash": profit_json(profit) for symbol, profit in record.profits.items()
        },
        "metrics": all_metrics(record.comparison.judged().daily),
    }
