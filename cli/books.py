"""`ketfolio books`."""

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from cli.money import cash_option, parse_money
from cli.options import AsJson, home_of
from cli.output import print_json, print_table, printable
from reports.wording import NEEDS_NEWER_DATA, change, listed, number

if TYPE_CHECKING:
    from bot.books.summary import Summary
    from bot.cycle.desk import Desk
    from bot.ledger.books import Book

app = typer.Typer(
    name="books", no_args_is_help=True, help="Books: each is a policy, a broker and its own cash."
)

Name = Annotated[str, typer.Argument(metavar="NAME", help="The book.")]


@app.command()
def add(
    ctx: typer.Context,
    name: Name,
    policy: Annotated[str, typer.Option(help="A trained policy, or a rule such as trend.")],
    broker: Annotated[
        Literal["sim", "alpaca"], typer.Option(help="Simulated, or Alpaca's paper account.")
    ] = "sim",
    cash: Annotated[Decimal, cash_option("What it starts with.")] = Decimal(10_000),
    now: Annotated[
        bool, typer.Option("--now", help="Trade this week's decision too, at the next chance.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Add a book. A running service picks it up."""
    from bot.books.opening import add_book
    from bot.cycle.desk import open_desk

    with open_desk(home_of(ctx)) as desk:
        book = add_book(desk, name, policy, broker, cash, now=now)
        lines = [
            f"Added {book.name}: {book.policy} with {number(cash)} at the {book.broker} broker.",
            f"Its first decision is on the close of {book.first_decision:%A %Y-%m-%d}. "
            "It trades while `ketfolio run` is running.",
        ]
        _print_result(desk, book, lines + _data_warnings(desk, book), as_json)


@app.command("list")
def list_books(ctx: typer.Context, as_json: AsJson = False) -> None:
    """Every book, with its value."""
    from bot.books.summary import summary_of
    from bot.ledger.books import all_books
    from bot.ledger.database import open_ledger

    with open_ledger(home_of(ctx), create=False) as ledger, ledger.read() as db:
        summaries = [summary_of(db, book) for book in all_books(db)]
    if as_json:
        print_json(summaries)
    else:
        print_books(summaries)


@app.command(context_settings={"ignore_unknown_options": True})  # or -500 would be an option
def fund(
    ctx: typer.Context,
    name: Name,
    amount: Annotated[
        Decimal, typer.Argument(parser=parse_money, metavar="AMOUNT", help="Negative to withdraw.")
    ],
    as_json: AsJson = False,
) -> None:
    """Deposit or withdraw cash. It never counts as a return."""
    from bot.books.opening import fund_book
    from bot.cycle.desk import open_desk

    with open_desk(home_of(ctx), create=False) as desk:
        book = fund_book(desk, name, amount)
        line = f"Withdrew {number(-amount)} from {book.name}."
        if amount > 0:
            line = f"Deposited {number(amount)} in {book.name}. Its next trade can use it."
        _print_result(desk, book, [line], as_json)


@app.command()
def adopt(
    ctx: typer.Context,
    name: Name,
    take_extra: Annotated[
        bool, typer.Option("--take-extra", help="Give the book any shares bought by hand.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Accept a manual trade, an unapplied split or a reset."""
    from bot.books import adopting
    from bot.cycle.desk import open_desk
    from bot.ledger.books import book_named

    with open_desk(home_of(ctx), create=False) as desk:
        done = adopting.adopt(desk, name, take_extra=take_extra)
        with desk.ledger.read() as db:
            book = book_named(db, name)
        _print_result(desk, book, done or [f"{book.name} already agrees with Alpaca."], as_json)


@app.command()
def close(
    ctx: typer.Context,
    name: Name,
    keep_shares: Annotated[
        bool, typer.Option("--keep-shares", help="Stop at once, and sell nothing.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Sell a book's holdings at the next chance, then stop it. Its record stays."""
    from bot.books.closing import close_book
    from bot.cycle.desk import open_desk

    with open_desk(home_of(ctx), create=False) as desk:
        book = close_book(desk, name, keep_shares=keep_shares)
        line = f"{book.name} is closed."
        if book.is_live:
            line = f"{book.name} is closing: `ketfolio run` sells its holdings at the next chance."
        _print_result(desk, book, [line], as_json)


def print_books(summaries: Sequence["Summary"]) -> None:
    from bot.ledger.books import HOW_TO_ADD_A_BOOK

    if not summaries:
        print(f"There are no books. {HOW_TO_ADD_A_BOOK}")
        return
    header = ("Book", "Policy", "Broker", "Status", "Valued on", "Equity", "Cash", "Return")
    rows = [
        (
            *(one.name, one.policy, one.broker, _state(one)),
            *(one.valued_on, number(one.equity), number(one.cash), change(one.total_return, 2)),
        )
        for one in summaries
    ]
    print_table(header, rows, right=5)


def _data_warnings(desk: "Desk", book: "Book") -> list[str]:
    from bot.cycle.needs import spec_of
    from bot.cycle.startup import missing_data, stale_data
    from bot.cycle.times import calendar_of, decision_day

    if missing := missing_data(desk, spec := spec_of(book)):
        return [f"There is no data yet for {listed(missing)}: run `ketfolio data fetch`."]
    day = decision_day(calendar_of(book), desk.clock.now())
    if reason := stale_data(desk, spec, day):
        return [f"The stored data allows no decision on {day}: {reason}.", NEEDS_NEWER_DATA]
    return []


def _state(book: "Summary") -> str:
    return "mismatch" if book.mismatches else "halted" if book.halt else book.status


def _print_result(desk: "Desk", book: "Book", lines: list[str], as_json: bool) -> None:
    from bot.books.summary import summary_of

    if not as_json:
        print(*map(printable, lines), sep="\n")
        return
    with desk.ledger.read() as db:
        print_json({**vars(summary_of(db, book)), "messages": lines})
