"""Find where a table starts, and work out which column holds what for which symbol."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from config.base import did_you_mean
from config.errors import DataError
from market.files.date_spellings import looks_like_date
from market.files.numbers import looks_like_number
from market.files.vocabulary import CLOSE_ROLES, CURRENCIES, rank_of, role_of, split_name

Grid = Sequence[Sequence[str]]

_BAR_ROLES = {"open", "high", "low", "volume"}
_MOST_EXTRA_COLUMNS = 12  # beyond this, a column called LAST or VALUE is one more ticker
_TICKER = re.compile(rf"(?!(?i:{CURRENCIES})$)\^?[A-Z0-9][A-Z0-9.=-]*")


@dataclass(frozen=True)
class Header:
    title: str  # whatever stands above the column names
    rows: list[list[str]]  # the column names and the rows next to them, all of one width
    main_row: int  # the one of `rows` by which the table was found
    date_column: int
    body_start: int  # rows above the first dated one

    @functools.cached_property
    def names(self) -> list[str]:
        """The row that names the fields, or in a wide table the symbols."""

        def merit(row: list[str]) -> tuple[int, bool, int]:
            filled = [cell for n, cell in enumerate(row) if cell and n != self.date_column]
            roles = {role_of(cell) for cell in filled}
            fields = len(roles & {*_BAR_ROLES, *CLOSE_ROLES}) if roles & set(CLOSE_ROLES) else 0
            return fields, bool(filled) and row is self.rows[self.main_row], len(filled)

        return max(self.rows, key=merit)

    @property
    def date_name(self) -> str:
        cells = [row[self.date_column] for row in self.rows]
        return next((cell for cell in cells if role_of(cell) == "date"), "")


@dataclass(frozen=True)
class Layout:
    """Column positions by role, for each symbol. The symbol is "" where no header gives it."""

    fields: dict[str, dict[str, int]]
    symbol_column: int | None = None
    label_column: int | None = None  # it holds the symbols if dates repeat
    bare: bool = False  # each column is one symbol, and nothing says what its numbers are


def find_header(grid: Grid) -> Header | None:
    """Look for a column named as a date with dates below it, else for names above dates."""
    filled = [
        (n, [cell.strip() for cell in row]) for n, row in enumerate(grid) if "".join(row).strip()
    ]
    rows = [row for _, row in filled]
    found = _under_date_name(rows) or _under_any_names(rows) or _under_broken_dates(rows)
    if found is None:
        return None
    named, dated, column = found
    # Only a row with nothing but the date's name needs the rows above it, across blank lines.
    alone = sum(map(bool, rows[named])) == 1
    top = named
    while top > max(0, named - 2) and (alone or filled[top - 1][0] == filled[top][0] - 1):
        if sum(map(bool, rows[top - 1])) < 2 or rows[top - 1][0].startswith("#"):
            break
        top -= 1
    width = max(column + 1, *map(len, rows[top:dated]))
    block = [row + [""] * (width - len(row)) for row in rows[top:dated]]
    for n in range(1, len(block)):
        if role_of(block[n][column]) == "symbol":  # pandas merges the cells of the field above
            block[n - 1][column + 1 :] = _spread(block[n - 1][column + 1 :])
    title = " ".join(itertools.chain(*rows[:named]))
    return Header(title, block, named - top, column, filled[dated][0])


def _under_date_name(rows: list[list[str]]) -> tuple[int, int, int] | None:
    for named, row in enumerate(rows):
        columns = [n for n, cell in enumerate(row) if role_of(cell) == "date"]
        for column in sorted(columns, key=lambda n: rank_of(row[n])):
            for dated, below in enumerate(rows[named + 1 : named + 4], named + 1):
                cell = below[column] if column < len(below) else ""
                if len(below) > 1 and looks_like_date(cell, roc=True):
                    in_header = _all_names(rows[named + 1 : dated], column)
                    return named, dated if in_header else named + 1, column
                if role_of(cell) == "date":
                    break
    return None


def _all_names(rows: list[list[str]], date_column: int) -> bool:
    """False for a row of prices with a broken date, which must not pass for part of the header."""
    cells = [cell for row in rows for n, cell in enumerate(row) if n != date_column]
    return not any(re.search(r"\d[.,]\d", cell) and looks_like_number(cell) for cell in cells)


def _under_any_names(rows: list[list[str]]) -> tuple[int, int, int] | None:
    """Dates in the first column, or under an empty name, as Ken French and pandas write them."""
    for dated, row in enumerate(rows):
        for column, cell in enumerate(row):
            if len(cell) < 6 or not looks_like_date(cell):
                continue
            numbers = [n for n, other in enumerate(row) if n != column and looks_like_number(other)]
            for named in range(dated - 1, max(dated - 4, -1), -1):
                names = rows[named] + [""] * len(row)
                if looks_like_date(names[column]) or (column and names[column]):
                    break
                if any(names[n].strip("-%") for n in numbers) and _all_names([names], column):
                    in_header = _all_names(rows[named + 1 : dated], column)
                    return named, dated if in_header else named + 1, column
    return None


def _under_broken_dates(rows: list[list[str]]) -> tuple[int, int, int] | None:
    """Such as `Jan-20` or `####` from a spreadsheet, so that the refusal can name the cell."""
    for named, (row, below) in enumerate(itertools.pairwise(rows)):
        if role_of(row[0]) == "date" and len(row) == len(below) and not _all_names([below], 0):
            return named, named + 1, 0
    return None


def lay_out(header: Header, close_column: str | None, origin: str) -> Layout:
    names = header.names
    columns = [n for n, name in enumerate(names) if n != header.date_column]
    roles = {n: role_of(names[n]) for n in columns if names[n]}
    if close_column is not None:
        wanted = [n for n in roles if names[n].casefold() == close_column.strip().casefold()]
        if not wanted:
            hint = did_you_mean(close_column, [names[n] for n in roles])
            raise DataError(f"{origin} has no column called {close_column!r}.", hint)
        roles = {n: role for n, role in roles.items() if role not in CLOSE_ROLES}
        chosen = role_of(close_column)
        roles |= dict.fromkeys(wanted, chosen if chosen in CLOSE_ROLES else "close")
    if symbols := _symbol_row(header, roles):
        return _grouped({n: (symbols[n], role) for n, role in roles.items()}, names, origin)

    first = {role: n for n, role in reversed(roles.items())}
    unknown = [n for n, role in roles.items() if role is None]
    has_bar = set(first) >= _BAR_ROLES or bool({"close", "adj_close"} & set(first))
    if set(first) & set(CLOSE_ROLES) and (has_bar or len(unknown) <= _MOST_EXTRA_COLUMNS):
        one = _grouped({n: ("", role) for n, role in roles.items()}, names, origin)
        return Layout(one.fields, first.get("symbol"), first.get("label"))
    split = {n: pair for n in unknown if (pair := split_name(names[n]))}
    if 2 * len(split) > len(unknown) and any(role in CLOSE_ROLES for _, role in split.values()):
        return _grouped(split, names, origin)
    return _without_close(names, roles, origin)


def _without_close(names: list[str], roles: dict[int, str | None], origin: str) -> Layout:
    first = {role: n for n, role in reversed(roles.items())}
    unknown = [n for n, role in roles.items() if role is None]
    bars = _BAR_ROLES & set(first)
    if not bars and len(unknown) == 1 and {"symbol", "label"} & set(first):
        return Layout({"": {"value": unknown[0]}}, first.get("symbol"), first.get("label"))
    few = len(unknown) <= _MOST_EXTRA_COLUMNS
    if not unknown or (few and ("symbol" in first or len(bars) > min(2, len(unknown)))):
        listed = ", ".join(names[n] for n in roles)[:300]
        raise DataError(
            f"{origin} has no column that is clearly the close, among: {listed}.",
            "Name it with --close-column, or download the file again with closing prices.",
        )
    # DAY and VAR are tickers.
    spare = {
        n
        for n, role in roles.items()
        if role in ("ignored", "date", "volume") and not names[n].isupper()
    }
    wide = {n: (names[n], "close") for n in roles if n not in spare}
    return Layout(_grouped(wide, names, origin).fields, bare=True)


def _symbol_row(header: Header, roles: dict[int, str | None]) -> list[str] | None:
    """The header row that names a symbol for each field, as yfinance writes one."""
    closes = Counter(role for role in roles.values() if role in CLOSE_ROLES)
    for row in header.rows if closes else []:
        cells = {row[n] for n in roles} - {""}
        if row is header.names or not cells:
            continue
        labelled = role_of(row[header.date_column]) == "symbol"
        one_ticker = len(cells) == 1 and all(_TICKER.fullmatch(row[n]) for n in roles)
        if labelled or one_ticker or max(closes.values()) > 1:
            return _spread(row)
    return None


def _spread(row: Sequence[str]) -> list[str]:
    """A merged cell is written once, and stands for the empty ones after it."""
    cells = list(row)
    for n in range(1, len(cells)):
        cells[n] = cells[n] or cells[n - 1]
    return cells


def _grouped(
    meanings: Mapping[int, tuple[str, str | None]], names: list[str], origin: str
) -> Layout:
    fields: dict[str, dict[str, int]] = {}
    spellings: dict[str, str] = {}
    for n in sorted(meanings, key=lambda n: (rank_of(names[n]) * (not meanings[n][0]), n)):
        symbol, role = meanings[n]
        if role is None:
            continue
        symbol = spellings.setdefault(symbol.upper(), symbol)
        taken = fields.setdefault(symbol, {}).setdefault(role, n)
        if taken != n and role in CLOSE_ROLES and names[taken].casefold() == names[n].casefold():
            raise DataError(
                f"{origin} has two columns called {names[n]!r}, numbers {taken + 1} and {n + 1}.",
                "Remove or rename one of them.",
            )
    priced = {symbol: found for symbol, found in fields.items() if set(found) & set(CLOSE_ROLES)}
    return Layout(priced)
