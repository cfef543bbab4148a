"""What `decisions list` and `orders list` share: filters, and three ways to print."""

import csv
import sys
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from typing import Annotated, Any

import typer

from cli.options import day_option
from cli.output import print_json, printable
from cli.pages import print_blocks
from reports.document import Table

ROWS_SHOWN = 20

Since = Annotated[date | None, day_option("--from", "Nothing earlier than this.")]
Until = Annotated[date | None, day_option("--to", "Nothing later than this.")]
SymbolFilter = Annotated[str | None, typer.Option("--symbol", help="Only this symbol.")]
Last = Annotated[
    int | None,
    typer.Option(
        "--last",
        min=1,
        max=10**9,
        metavar="N",
        help=f"Only the newest N. Without this or --from, the table has {ROWS_SHOWN}.",
    ),
]
AsCsv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]


def print_listing(
    fetch: Callable[[int | None], Sequence[Any]],
    table: Callable[[Any], Table],
    fields: Sequence[str],
    *,
    last: int | None,
    since: date | None,
    as_json: bool,
    as_csv: bool,
) -> None:
    """`fetch` gives the newest so many rows, oldest first. JSON and CSV have their `fields`."""
    check_one_format(as_json, as_csv)
    cut = not (as_json or as_csv or last or since)
    rows = fetch(ROWS_SHOWN + 1 if cut else last)
    if as_json:
        print_json([{field: getattr(row, field) for field in fields} for row in rows])
    elif as_csv:
        print_csv(fields, ([getattr(row, field) for field in fields] for row in rows))
    elif not rows:
        print("Nothing matches. `ketfolio status` shows the books and their next run.")
    else:
        print_blocks([table(rows[-ROWS_SHOWN:] if cut else rows)])
        if cut and len(rows) > ROWS_SHOWN:
            print(f"\nThese are the newest {ROWS_SHOWN}. Use --last N or --from DATE for more.")


def check_one_format(as_json: bool, as_csv: bool) -> None:
    if as_json and as_csv:
        raise typer.BadParameter("Choose --json or --csv, not both.")


def print_csv(header: Sequence[str], rows: Iterable[Iterable[object]]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_csv_cell, row) for row in rows)


def _csv_cell(value: object) -> object:
    """Numbers stay numbers. Text that a spreadsheet would run as a formula gets an apostrophe."""
    if isinstance(value, dict):
        value = "; ".join(f"{key}: {item}" for key, item in value.items())
    elif isinstance(value, list):
        value = "; ".join(value)
    if not isinstance(value, str):
        return value
    # Where the list separator is a semicolon, a spreadsheet starts a new cell after each.
    return ";".join(map(_inert, printable(value).split(";")))


def _inert(text: str) -> str:
    return f"'{text}" if text.lstrip(' "').startswith(("=", "+", "-", "@")) else text
