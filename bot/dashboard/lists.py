"""The pages that list decisions and orders, newest first."""

from collections.abc import Callable, Sequence
from datetime import date
from typing import Annotated, Any, TypeVar
from urllib.parse import urlencode

from pydantic import BaseModel, BeforeValidator, Field
from sqlalchemy import Connection

from bot.ledger.books import all_books
from bot.review.queries import Filter, list_decisions, list_orders
from bot.review.tables import decisions_table, orders_table
from reports.document import Block, Filters, Links, Page, Section, Table, Text

ROWS_A_PAGE = 30

Row = TypeVar("Row")


def _none_if_blank(value: Any) -> Any:
    return value.strip() or None if isinstance(value, str) else value


class Form(BaseModel):
    """A browser sends the fields left blank too."""

    book: Annotated[str | None, BeforeValidator(_none_if_blank)] = None
    symbol: Annotated[str | None, BeforeValidator(_none_if_blank)] = None
    since: Annotated[date | None, BeforeValidator(_none_if_blank)] = None
    until: Annotated[date | None, BeforeValidator(_none_if_blank)] = None
    page: int = Field(1, ge=1, le=10**9)


def decisions_page(db: Connection, form: Form) -> Page:
    blocks = _listing(db, form, list_decisions, decisions_table)
    return Page("Decisions", [Section("", blocks)], "Open a date to see why.")


def orders_page(db: Connection, form: Form) -> Page:
    remark = "Slippage sets each fill against the close that it was sized at. Above 0 is worse."
    return Page("Orders", [Section("", _listing(db, form, list_orders, orders_table))], remark)


def _listing(
    db: Connection,
    form: Form,
    fetch: Callable[[Connection, Filter], list[Row]],
    table: Callable[[Sequence[Row]], Table],
) -> list[Block]:
    skip = (form.page - 1) * ROWS_A_PAGE
    wanted = Filter(form.book, form.since, form.until, form.symbol, ROWS_A_PAGE + 1, skip)
    rows = fetch(db, wanted)[::-1]
    given = form.model_dump(mode="json", exclude_none=True)
    kinds = {"book": "text", "symbol": "text", "since": "date", "until": "date"}
    fields = {name: (kind, given.get(name, "")) for name, kind in kinds.items()}
    turns = {"← Newer": (-1, form.page > 1), "Older →": (1, len(rows) > ROWS_A_PAGE)}
    links = [
        Text(label, link=f"?{urlencode(given | {'page': form.page + step})}")
        for label, (step, possible) in turns.items()
        if possible
    ]
    return [
        Filters(fields, {"book": [book.name for book in all_books(db)]}),
        table(rows[:ROWS_A_PAGE]) if rows else Text("Nothing matches."),
        Links(links),
    ]
