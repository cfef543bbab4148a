"""Amounts of money on the command line."""

import re
from decimal import Decimal

import typer

# A comma counts only between groups of three, so that 1,5 is never read as 15.
_AMOUNT = re.compile(r"[+-]?\$?([0-9]{1,12}|[1-9][0-9]{0,2}(,[0-9]{3}){1,3})(\.[0-9]{1,2})?")


def parse_money(text: object) -> Decimal:
    if not _AMOUNT.fullmatch(amount := str(text).strip()):
        raise typer.BadParameter(f"{amount[:40]!r} is not an amount. Write it as 10000 or 2500.50.")
    return Decimal(amount.replace(",", "").replace("$", "")).quantize(Decimal("0.01"))


def cash_option(help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(parser=parse_money, metavar="AMOUNT", help=help)
    return option
