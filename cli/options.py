"""Options that several commands share, each defined once."""

from datetime import date
from typing import Annotated

import typer

from config.home import Home


def parse_day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date. Write it as 2024-12-31.") from None


def day_option(name: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(
        name, parser=parse_day, metavar="DATE", help=help
    )
    return option


def home_of(ctx: typer.Context) -> Home:
    home: Home = ctx.obj
    return home


AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
PolicyName = Annotated[
    str, typer.Argument(metavar="POLICY", help="A trained policy, or a rule such as buy-and-hold.")
]
BookFilter = Annotated[str | None, typer.Option("--book", help="Only this book.")]
FirstFill = Annotated[date, day_option("--from", "No fill is earlier than this.")]
LastFill = Annotated[date, day_option("--to", "No fill is later than this.")]
